"""One series of one measure, as it was recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats

QUEUE = ("lag", "consumed", "produced")
"""Any two give the third."""
OWN = ("lag", "consumed")
"""What only a group has. A topic's end offsets may serve several."""
COUNTS = ("produced", "consumed", "shed")
MEASURES = (*COUNTS, "lag", "consumers", "downstream", "wait")


class Kind(StrEnum):
    LEVEL = "level"
    """Each value stands by itself."""
    OFFSET = "offset"
    """A fall is a rewind."""
    COUNTER = "counter"
    """A fall is a reset to zero."""
    RATE = "rate"
    """A second, since the row before."""


FALLS = {Kind.OFFSET: "was rewound", Kind.COUNTER: "was reset"}

Labels = tuple[tuple[str, str], ...]


class SeriesKey(NamedTuple):
    """What a time series is of. The fields mean what those of `TimeSeries` do."""

    measure: str
    kind: Kind = Kind.LEVEL
    series: Labels = ()
    topic: str | None = None
    partition: int | None = None
    other: str = ""
    reporter: str = ""
    rank: int = 0
    """Where a stream has one measure under several names, the lowest rank is used."""

    @property
    def part(self) -> tuple[str | None, int | None, str]:
        return self.topic, self.partition, self.other

    @property
    def may_be_reported_twice(self) -> bool:
        """Two exporters see the same offset, but two pods each count their own messages."""
        return self.kind in (Kind.LEVEL, Kind.OFFSET) or self.partition is not None

    @property
    def may_be_a_total(self) -> bool:
        """Beside its measure's partitions, it is their total, or is about something else."""
        return self.partition is None and not self.topic

    def described(self) -> str:
        partition = None if self.partition is None else f"partition {self.partition}"
        where = ", ".join(filter(None, (self.topic, partition, self.other)))
        return f"{self.measure} ({where[:200]})" if where else self.measure


@dataclass(frozen=True, kw_only=True)
class TimeSeries:
    measure: str
    kind: Kind = Kind.LEVEL
    times: Floats
    """Strictly rising. A time with no value is left out."""
    values: Floats
    series: Mapping[str, str] = field(default_factory=dict)
    """The labels that say which pipeline it belongs to."""
    topic: str | None = None
    partition: int | None = None
    other: str = ""
    """Whatever else tells it from the other parts of its total."""
    reporter: str = ""
    """Who measured it, such as an exporter's address."""

    @property
    def part(self) -> tuple[str | None, int | None, str]:
        return self.topic, self.partition, self.other

    @property
    def key(self) -> SeriesKey:
        series = tuple(self.series.items())
        return SeriesKey(self.measure, self.kind, series, *self.part, self.reporter)

    @property
    def may_be_reported_twice(self) -> bool:
        return self.key.may_be_reported_twice

    def described(self) -> str:
        return self.key.described()


def without_totals(time_series: Sequence[TimeSeries]) -> list[TimeSeries]:
    split = {it.measure for it in time_series if it.partition is not None and len(it.times)}
    return [it for it in time_series if not (it.measure in split and it.key.may_be_a_total)]


def in_time_order(times: Floats, values: Floats) -> tuple[Floats, Floats, int]:
    """Of a time's values the highest is kept. The count is of times that had different ones."""
    known = np.isfinite(times) & np.isfinite(values)
    times, values = times[known], values[known]
    order = np.lexsort((values, times))
    times, values = times[order], values[order]
    firsts = np.diff(times, prepend=-np.inf) > 0
    lasts = np.diff(times, append=np.inf) > 0
    return times[lasts], values[lasts], int((values[firsts] != values[lasts]).sum())
