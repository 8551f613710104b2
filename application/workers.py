"""The port through which many jobs run side by side, as a sweep's and a scan's do."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done", covariant=True)


class Workers(Protocol[Job, Done]):
    def carry_out(self, jobs: Sequence[Job], /) -> Iterator[tuple[Job, Done | str]]:
        """Each job's outcome, or what went wrong, as soon as it ends."""
