"""A group's partitions, kept up as their values come, by the rules of `recordings.offsets`."""

from collections.abc import Mapping, Sequence
from math import inf, isnan, nan

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.offsets import Part as PartName
from aepo.application.recordings.offsets import measures_by_partition
from aepo.application.recordings.stream.parts import Part
from aepo.application.recordings.stream.snapshot import PartitionReading
from aepo.application.recordings.time_series import FALLS, Kind
from aepo.domain.pipeline.monitoring.readings import (
    is_abandoned,
    is_new_log,
    may_be_a_rewind,
    outruns_traffic,
)
from aepo.domain.pipeline.monitoring.waits import MARKERS_IN_A_PARTITION, TopicPartition, WaitClock


def _level(part: Part | None, now: float) -> float:
    if part is None:
        return nan
    level = part.read_level(now)
    return nan if part.missing else level


class Queue:
    """One partition. While it isn't read, it is carried on as it was going."""

    __slots__ = (
        *("_commit_rise", "_doubted", "_end_rise", "_read", "_seconds", "_shift", "again", "clock"),
        *("commit", "counted", "end", "fell", "first_commit", "first_end", "name", "parts", "time"),
        *("_brought_back", "_rewound_from", "undone"),
    )

    def __init__(self, name: TopicPartition) -> None:
        self.name, self.clock = name, WaitClock()
        self.parts: Mapping[str, Part] = {}
        self.time = -inf
        """When it was last read."""
        self.end = self.commit = self.first_end = self.first_commit = nan
        self.again = 0.0
        """What rewinds have brought back, as if it had just come."""
        self.counted: tuple[float, float] | None = None
        """The arrivals and the lag with which it is in the group's totals."""
        self.fell = False
        self.undone = 0.0
        """What a rewind that was believed at once had brought back, if this reading undid it."""
        self._doubted: tuple[float, float, float] | None = None
        self._rewound_from, self._brought_back = inf, 0.0
        self._read = nan, nan
        self._shift = self._end_rise = self._commit_rise = 0.0
        self._seconds = 1.0

    @property
    def is_doubted(self) -> bool:
        return self._doubted is not None

    @property
    def seems_rewound(self) -> bool:
        if self._doubted is None or "consumed" not in self.parts:
            return False
        (_, end, commit), (last_end, last_commit) = self._doubted, self._read
        shift = self._shift
        return may_be_a_rewind(commit, last_commit - commit - shift, end + shift - last_end)

    def believe(self) -> None:
        """Takes the fall that is doubted for a rewind."""
        if self._doubted:
            self._rewound_from, before = self._read[1], self.again
            self._take(*self._doubted, is_read=True)
            self._doubted, self._brought_back, self.fell = None, self.again - before, True

    def read(self, now: float) -> None:
        parts, self.fell, self.undone = self.parts, False, 0.0
        lag, commit = _level(parts.get("lag"), now), _level(parts.get("consumed"), now)
        end, is_read = _level(parts.get("produced"), now), not isnan(commit)
        if not is_read:
            commit = end - lag
        elif not isnan(lag):
            end = commit + lag
        if isnan(end + commit):
            self._carry(now)
            return
        if self.time == -inf:
            self._read, self.first_end, self.first_commit = (end, commit), end, commit
        doubted, self._doubted = self._doubted, None
        if commit + self._shift >= self._rewound_from:
            self.undone = self._brought_back
        self._rewound_from = inf
        if self._has_fallen(end, commit, is_read=is_read):
            if doubted is None:  # If the next reading undoes it, it was a bad scrape.
                self._doubted = now, end, commit
                self._carry(now)
                return
            self.fell = is_read
            self._take(*doubted, is_read=is_read)
        self._take(now, end, commit, is_read=is_read)

    def _has_fallen(self, end: float, commit: float, *, is_read: bool) -> bool:
        last_end, last_commit = self._read
        fall, arrived = last_commit - commit - self._shift, end + self._shift - last_end
        if is_new_log(end, last_end - self._shift):
            return True
        return fall > 0 and (is_read or outruns_traffic(fall + arrived, abs(arrived)))

    def _take(self, now: float, end: float, commit: float, *, is_read: bool) -> None:
        last_end, last_commit = self._read
        if is_new_log(end, last_end - self._shift):
            self._shift = last_end + self._end_rise - end
        end, commit = max(end + self._shift, last_end), commit + self._shift
        if commit < last_commit and is_read:
            self.again += self._commit_rise + last_commit - commit
        self._end_rise, self._commit_rise = end - last_end, max(commit - last_commit, 0.0)
        self._seconds, self.time = now - self.time, now
        self.end, self.commit = self._read = end, commit

    def _carry(self, now: float) -> None:
        if self.time > -inf:
            arrived = self._end_rise * (now - self.time) / self._seconds
            self.end = self._read[0] + arrived
            self.commit = self._read[1] + (arrived if self._commit_rise else 0.0)

    def reading(self, now: float) -> PartitionReading:
        silent = now - self.time
        # A carried end may be too high, and the clock's ends must never fall.
        end = self._read[0] if silent else self.end
        wait = self.clock.see(now, end, self._read[1])
        if silent and self._commit_rise:
            wait = max(wait - silent, 0.0)
        if (age := self.parts.get("age")) and age.read_level(now) >= 0 and age.time >= now:
            wait = age.level
        return PartitionReading(
            self.name, self.end, self.commit, wait, silent * (not self._doubted)
        )


class Queues:
    """Their totals count from the first reading."""

    def __init__(self, stale_after: float) -> None:
        self._stale_after = stale_after
        self._queues: dict[PartName, Queue] = {}
        self._unproven: set[str | None] = set()
        """The topics on which no commit has been seen."""
        self._aside: set[str | None] = set()
        self._has_begun = False
        self.produced = self.skipped = 0.0

    def __bool__(self) -> bool:
        return bool(self._queues)

    def wire(self, parts: Sequence[Part]) -> None:
        held: dict[PartName, dict[str, Part]] = {}
        for part in (it for it in parts if it.key.kind in (Kind.LEVEL, Kind.OFFSET)):
            held.setdefault(part.key.part, {})[part.key.measure] = part
        known, self._queues = self._queues, {}
        topics = {name[0] for name in known}
        for name in measures_by_partition(it.key for it in parts):
            queue = known.pop(name, None) or Queue(TopicPartition(name[0], name[1] or 0))
            self._queues[name], queue.parts = queue, held[name]
        self._unproven |= {name[0] for name in self._queues} - topics
        for queue in known.values():
            self._leave_out(queue)

    def read(
        self, now: float, notes: list[Diagnostic]
    ) -> tuple[float | None, tuple[PartitionReading, ...], float]:
        """The lag, the partitions that are in it, and the longest that one has been silent."""
        for queue in self._queues.values():
            queue.read(now)
            self.skipped += queue.undone
        # Partitions that go back together bear each other out, and their messages wait already.
        if len(rewound := [it for it in self._queues.values() if it.seems_rewound]) > 1:
            for queue in rewound:
                queue.believe()
        there = [(it, it.reading(now)) for it in self._queues.values() if it.time > -inf]
        if self._unproven:
            self._set_aside(there, notes)
        lag, readings, is_read = 0.0, [], False
        for queue, reading in there:
            if queue.name.topic in self._aside or reading.silent_s > self._stale_after:
                self._leave_out(queue)
                continue
            own, arrived = max(queue.end - queue.commit, 0.0), queue.end + queue.again
            self.produced += arrived - queue.counted[0] if queue.counted else own * self._has_begun
            queue.counted, lag, is_read = (arrived, own), lag + own, is_read or not reading.silent_s
            readings.append(reading)
        self._has_begun |= is_read
        silent_s = self._note(
            now, [it for it in there if it[0].name.topic not in self._aside], notes
        )
        return (lag, tuple(readings), silent_s) if is_read else (None, (), silent_s)

    def _leave_out(self, queue: Queue) -> None:
        if queue.counted:
            self.skipped += queue.counted[1]
            queue.counted = None

    def _set_aside(
        self, there: Sequence[tuple[Queue, PartitionReading]], notes: list[Diagnostic]
    ) -> None:
        self._unproven -= {it.name.topic for it, _ in there if it.commit != it.first_commit}
        self._aside &= self._unproven
        others = {it.name.topic for it, _ in there} - self._unproven
        for topic in sorted(self._unproven, key=str) if others else ():
            own = [(it, reading) for it, reading in there if it.name.topic == topic]
            behind = (it.first_end - it.first_commit - MARKERS_IN_A_PARTITION for it, _ in own)
            arrived = sum(it.end - it.first_end for it, _ in own)
            wait = max((reading.wait for _, reading in own), default=0.0)
            if is_abandoned(sum(max(it, 0.0) for it in behind), arrived, wait):
                self._aside.add(topic)
                lag = sum(it.end - it.commit for it, _ in own)
                notes.append(codes.ABANDONED_TOPIC(str(topic), lag=lag))
            else:
                self._aside.discard(topic)

    def _note(
        self, now: float, there: Sequence[tuple[Queue, PartitionReading]], notes: list[Diagnostic]
    ) -> float:
        if not (odd := [it for it in there if it[0].fell or it[0].time < now]):
            return 0.0
        if fell := [str(it.name) for it, _ in odd if it.fell]:
            notes.append(codes.JUST_FELL(f"consumed ({fell[0]})", fall=FALLS[Kind.OFFSET]))
        if doubted := [str(it.name) for it, _ in odd if it.is_doubted]:
            notes.append(codes.FALL_DOUBTED(doubted[0]))
        if not (silent := [reading for _, reading in odd if reading.silent_s]):
            return 0.0
        longest = max(silent, key=lambda it: it.silent_s)
        which = f"{longest.name}" + f" and {len(silent) - 1:,} more" * (len(silent) > 1)
        if len(silent) == len(there):
            notes.append(codes.OFFSETS_SILENT(silent_s=longest.silent_s))
        else:
            is_stale = longest.silent_s > self._stale_after
            code = codes.PART_LEFT_OUT if is_stale else codes.PART_CARRIED_ON
            notes.append(code(which, silent_s=longest.silent_s))
        return longest.silent_s
