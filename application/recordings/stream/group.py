"""One pipeline's snapshots: its queues or its totals, its wait, and its members."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import inf
from statistics import fmean
from typing import Any

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.partitions import numbering
from aepo.application.recordings.reporters import SCRAPES_APART, names_a_place, telling_label
from aepo.application.recordings.stream.members import Effort, Sizes
from aepo.application.recordings.stream.parts import LastTwoSamples, Part
from aepo.application.recordings.stream.queues import Queues
from aepo.application.recordings.stream.running_totals import RunningTotals
from aepo.application.recordings.stream.snapshot import PartitionReading, Snapshot
from aepo.application.recordings.time_series import (
    MEASURES,
    OWN,
    QUEUE,
    Kind,
    SeriesKey,
    protocol_in,
)
from aepo.domain.pipeline.monitoring.readings import Repeats, is_inactive
from aepo.domain.pipeline.monitoring.waits import MARKERS_IN_A_GROUP, CommitInterval, WaitClock

UNDECIDED = ""
_MOST_COMPARED = 4


def _preferred(reports: Sequence[LastTwoSamples]) -> list[LastTwoSamples]:
    """Those of a measure's best name."""
    best = min(report.key.rank for report in reports)
    kept = [report for report in reports if report.key.rank == best]
    if all(it.key.partition is None or it.last[0] == -inf for it in kept):
        return kept
    return [it for it in kept if not it.key.may_be_a_total]


def _are_two_things(one: LastTwoSamples, other: LastTwoSamples, label: str) -> bool | None:
    """None until two samples show how fast an offset moves."""
    apart = abs(one.last[1] - other.last[1])
    if names_a_place(label) or not apart or one.key.kind is not Kind.OFFSET:
        return names_a_place(label) and apart > 0
    if max(one.before[0], other.before[0]) == -inf:
        return None
    pace = max(
        abs(it.last[1] - it.before[1]) / (it.last[0] - it.before[0])
        for it in (one, other)
        if it.before[0] > -inf
    )
    return apart > 3 * SCRAPES_APART * max(pace, 1.0)


class Group:
    def __init__(self, name: str, stale_after: float) -> None:
        self._name, self._stale_after = name, stale_after
        self._known: dict[SeriesKey, Part] = {}
        self._parts: dict[str, list[Part]] = {measure: [] for measure in MEASURES}
        self._rivals: list[tuple[LastTwoSamples, LastTwoSamples, str]] = []
        self._partitions: int | None = None
        self._lasting: list[Diagnostic] = []
        self._notes: list[Diagnostic] = []
        self._queues, self._totals = Queues(stale_after), RunningTotals(stale_after)
        self._sizes, self._effort = Sizes(), Effort(stale_after)
        self._clock, self._interval, self._repeats = WaitClock(), CommitInterval(), Repeats()
        self._said: dict[str, Any] = {}
        self._last: tuple[float, float] | None = None
        """The time of the last whole reading, and what had been consumed."""
        self._by_partition, self._produced, self._start = False, 0.0, 0.0
        self._has_committed = self._was_behind = False
        self._most_consumers: int | None = None

    def wire(self, reports: Iterable[LastTwoSamples], doubts: Sequence[Diagnostic] = ()) -> None:
        """Says which reports to read from now on."""
        by_measure: dict[str, list[LastTwoSamples]] = {}
        for report in reports:
            by_measure.setdefault(report.key.measure, []).append(report)
        chosen = [report for each in by_measure.values() for report in _preferred(each)]
        own = [it for it in chosen if it.key.measure in OWN]
        heard = {it.key.part for it in own if it.last[0] > -inf}
        silent = {it.key.part: it for it in own if heard and it.key.part not in heard}
        used = [
            it
            for it in chosen
            if it.last[0] > -inf and not (it.key.measure in QUEUE and it.key.part in silent)
        ]
        self._gather(used)
        self._queues.wire([part for it in (*QUEUE, "age") for part in self._parts[it]])
        self._totals.wire(self._parts)
        self._effort.wire(used)
        self._describe(chosen, list(silent.values()))
        self._lasting += doubts

    def label_that_parts(self, now: float) -> str | None:
        """The label by which two reporters are of two groups, or UNDECIDED if it is too soon."""
        for one, other, label in self._rivals:
            (first, _), (second, _) = one.last, other.last
            # One that ended before the other began has only been replaced.
            is_overlap = first == second or min(first, second) >= max(one.began, other.began)
            if is_overlap and now - min(first, second) <= SCRAPES_APART:
                if (are_two := _are_two_things(one, other, label)) is None:
                    return UNDECIDED
                if are_two:
                    return label
        return None

    def snapshot(self, now: float) -> Snapshot | None:
        """None for a reading that only repeats the last."""
        notes, self._notes = self._notes, []
        lag, produced, readings, silent_s = self._queue(now, notes)
        wait, seconds, moved = None, 0.0, 0.0
        if lag is not None and produced is not None:
            if self._repeats.is_repeat(now, produced, lag):
                return None
            consumed = produced - lag - self._queues.skipped
            if self._last:
                seconds, moved = now - self._last[0], consumed - self._last[1]
            else:
                self._was_behind = lag > (self._partitions or 1)
            self._last = now, consumed
            wait = (
                max(it.wait for it in readings) if readings else self._estimate(now, produced, lag)
            )
            self._has_committed |= moved > 0.5
            self._interval.see(now, committed=moved > 0.5, waiting=(wait if seconds else lag) > 0)
        elif self._last:
            silent_s = max(silent_s, now - self._last[0])
        shown = (self._size(it, now) for it in ("consumers", "replicas", "desired_replicas"))
        sizes = self._sizes.see(*shown, committed=moved > 0.5)
        if self._sizes.uncounted:
            notes.append(
                (codes.NO_SIZE if sizes["consumers"] is None else codes.PODS_FOR_MEMBERS)()
            )
        if inactive := not self._has_committed and self._is_inactive(sizes, wait) and seconds > 0:
            notes.append(codes.INACTIVE(self._name))
        calls, shed = self._levels("downstream", now), self._totals.shed(now, notes)
        return Snapshot(
            time=now,
            lag=lag,
            produced=produced,
            shed=shed,
            downstream=fmean(calls) if calls else None,
            partitions=self._partitions,
            diagnostics=(*self._lasting, *notes),
            by_partition=readings,
            wait=wait,
            slowest=next((it.name for it in readings if wait and it.wait == wait), None),
            commit_interval=self._interval.seconds,
            silent_s=silent_s,
            skipped=self._queues.skipped,
            inactive=inactive,
            **sizes,
            **self._said,
            **self._effort.see(now, seconds, moved),
        )

    def _queue(
        self, now: float, notes: list[Diagnostic]
    ) -> tuple[float | None, float | None, tuple[PartitionReading, ...], float]:
        readings: tuple[PartitionReading, ...]
        if by_partition := bool(self._queues):
            lag, readings, silent_s = self._queues.read(now, notes)
            count = None if lag is None else self._queues.produced
        else:
            (lag, count), readings, silent_s = self._totals.read(now, notes), (), 0.0
        if count is None:
            return lag, None, readings, silent_s
        if by_partition != self._by_partition:  # The two count from different moments.
            self._by_partition, self._start = by_partition, count - self._produced
        self._produced = max(self._produced, count - self._start)
        return lag, self._produced, readings, silent_s

    def _estimate(self, now: float, produced: float, lag: float) -> float:
        self._clock.most_markers = self._partitions or MARKERS_IN_A_GROUP
        return self._clock.see(now, produced, produced - lag)

    def _is_inactive(self, sizes: dict[str, Any], wait: float | None) -> bool:
        known = (self._most_consumers, sizes["consumers"], sizes["desired_replicas"])
        self._most_consumers = max((it for it in known if it is not None), default=None)
        return wait is not None and is_inactive(
            self._most_consumers, was_behind=self._was_behind, wait=wait
        )

    def _gather(self, reports: Sequence[LastTwoSamples]) -> None:
        known, self._known = self._known, {}
        for report in reports:
            key = report.key
            merged = key._replace(reporter="", about=()) if key.may_be_reported_twice else key
            if merged not in self._known:
                self._known[merged] = known.get(merged) or Part(key)
                self._known[merged].reports = []
            self._known[merged].reports.append(report)
        self._parts = {measure: [] for measure in MEASURES}
        for part in self._known.values():
            self._parts[part.key.measure].append(part)
        gone = [it for key, it in known.items() if key not in self._known and not it.is_a_pods]
        if gone := [it for it in gone if it.key.measure in (*QUEUE, "shed")]:
            self._notes.append(codes.PART_GONE(gone[0].key.described()))
        self._rivals = [
            (one, other, label)
            for measure in OWN
            for part in self._parts[measure]
            for one, other in combinations(part.reports[-_MOST_COMPARED:], 2)
            if (label := telling_label(one.key.reporter, other.key.reporter))
        ]

    def _describe(
        self, reports: Sequence[LastTwoSamples], silent: Sequence[LastTwoSamples]
    ) -> None:
        self._lasting = []
        if silent:
            self._lasting.append(codes.PARTS_UNHEARD(silent[0].key.described(), count=len(silent)))
        if len(present := [measure for measure in QUEUE if self._parts[measure]]) < 2:
            found = f"only {present[0]}" if present else "no value"
            self._lasting.append(codes.TOO_FEW_SO_FAR(found=found))
        numbers, absent = numbering(it.key for it in reports if it.key.measure in QUEUE)
        self._partitions = len(numbers) if numbers else None
        self._lasting += absent

    def _levels(self, measure: str, now: float) -> list[float]:
        """Of those that are still reported, if any are."""
        parts = self._parts[measure]
        for part in parts:
            part.read_level(now)
        living = [it for it in parts if not it.missing] or parts
        return [it.level for it in living if now - it.time <= self._stale_after]

    def _size(self, measure: str, now: float) -> int | None:
        if not (levels := self._levels(measure, now)):
            return None
        if measure == "consumers":
            self._said = protocol_in(it.about for it in self._parts[measure])
        return round(max(levels))
