"""Sorts a stream's values into pipelines, and gives each one's snapshot once its time is whole."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isnan, nan

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.pairing import Pairing, Workloads
from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.application.recordings.reporters import from_the_same_place, labels_of, with_label
from aepo.application.recordings.selection import GroupSelection, group_in
from aepo.application.recordings.stream.group import UNDECIDED, Group
from aepo.application.recordings.stream.parts import LastTwoSamples, usual_spacing
from aepo.application.recordings.stream.samples import Ending, Samples
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.recordings.time_series import OWN, Labels, SeriesKey

MAX_PIPELINES = 10_000
MAX_SERIES = 400_000
QUIET_SECONDS = 2.0
"""For how long an idle source is given to send the rest of a reading."""
LATE = "a time before their series' last"
CLASHING = (
    "the time of another in their series: the higher counts. If a column tells several pipelines"
    " apart, name it in the mapping, as series = [...]"
)
TOO_MANY = f"more than {MAX_PIPELINES:,} pipelines or {MAX_SERIES:,} series at once"
_NEXT_ROUND = 0.9
_TIMES_TO_GO_BACK = 3
_WITNESSES = 5
_READINGS_OF_SILENCE = 3
_PODS: Labels = (("", ""),)
"""Where the series that name a workload are kept."""

Reading = tuple[Labels, Snapshot]


@dataclass(frozen=True)
class StreamSettings:
    """How to read a source."""

    stale_after: float = DEFAULT_STALE_AFTER
    constants: Mapping[SeriesKey, float] = field(default_factory=dict)
    selection: GroupSelection = field(default_factory=GroupSelection)
    in_time_order: bool = True
    """If not, as across a topic's partitions, silence is measured on the wall's clock."""
    pairing: Pairing = field(default_factory=Pairing)

    @property
    def forget_after(self) -> float:
        return 2 * self.stale_after


class _Series:
    """Reports under one set of labels. With a lag or a committed count, it is a pipeline."""

    def __init__(self, labels: Labels, settings: StreamSettings) -> None:
        self.labels = labels
        self.group = Group(group_in(dict(labels)) or "The group", settings.stale_after)
        self.reports: dict[SeriesKey, LastTwoSamples] = {}
        self.by_topic: dict[str | None, list[LastTwoSamples]] = {}
        self.constants = {LastTwoSamples(key): value for key, value in settings.constants.items()}
        self.wired: list[LastTwoSamples] = []
        self.wired_at = -1
        """The version of what is shared when it was wired, or -1 if its own have changed."""
        self.awaited: dict[LastTwoSamples, float] = {}
        """The reports of the last reading, and the time that each must pass."""
        self.first = self.latest = self.closed = -inf
        self.spacing = self.touched = 0.0
        self.far_behind: set[float] = set()
        self.committed: set[object] = set()
        """The parts that have shown a commit."""
        self.own_heard, self.own_spacing = -inf, 0.0
        """Of its readings that had a lag or a commit."""

    def has_fallen_silent(self, time: float) -> bool:
        return 0 < _READINGS_OF_SILENCE * self.own_spacing <= time - self.own_heard

    def is_whole(self) -> bool:
        return all(report.heard > mark for report, mark in self.awaited.items())


class Assembler:
    """A reading is whole once all that was in the last one has come again, or a later one begins.

    A pipeline's first can't be known to be whole, unless the source says so.
    """

    def __init__(self, settings: StreamSettings) -> None:
        self._settings = settings
        self._series: dict[Labels, _Series] = {}
        self._reports: dict[SeriesKey, tuple[LastTwoSamples, _Series]] = {}
        self._shapes: set[tuple[str, ...]] = set()
        self._version = 0
        self._parted: dict[Labels, str] = {}
        """The groups that are really several, each with the label that tells them apart."""
        self._workloads: Workloads[LastTwoSamples] | None = None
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
        reports, by_data = self._reports, self._settings.in_time_order
        for key in samples.gone:
            if key in reports:
                self._drop(reports[key][1], [key])
        touched: dict[_Series, None] = {}
        moment = -inf
        for key, time, value in samples.values:
            if time != moment:
                self._close([it for it in touched if it.awaited and it.is_whole()], before=time)
                touched, moment = {}, time
            if (found := reports.get(key) or self._admit(key)) is None:
                continue
            report, series = found
            if time < report.heard:
                self._note_late(series, time)
                continue
            if value < 0:  # Beside a commit, a lag of -1 is only an end that was read early.
                value = 0.0 if key.part in series.committed else nan
            if time == report.last[0] and abs(value - report.last[1]) > 0:
                self.skipped[CLASHING] += 1
            is_alone = key.measure == "consumers" and value > 0 and series.has_fallen_silent(time)
            if (key.measure in OWN or is_alone) and time > series.closed:
                self._join_round(series, report, time)
                if not series.reports:  # Its last reading showed it to be several pipelines.
                    del self._open[series]
                    report, series = reports.get(key, found)
                    self._join_round(series, report, time)
            elif time <= series.closed:  # It missed its reading. The next one waits for it.
                series.awaited[report] = time
            if report.last[0] == -inf and not isnan(value):
                self._changed(series)
                if key.measure == "consumed":
                    series.committed.add(key.part)
            report.take(time, value)
            report.touched, series.touched = time if by_data else wall, wall
            touched[series] = None
        self._close([it for it in self._open if self._is_due(it, samples, wall)])
        self.now = min(self._recent, default=-inf) if by_data else wall
        if abs(self.now - self._swept) > self._settings.stale_after / 8:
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

    def _join_round(self, series: _Series, report: LastTwoSamples, time: float) -> None:
        if series in self._open and time > series.latest:
            is_repeat = report.heard >= series.first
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
            self._settings.stale_after
        ) or not (series.awaited or series in self._open):
            series.far_behind.add(time)
        if len(series.far_behind) >= _TIMES_TO_GO_BACK:
            self._drop(series, list(series.reports))

    def _admit(self, key: SeriesKey) -> tuple[LastTwoSamples, _Series] | None:
        labels = _PODS if key.workload else key.series
        if key.measure in OWN and not self._settings.selection.takes([it for _, it in labels]):
            return None
        while (label := self._parted.get(labels)) and label in labels_of(key.reporter):
            labels = tuple(with_label(dict(labels), key.reporter, label).items())
        is_new = labels not in self._series
        if len(self._reports) >= MAX_SERIES or (is_new and len(self._series) >= MAX_PIPELINES):
            self.skipped[TOO_MANY] += 1
            return None
        if is_new:
            self._series[labels] = _Series(labels, self._settings)
            if (shape := tuple(name for name, _ in labels)) not in self._shapes:
                self._shapes.add(shape)
                self._version += 1
        series = self._series[labels]
        if labels == key.series:  # One copy of the labels serves all its keys.
            key = key._replace(series=series.labels)
        report = series.reports[key] = LastTwoSamples(key)
        series.by_topic.setdefault(key.topic, []).append(report)
        self._changed(series)
        self._reports[report.key] = report, series
        return report, series

    def _changed(self, series: _Series) -> None:
        series.wired_at = -1
        names = {name for name, _ in series.labels}
        if series.labels == _PODS:
            self._workloads = None
        # Others may borrow from it.
        if series.labels == _PODS or any(names < set(shape) for shape in self._shapes):
            self._version += 1

    def _borrowed(self, series: _Series) -> list[LastTwoSamples]:
        """A topic's end offsets name no group, so each group takes those of the topics it reads."""
        own, labels = {key.measure for key in series.reports}, dict(series.labels)
        topics = {key.topic for key in series.reports if key.measure in OWN}
        unwanted = own | {*OWN} | ({"produced"} if own >= {*OWN} else set())
        found: list[LastTwoSamples] = []
        for shape in sorted(it for it in self._shapes if set(it) < labels.keys()):
            if lender := self._series.get(tuple((name, labels[name]) for name in shape)):
                for topic in lender.by_topic if None in topics else (*topics, None):
                    reports = lender.by_topic.get(topic, ())
                    found += (it for it in reports if it.key.measure not in unwanted)
        ends = {it: it.key.reporter for it in found if it.key.measure == "produced"}
        near = from_the_same_place(labels, {key.reporter for key in series.reports}, ends)
        return [*near, *(it for it in found if it not in ends)]

    def _wire(self, series: _Series) -> None:
        if self._workloads is None:
            held = self._series[_PODS].reports if _PODS in self._series else {}
            self._workloads = Workloads(self._settings.pairing, held.items())
        of_pods, found = self._workloads.of(dict(series.labels))
        doubts: list[Diagnostic] = [it for it in found if it.kind is codes.WHICH_WORKLOAD]
        series.wired = [*series.reports.values(), *self._borrowed(series), *of_pods]
        series.group.wire([*series.wired, *series.constants], doubts)
        series.wired_at = self._version

    def _part(self, series: _Series, label: str) -> None:
        """Its reports go to a pipeline for each of the label's values, which give its reading."""
        self._parted[series.labels], reports = label, dict(series.reports)
        self._drop(series, list(reports))
        parts: dict[_Series, None] = {}
        for key, old in reports.items():
            if found := self._admit(key):
                report, part = found
                for sample in (it for it in (old.before, old.last) if it[0] > -inf):
                    report.take(*sample)
                report.touched, part.touched = old.touched, series.touched
                if key.measure in OWN:
                    self._open[part] = parts[part] = None
                    part.first, part.latest = series.first, series.latest
        self._close(list(parts))

    def _close(self, due: Sequence[_Series], before: float = inf) -> None:
        for series in due:
            if series not in self._open or series.latest >= before:
                continue
            del self._open[series]
            time, last = series.latest, series.closed
            for report, value in series.constants.items():
                report.take(time, value)
            if series.wired_at != self._version:
                self._wire(series)
            if (label := series.group.label_that_parts(time)) and label not in dict(series.labels):
                self._part(series, label)
                continue
            heard = max((it.heard for it in series.wired if it.key.measure in OWN), default=-inf)
            if heard > series.own_heard > -inf:
                series.own_spacing = usual_spacing(series.own_spacing, heard - series.own_heard)
            series.own_heard = max(heard, series.own_heard)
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
            if label != UNDECIDED and (snapshot := series.group.snapshot(time)):
                self._ready.append((series.labels, snapshot))

    def _forget(self) -> None:
        self._swept, oldest = self.now, self.now - self._settings.forget_after
        for series in list(self._series.values()):
            if gone := [key for key, it in series.reports.items() if it.touched < oldest]:
                self._drop(series, gone)
        self._shapes = {tuple(name for name, _ in labels) for labels in self._series}

    def _drop(self, series: _Series, keys: Sequence[SeriesKey]) -> None:
        self._close([series])
        for key in keys:
            report = series.reports.pop(key)
            series.awaited.pop(report, None)
            del self._reports[key]
        series.by_topic = {}
        for key, report in series.reports.items():
            series.by_topic.setdefault(key.topic, []).append(report)
        self._changed(series)
        if not series.reports:
            del self._series[series.labels]
