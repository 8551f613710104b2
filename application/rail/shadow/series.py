"""Many series, one reading: adds up the partitions or topics that report at each time.

A long file, a wide file and a stream all come through here, so they give the same totals.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.shadow.gap_filling import MAX_SYSTEMS
from aepo.application.recordings.readings.ports import UNKNOWN, Readings
from aepo.application.recordings.readings.vocabulary import Measure

MAX_SERIES = 10_000


class SeriesRows(NamedTuple):
    """Rows that may each hold only a part of a reading."""

    readings: Readings
    series: Sequence[str] | None = None
    """Each row's series key, such as "partition=3", or "" for a row that has none."""
    columns: Mapping[tuple[int, str], Floats] = {}
    """Where several columns hold one measure: their values, by its place and their series key."""

    def take(self, rows: Ints) -> "SeriesRows":
        """The chosen rows, in that order."""
        whole, chosen = self.readings, rows.tolist()
        readings = whole._replace(
            ids=whole.ids and [whole.ids[row] for row in chosen],
            times=whole.times[rows],
            values=whole.values[rows],
            actions=whole.actions[rows],
            keys=whole.keys and [whole.keys[row] for row in chosen],
            warnings={at: it for at, row in enumerate(chosen) if (it := whole.warnings.get(row))},
        )
        series = self.series and [self.series[row] for row in chosen]
        return SeriesRows(readings, series, {key: it[rows] for key, it in self.columns.items()})


@dataclass
class _Parts:
    """One measure of one system: the last value of each of its series."""

    measure: Measure
    values: dict[str, float] = field(default_factory=dict)
    times: OrderedDict[str, float] = field(default_factory=OrderedDict)
    """Oldest first."""
    unheard: dict[str, None] = field(default_factory=dict)
    """Series that exist, and have given no value yet."""
    current: set[str] = field(default_factory=set)
    """Those that have reported for the reading that is being put together."""

    def expect(self, series: str) -> None:
        if series not in self.values:
            self.unheard[series] = None

    def report(self, series: str, value: float, time: float) -> None:
        # Two exporters of one series count once.
        self.values[series] = max(value, self.values[series]) if series in self.current else value
        self.times[series] = time
        self.times.move_to_end(series)
        self.unheard.pop(series, None)
        self.current.add(series)

    def combined(self, time: float, stale_after: float) -> tuple[float, float, str | None]:
        """The value, when its oldest part was measured, and a warning if a part is missing."""
        if not self.measure.adds_up:
            while (oldest := next(iter(self.times))) not in self.current:
                if abs(time - self.times[oldest]) <= stale_after:
                    break
                del self.times[oldest], self.values[oldest]
            return max(self.values.values()), time, None
        oldest, count = next(iter(self.times)), len(self.values) + len(self.unheard)
        if len(self.current) == count:
            return sum(self.values.values()), time, None
        missing = (
            f"{self.measure.name} lacks {count - len(self.current):,} of its {count:,} series,"
            f" such as {next(iter(self.unheard), oldest)!r:.200}"
        )
        if self.unheard or isnan(time):
            return nan, time, f"{missing}, so its total is unknown"
        return sum(self.values.values()), self.times[oldest], f"{missing}: the last value stands in"


@dataclass
class _System:
    """What is known of one system's series, and the reading that is being put together."""

    parts: list[_Parts]
    known: set[str] = field(default_factory=set)
    settled: bool = False
    """Whether every series has had its turn, so that `known` can be trusted."""
    current: set[str] = field(default_factory=set)
    id: str = ""
    time: float = nan
    actions: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def starts_next_reading(self, series: str, time: float) -> bool:
        repeats = series in self.current and (bool(series) or not self.known)
        if isnan(time):
            return repeats
        return time != self.time and (self.settled or repeats)


class _Reading(NamedTuple):
    key: str | None
    id: str
    time: float
    values: list[float]
    sampled: list[float]
    actions: list[int]
    warnings: list[str]


class SeriesCombiner:
    """Gives one reading for each system and time. A series that is missing is never zero.

    It keeps its last value and the total takes that value's age, so that it goes stale as any
    other would. Until every series has reported once, the total is missing.
    """

    def __init__(self, measures: Sequence[Measure], stale_after: float) -> None:
        self._measures, self._stale_after = measures, stale_after
        self._systems: dict[str | None, _System] = {}
        self._waiting: dict[str | None, list[str]] = {}

    def waiting_ids(self) -> Iterator[str]:
        """The rows that are in no reading yet. A source must be able to give them again."""
        return chain.from_iterable(self._waiting.values())

    def whole(self, rows: SeriesRows, batch_rows: int) -> Iterator[Readings]:
        """For all the rows of one system, in time order. Every series is known from the start."""
        system = self._system(None)
        system.settled = True
        for series in dict.fromkeys(rows.series or [""]):
            self._meet(system, series, rows.columns)
        system.warnings.clear()
        count = len(rows.readings.times)
        for first in range(0, count, batch_rows):
            part = rows.take(np.arange(first, min(count, first + batch_rows)))
            yield self._combine(part, eager=False, flush=first + batch_rows >= count)

    def stream(self, rows: SeriesRows, *, flush: bool = False) -> Readings:
        """A reading comes when all its series have reported, a later time begins, or at `flush`."""
        if not (rows.series or rows.columns or self._systems):
            return rows.readings
        return self._combine(rows, eager=True, flush=flush)

    def _system(self, key: str | None) -> _System:
        if key not in self._systems:
            self._systems[key] = _System([_Parts(measure) for measure in self._measures])
        return self._systems[key]

    def _meet(self, system: _System, series: str, columns: Iterable[tuple[int, str]]) -> None:
        if series:
            if system.settled:
                system.warnings.append(f"{series!r:.200} is a new series: earlier totals lack it")
            system.known.add(series)
        split = set()
        for place, column in columns:
            system.parts[place].expect(series + column)
            split.add(place)
        for place, parts in enumerate(system.parts):
            if series and parts.measure.required and place not in split:
                parts.expect(series)

    def _combine(self, rows: SeriesRows, *, eager: bool, flush: bool) -> Readings:
        given, done = rows.readings, []
        columns = list(rows.columns)
        names = [(place, "") for place in range(len(self._measures))] + columns
        table = np.column_stack([given.values, *rows.columns.values()])
        for row, (time, cells) in enumerate(zip(given.times.tolist(), table.tolist(), strict=True)):
            key = given.keys[row] if given.keys else None
            system, series = self._system(key), rows.series[row] if rows.series else ""
            if system.current and system.starts_next_reading(series, time):
                done.append(self._finish(key, system))
            # A second exporter's copy may come after its reading has gone out.
            late = not system.current and time == system.time and len(system.known) > 1
            if series in system.known and late:
                continue
            if series not in system.known and len(system.known) >= MAX_SERIES:
                system.warnings = [f"there are over {MAX_SERIES:,} series, so no total is known"]
                cells = [nan] * len(cells)
                for parts in system.parts:
                    parts.expect("the rest")
                series = ""
            elif series not in system.known and (series or not system.known):
                self._meet(system, series, columns)
            system.warnings += given.warnings.get(row, ())
            self._add(system, series, time, zip(names, cells, strict=True))
            logged = given.actions[row].tolist()
            pairs = zip(system.actions or logged, logged, strict=True)
            system.actions = [old if new == UNKNOWN else new for old, new in pairs]
            system.id = given.ids[row] if given.ids else ""
            self._waiting.setdefault(key, []).append(system.id)
            complete = eager and system.settled and system.current >= system.known
            if complete or not system.known:
                done.append(self._finish(key, system))
        if eager and len(given.times):  # A system that fell silent must not wait for ever.
            cutoff = np.fmax.reduce(given.times) - self._stale_after
            silent = [key for key in self._waiting if self._systems[key].time < cutoff]
            done += [self._finish(key, self._systems[key]) for key in silent]
        crowded = len(self._systems) > MAX_SYSTEMS
        if flush or crowded:
            done += [self._finish(key, it) for key, it in self._systems.items() if it.current]
        if crowded:
            self._systems.clear()
        shape = len(done), len(self._measures)
        return given._replace(
            ids=[each.id for each in done],
            times=np.array([each.time for each in done]),
            values=np.reshape([each.values for each in done], shape),
            sampled=np.reshape([each.sampled for each in done], shape),
            actions=np.array([each.actions for each in done], np.int64).reshape(
                len(done), given.actions.shape[1]
            ),
            keys=[each.key for each in done] if any(it.key is not None for it in done) else None,
            warnings={at: each.warnings for at, each in enumerate(done) if each.warnings},
        )

    @staticmethod
    def _add(
        system: _System, series: str, time: float, cells: Iterable[tuple[tuple[int, str], float]]
    ) -> None:
        system.current.add(series)
        system.time = time
        for (place, column), value in cells:
            if isnan(value):
                continue
            parts = system.parts[place]
            if parts.measure.adds_up and system.known:
                if not series:
                    name = parts.measure.name
                    system.warnings.append(f"{name} in a row of no series is left out of the total")
                    continue
                if "" in parts.values:  # From before the stream's first label.
                    del parts.values[""], parts.times[""]
            parts.report(series + column, value, time)

    def _finish(self, key: str | None, system: _System) -> _Reading:
        values, sampled, warnings = [], [], system.warnings
        for parts in system.parts:
            value, when, warning = nan, system.time, None
            if parts.current:
                value, when, warning = parts.combined(system.time, self._stale_after)
                parts.current.clear()
            values.append(value)
            sampled.append(when)
            warnings += [warning] if warning else []
        reading = _Reading(key, system.id, system.time, values, sampled, system.actions, warnings)
        system.current, system.actions, system.warnings = set(), [], []
        del self._waiting[key]
        system.settled = system.settled or bool(system.known)
        return reading
