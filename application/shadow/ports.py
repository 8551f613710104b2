"""What an environment supplies so that shadow mode can advise with it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from aepo.application.recordings.readings.ports import Advice, Batch, Expectations, Readings

OK, ABSTAIN = "ok", "abstain"


class Metric(NamedTuple):
    """A figure for the sidecar's /metrics."""

    name: str
    meaning: str
    value: float | Mapping[str, float]
    """One number, or one for each value of `label`."""
    label: str = ""
    is_counter: bool = True


Given = TypeVar("Given", bound=Batch, contravariant=True)


class BatchAdvisor(Protocol[Given]):
    def __call__(self, readings: Given, expectations: Expectations) -> list[Advice]:
        """A line for each reading. Its "status" is OK, or else ABSTAIN with "reasons"."""

    def doubts(self, readings: Given) -> Sequence[str]:
        """Signs in this batch and those before it that the mapping is wrong. Each comes once."""

    def summary(self) -> dict[str, Any]:
        """Its own totals so far, as JSON values."""

    def metrics(self, latest: Advice | None) -> Iterable[Metric]:
        """`latest` is None while there is no current advice."""


Advisor = BatchAdvisor[Readings]

StyledLine = list[tuple[str, str]]
"""Pieces of text, each with a style such as "red", "dim" or none."""


class AdviceWording(Protocol):
    """Puts one run's advice into words for a terminal."""

    def lines(self, advice: Advice) -> list[StyledLine]: ...

    def summary(self, summary: Mapping[str, Any]) -> str: ...
