"""What an environment supplies so that a recording can be backtested on it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.application.recordings.readings.recording import Recording
from aepo.application.research.policies.base import Policy

DEFAULT_WINDOW = 1000


class BacktestOptions(NamedTuple):
    default_action: str | None = None
    """What was done where the recording doesn't say, as the user typed it."""
    window: int = DEFAULT_WINDOW
    """Steps before the policies are put back to the recorded state."""


class ResultTable(NamedTuple):
    """The findings for a terminal, with the notes that go below them."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str]


class BacktestResult(NamedTuple):
    findings: dict[str, Any]
    """As JSON values."""
    table: ResultTable
    draw_report: Callable[[], str]
    """Makes the HTML page, which takes a while."""


class Backtester(Protocol):
    def __call__(
        self,
        recording: Recording,
        policies: Sequence[Policy],
        options: BacktestOptions,
        warnings: Sequence[str],
    ) -> BacktestResult:
        """`warnings` are about the policies, and go into the findings."""
