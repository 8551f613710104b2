"""Sorts a stream's values into pipelines, and gives each one's snapshot once its time is whole."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isnan

from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.application.recordings.stream.parts import LastTwoSamples, usual_spacing
from aepo.application.recordings.stream.running_totals import RunningTotals
from aepo.application.recordings.stream.samples import Ending, Samples
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.recordings.time_series import Labels, SeriesKey

MAX_PIPELINES = 10_000
MAX_STRANDS = 400_000
QUIET_SECONDS = 2.0
"""For how long an idle source is given to send the rest of a reading."""
LATE = "a time before their series' last"
CLASHING = (
    "the time of another in their series: the higher counts. If a column tells several pipelines"
    " apart, name it in the mapping, as series = [...]"
)
TOO_MANY = f"more than {MAX_PIPELINES:,} pipelines or {MAX_STRANDS:,} series at once"
_OWN = ("lag", "consumed")
_NEXT_ROUND = 0.9
_TIMES_TO_GO_BACK = 3
_WITNESSES = 5

Reading = tuple[Labels, Snapshot]


@dataclass(frozen=True)
class StreamSettings:
    """How to read a source."""

    stale_after: float = DEFAULT_STALE_AFTER
    constants: Mapping[SeriesKey, float] = field(default_factory=dict)
    group: str | None = None
    """The one pipeline to follow, by the value of any of its labels."""
    in_time_order: bool = True
    """If not, as across a topic's partitions, silence is measured on the wall's clock."""

    @property
    def forget_after(self) -> float:
        return 2 * self.stale_after


class _Series:
    """The feeds under one set of labels. It is a pipeline if it has a lag or a committed count."""

    def __init__(self, labels: Labels, reckoning: StreamSettings) -> None:
        self.labels, self.totals = labels, RunningTotals(reckoning.stale_after)
        self.feeds: dict[SeriesKey, LastTwoSamples] = {}
        self.by_topic: dict[str | None, list[LastTwoSamples]] = {}
        self.constants = {
            LastTwoSamples(strand): value for strand, value in reckoning.constants.items()
        }
        self.wired: list[LastTwoSamples] = []
        self.wired_at = -1
        """The version of what is shared when it was wired, or -1 if its own feeds have changed."""
        self.awaited: dict[LastTwoSamples, float] = {}
        """The feeds of the last reading, and the time that each must pass."""
        self.first = self.latest = self.closed = -inf
        self.spacing = self.touched = 0.0
        self.far_behind: set[float] = set()

    def is_whole(self) -> bool:
        return all(feed.heard > mark for feed, mark in self.awaited.items())


class Assembler:
    """A reading is whole once all that was in the last one has come again, or a later one begins.

    A pipeline's first can't be known to be whole, unless the source says so.
    """

    def __init__(self, reckoning: StreamSettings) -> None:
        self._reckoning = reckoning
        self._series: dict[Labels, _Series] = {}
        self._feeds: dict[SeriesKey, tuple[LastTwoSamples, _Series]] = {}
        self._shapes: set[tuple[str, ...]] = set()
        self._version = 0
        self._open: dict[_Series, None] = {}
        self._ready: list[Reading] = []
        self._recent: deque[float] = deque(maxlen=_WITNESSES)
        self._swept = -inf
        self.now = -inf
        """The clock by which series are forgotten. One row from the future doesn't move it."""
        self.skipped: Counter[str] = Counter()
        """By reason, the values that were not used."""

    def take(self, samples: Samples, wall: float) -> list[Reading]:
        """`wall` is the time on a steady clock."""
        feeds, by_data = self._feeds, self._reckoning.in_time_order
        touched: dict[_Series, None] = {}
        moment = -inf
        for strand, time, value in samples.values:
            if time != moment:
                self._close([it for it in touched if it.awaited and it.is_whole()], before=time)
                touched, moment = {}, time
            if (found := feeds.get(strand) or self._admit(strand)) is None:
                continue
            feed, series = found
            if time < feed.heard:
                self._note_late(series, time)
                continue
            if time == feed.last[0] and abs(value - feed.last[1]) > 0:
                self.skipped[CLASHING] += 1
            if strand.measure in _OWN and time > series.closed:
                self._join_round(series, feed, time)
            elif time <= series.closed:  # It missed its reading. The next one waits for it.
                series.awaited[feed] = time
            if feed.last[0] == -inf and not isnan(value):
                self._changed(series)
            feed.take(time, value)
            feed.touched, series.touched = time if by_data else wall, wall
            touched[series] = None
        self._close([it for it in self._open if self._is_due(it, samples, wall)])
        self.now = min(self._recent, default=-inf) if by_data else wall
        if abs(self.now - self._swept) > self._reckoning.stale_after / 8:
            self._forget()
        ready, self._ready = self._ready, []
        return sorted(ready, key=lambda reading: reading[1].time)

    def _is_due(self, series: _Series, samples: Samples, wall: float) -> bool:
        if samples.ending is Ending.SETTLED:
            return True
        if not samples.values and wall - series.touched >= QUIET_SECONDS:
            return True
        if series.closed == -inf:
            return samples.ending is Ending.WHOLE_ROWS
        return series.is_whole()

    def _join_round(self, series: _Series, feed: LastTwoSamples, time: float) -> None:
        if series in self._open and time > series.latest:
            is_repeat = feed.heard >= series.first
            if is_repeat or 0 < _NEXT_ROUND * series.spacing <= time - series.first:
                self._close([series])
        if series not in self._open:
            self._open[series], series.first, series.latest = None, time, time
            series.far_behind.clear()
        elif time > series.latest:
            series.latest = time

    def _note_late(self, series: _Series, time: float) -> None:
        """If a clock was put back, or one row was from the future, the series begins again."""
        self.skipped[LATE] += 1
        if max(series.latest, *(it.heard for it in series.awaited), time) - time > (
            self._reckoning.stale_after
        ) or not (series.awaited or series in self._open):
            series.far_behind.add(time)
        if len(series.far_behind) >= _TIMES_TO_GO_BACK:
            self._drop(series, list(series.feeds))

    def _admit(self, strand: SeriesKey) -> tuple[LastTwoSamples, _Series] | None:
        group, labels = self._reckoning.group, strand.series
        if group is not None and strand.measure in _OWN and group not in dict(labels).values():
            return None
        is_new = labels not in self._series
        if len(self._feeds) >= MAX_STRANDS or (is_new and len(self._series) >= MAX_PIPELINES):
            self.skipped[TOO_MANY] += 1
            return None
        if is_new:
            self._series[labels] = _Series(labels, self._reckoning)
            if (shape := tuple(name for name, _ in labels)) not in self._shapes:
                self._shapes.add(shape)
                self._version += 1
        series = self._series[labels]
        feed = series.feeds[strand] = LastTwoSamples(strand._replace(series=series.labels))
        series.by_topic.setdefault(strand.topic, []).append(feed)
        self._changed(series)
        self._feeds[feed.strand] = feed, series
        return feed, series

    def _changed(self, series: _Series) -> None:
        series.wired_at = -1
        names = {name for name, _ in series.labels}
        if any(names < set(shape) for shape in self._shapes):  # Others may borrow from it.
            self._version += 1

    def _borrowed(self, series: _Series) -> Iterator[LastTwoSamples]:
        """A topic's end offsets name no group, so each group takes those of the topics it reads."""
        own, labels = {strand.measure for strand in series.feeds}, dict(series.labels)
        topics = {strand.topic for strand in series.feeds if strand.measure in _OWN}
        unwanted = own | {*_OWN} | ({"produced"} if own >= {*_OWN} else set())
        for shape in sorted(it for it in self._shapes if set(it) < labels.keys()):
            if lender := self._series.get(tuple((name, labels[name]) for name in shape)):
                for topic in lender.by_topic if None in topics else (*topics, None):
                    feeds = lender.by_topic.get(topic, ())
                    yield from (it for it in feeds if it.strand.measure not in unwanted)

    def _close(self, due: Sequence[_Series], before: float = inf) -> None:
        for series in due:
            if series not in self._open or series.latest >= before:
                continue
            del self._open[series]
            time, last = series.latest, series.closed
            for feed, value in series.constants.items():
                feed.take(time, value)
            if series.wired_at != self._version:
                series.wired = [*series.feeds.values(), *self._borrowed(series)]
                series.totals.wire([*series.wired, *series.constants])
                series.wired_at = self._version
            if last > -inf:
                series.spacing = usual_spacing(series.spacing, time - last)
            ahead = time + series.spacing / 2
            series.awaited = {
                it: it.heard if it.heard <= ahead else time
                for it in series.wired
                if it.heard > last
            }
            series.closed = time
            self._recent.append(time)
            self._ready.append((series.labels, series.totals.snapshot(time)))

    def _forget(self) -> None:
        self._swept, oldest = self.now, self.now - self._reckoning.forget_after
        for series in list(self._series.values()):
            if gone := [strand for strand, it in series.feeds.items() if it.touched < oldest]:
                self._drop(series, gone)
        self._shapes = {tuple(name for name, _ in labels) for labels in self._series}

    def _drop(self, series: _Series, strands: Sequence[SeriesKey]) -> None:
        self._close([series])
        for strand in strands:
            feed = series.feeds.pop(strand)
            series.awaited.pop(feed, None)
            del self._feeds[strand]
        series.by_topic = {}
        for strand, feed in series.feeds.items():
            series.by_topic.setdefault(strand.topic, []).append(feed)
        self._changed(series)
        if not series.feeds:
            del self._series[series.labels]
