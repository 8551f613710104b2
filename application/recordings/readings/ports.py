"""Where readings come from, and where advice goes."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeVar

from aepo.application.arrays import Floats, Ints
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings.readings.site_units import SiteUnits

UNKNOWN = -1
MAX_ROWS = 5_000_000
BATCH_ROWS = 4096
DEFAULT_STALE_AFTER = 900.0

Advice = dict[str, Any]
"""One reading's line of output, as JSON values."""


class Readings(NamedTuple):
    """A batch of rows, in the order to handle them."""

    ids: Sequence[str]
    times: Floats
    """Seconds since 1970, or NaN."""
    values: Floats
    """A column for each measure of the vocabulary, in the environment's units. NaN is missing."""
    actions: Ints
    """What the operator did about each row, or UNKNOWN."""
    keys: Sequence[str | None] | None = None
    """Which system each row is from, if there can be several."""
    sampled: Floats | None = None
    """When each value was measured, if that can be earlier than its row."""
    warnings: Mapping[int, Sequence[str]] = MappingProxyType({})
    skipped: Mapping[str, int] = MappingProxyType({})
    """By reason, the rows that are not here."""
    notes: Sequence[str] = ()
    """What the user should know of the source as a whole. Each comes once."""


class Expectations(NamedTuple):
    """What a source's readings should hold, and how long they stay good."""

    mapped: frozenset[str]
    """Measures that every row should have. Any other counts as mapped once it has been seen."""
    stale_after: float = DEFAULT_STALE_AFTER
    live: bool = False
    """Whether readings arrive as they happen, with no end."""
    units: SiteUnits = SiteUnits()


class Batch(Protocol):
    """What a source gives at once, such as `Readings`."""

    @property
    def skipped(self) -> Mapping[str, int]: ...
    @property
    def notes(self) -> Sequence[str | Diagnostic]: ...


def skipped_in_words(skipped: Mapping[str, int]) -> str:
    return "; ".join(f"{count:,} with {reason}" for reason, count in skipped.items())


Read = TypeVar("Read", bound=Batch, covariant=True)


class BatchSource(Protocol[Read]):
    @property
    def expectations(self) -> Expectations: ...

    def batches(self) -> Iterator[Read]:
        """While a live source has nothing, it yields an empty batch about every second."""

    def acknowledge(self) -> None:
        """The last batch's advice is safe, so that batch need not come again."""


TelemetrySource = BatchSource[Readings]


class AdviceSink(Protocol):
    def write(self, advice: Sequence[Advice]) -> None:
        """Returns only once the advice would survive a crash."""


class Log(Protocol):
    def info(self, event: str, **facts: object) -> object: ...
    def warning(self, event: str) -> object: ...
