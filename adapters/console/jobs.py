"""What the console's jobs are given.

The server runs each job on a thread of a process of its own, and sends its progress to the page.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from aepo.application.pipeline.ports import Memory, Progress
from aepo.domain.errors import InvalidInputError

if TYPE_CHECKING:
    from aepo.application.pipeline.use_cases import UseCases


class ControlError(InvalidInputError):
    """Wrong input, with the name of the page's control that can put it right."""

    def __init__(self, control: str, message: str) -> None:
        super().__init__(message)
        self.control = control


class RunningJob(Progress, Protocol):
    """Each `pause` lets newer jobs go first, and ends this one if it was cancelled."""

    @property
    def memory(self) -> Memory: ...

    @property
    def use_cases(self) -> "UseCases": ...

    def check_files(self, ids: Sequence[str]) -> None:
        """Refuses uploads that the server no longer has, or that are too large together."""

    def read(self, file_id: str, doing: str) -> Iterator[bytes]:
        """An upload's content. Taking it reports progress."""
