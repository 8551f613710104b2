"""One series of one measure, as it was recorded."""

from collections.abc import Iterable, Mapping, Sequence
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
EFFORT = ("busy", "idle", "cpu", "handled")
"""What each member or pod reports of its own work."""
OF_PODS = ("replicas", "desired_replicas", *EFFORT)
"""What may name a deployment or an application in the place of a group."""
MEASURES = (*COUNTS, "lag", "consumers", "downstream", "wait", "age", *OF_PODS)
NO_COMMIT = -1.0
"""The lag that kafka_exporter gives a partition with no commit."""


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
    workload: str = ""
    about: Labels = ()

    @property
    def member(self) -> object:
        """One member's counters may be split, as by whether a call failed."""
        return self.reporter or self.part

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
    workload: str = ""
    """The deployment or application that it is about, as NAME or NAMESPACE/NAME."""
    about: Labels = ()
    """What it says of its group: its `protocol` and `assignor`."""

    @property
    def part(self) -> tuple[str | None, int | None, str]:
        return self.topic, self.partition, self.other

    @property
    def key(self) -> SeriesKey:
        series = tuple(self.series.items())
        return SeriesKey(
            self.measure, self.kind, series, *self.part, self.reporter, 0, self.workload, self.about
        )

    @property
    def may_be_reported_twice(self) -> bool:
        return self.key.may_be_reported_twice

    def described(self) -> str:
        return self.key.described()


_CUT_SHORT = {it[:end] for it in ("classic", "consumer") for end in range(1, len(it))}


def protocol_in(abouts: Iterable[Labels]) -> dict[str, str | None]:
    """The last that is said counts."""
    abouts = [it for it in abouts if dict(it).get("protocol") not in _CUT_SHORT]
    said = {label: value for about in abouts for label, value in about}
    return {label: said.get(label) for label in ("protocol", "assignor")}


def without_totals(time_series: Sequence[TimeSeries]) -> list[TimeSeries]:
    split = {it.measure for it in time_series if it.partition is not None and len(it.times)}
    return [it for it in time_series if not (it.measure in split and it.key.may_be_a_total)]


def in_time_order(times: Floats, values: Floats) -> tuple[Floats, Floats, int]:
    """Of a time's values the highest is kept. The count is of times that had different ones."""
    known = np.isfinite(times) & np.isfinite(values)
    times, values = times[known], values[known]
    if (times[1:] > times[:-1]).all():
        return times, values, 0
    order = np.lexsort((values, times))
    times, values = times[order], values[order]
    firsts = np.diff(times, prepend=-np.inf) > 0
    lasts = np.diff(times, append=np.inf) > 0
    return times[lasts], values[lasts], int((values[firsts] != values[lasts]).sum())
