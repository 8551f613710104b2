"""The wait: a message waits from being produced until its partition's commit passes it."""

from array import array
from bisect import bisect_right
from collections import deque
from typing import NamedTuple

MARKERS_IN_A_PARTITION = 1
"""A transaction ends with a marker, which takes an offset that no commit may ever pass."""
MARKERS_IN_A_GROUP = 256
"""Where neither the partitions nor their number are known."""
FIRST_RATE_SECONDS = 60.0
"""What came before the first reading is dated by the traffic of this long after it."""
LONGEST_COMMIT_INTERVAL = 300.0
_RECENT_MARKS = 64
_GAP_IN_AN_AGE = 0.1
_COMMITS_KEPT = 16


class TopicPartition(NamedTuple):
    topic: str | None
    partition: int

    def __str__(self) -> str:
        return f"partition {self.partition}" + (f" of {self.topic}" if self.topic else "")


def is_breach(wait: float, limit: float, resolution: float) -> bool:
    """A wait shorter than a scrape or a commit interval, the `resolution`, can't be seen."""
    return wait > max(limit, resolution)


class WaitClock:
    """The age of one queue's oldest waiting message: when did the end stand where the commit is?"""

    __slots__ = (
        "_commit",
        "_ends",
        "_first_rate",
        "_left",
        "_room",
        "_times",
        "markers",
        "most_markers",
    )

    def __init__(self, most_markers: float = MARKERS_IN_A_PARTITION) -> None:
        self.most_markers = most_markers
        self.markers = 0.0
        """How much of the lag is transactions' markers, for which nobody waits."""
        self._times, self._ends = array("d"), array("d")
        self._room = 2 * _RECENT_MARKS
        self._commit = self._left = self._first_rate = 0.0

    def see(self, time: float, end: float, commit: float) -> float:
        """`end` never falls, and `commit` may."""
        times, ends, lag = self._times, self._ends, end - commit
        if not times or commit != self._commit:
            self._commit, self._left, self.markers = commit, lag, 0.0
        if times:
            # Markers are a small lag that a commit left, and to which nothing is added.
            if end == ends[-1] and 0 < lag == self._left <= self.most_markers:
                self.markers = lag
            if times[-1] - times[0] < FIRST_RATE_SECONDS:
                self._first_rate = (end - ends[0]) / (time - times[0])
            if len(ends) > 1 and end == ends[-2]:
                del times[-1], ends[-1]
        times.append(time)
        ends.append(end)
        oldest = commit + self.markers
        after = bisect_right(ends, oldest)
        if after == len(ends):
            came = time
        elif after:
            part = (oldest - ends[after - 1]) / (ends[after] - ends[after - 1])
            came = times[after - 1] + part * (times[after] - times[after - 1])
        else:
            came = times[0] - ((ends[0] - oldest) / self._first_rate if self._first_rate else 0.0)
        if len(ends) > self._room:
            self._thin(after)
        return time - came

    def _thin(self, after: int) -> None:
        """Older marks grow sparser, and none is too old to keep, since a commit may be rewound."""
        times, old, kept = self._times, len(self._times) - _RECENT_MARKS, [0]
        for at in range(1, old):
            gap, age = times[at + 1] - times[kept[-1]], times[-1] - times[at + 1]
            if gap > _GAP_IN_AN_AGE * age or at in (after - 1, after):
                kept.append(at)
        for marks in (times, self._ends):
            marks[:old] = array("d", [marks[it] for it in kept])
        self._room = len(times) + _RECENT_MARKS


def usual_commit_interval(stands: list[float]) -> float | None:
    """From how long the commits stood while messages waited. Stalls are the longer ones."""
    if len(stands) < 2:
        return None
    return min(sorted(stands)[(len(stands) - 1) // 4], LONGEST_COMMIT_INTERVAL)


class CommitInterval:
    """How often a group is seen to commit, which is never more often than it is read."""

    def __init__(self) -> None:
        self.seconds: float | None = None
        self._stands: deque[float] = deque(maxlen=_COMMITS_KEPT)
        self._waiting_since: float | None = None

    def see(self, time: float, *, committed: bool, waiting: bool) -> None:
        if committed and self._waiting_since is not None:
            self._stands.append(time - self._waiting_since)
            self.seconds = usual_commit_interval(list(self._stands))
        if committed or self._waiting_since is None:
            self._waiting_since = time if waiting else None
