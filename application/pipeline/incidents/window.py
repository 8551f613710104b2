"""The readings around an incident, from a stream or from a recording."""

from array import array
from copy import copy
from math import ceil, inf, nan
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.history import History
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.recordings.waits import waits_of
from aepo.domain.pipeline.monitoring.waits import TopicPartition

ROWS_BEFORE, ROWS_AFTER = 80, 40
"""Around the row on which an incident opens."""
_OF_THE_GROUP = 7


class Window(NamedTuple):
    """NaN is what wasn't read. With only totals there are no `names`, and one column."""

    times: Floats
    wait: Floats
    members: Floats
    ready: Floats
    desired: Floats
    downstream: Floats
    busy: Floats
    ends: Floats
    commits: Floats
    waits: Floats
    names: tuple[TopicPartition, ...]


def _apart(max_wait: float) -> float:
    """A longer limit takes longer to reach, so the rows must reach further back."""
    return 0.95 * min(max(max_wait / 10.0, 10.0), 60.0)


class RecentRows:
    """A stream's last rows. It begins again when the partitions change."""

    def __init__(self, max_wait: float) -> None:
        self._apart, self._last = _apart(max_wait), -inf
        self._values = array("d")
        self._names: tuple[TopicPartition, ...] = ()
        self._width = 1

    def __len__(self) -> int:
        return len(self._values) // self._width

    def copy(self) -> "RecentRows":
        other = copy(self)
        other._values = self._values[:]
        return other

    def add(self, it: Snapshot, lag: float, produced: float, kept: int = ROWS_BEFORE + 1) -> bool:
        """Whether the row was late enough to be kept."""
        if it.time - self._last < self._apart:
            return False
        self._last = it.time
        members = it.consumers if it.members is None else it.members
        read = (it.time, it.wait, members, it.replicas, it.desired_replicas, it.downstream, it.busy)
        row = [nan if value is None else value for value in read]
        names: tuple[TopicPartition, ...] = ()
        if it.by_partition:
            names, ends, commits, waits = tuple(zip(*it.by_partition, strict=True))[:4]
            row += ends + commits + waits
        else:
            row += (produced, produced - lag, row[1])
        if names != self._names or len(row) != self._width:
            self._values, self._names, self._width = array("d"), names, len(row)
        self._values.fromlist(row)
        del self._values[: -kept * self._width]
        return True

    def window(self) -> Window:
        columns = np.array(self._values).reshape(-1, self._width).T
        time, wait, members, ready, desired, call, busy = columns[:_OF_THE_GROUP]
        ends, commits, waits = columns[_OF_THE_GROUP:].reshape(3, -1, len(time))
        of_the_group = time, wait, members, ready, desired, call, busy
        return Window(*of_the_group, ends.T, commits.T, waits.T, self._names)


def window_of(history: History, opened: int, last: int, spacing: float, limit: float) -> Window:
    """For an incident that is open from the first of these rows to the other."""
    step = ceil(_apart(limit) / spacing)
    first = opened - min(ROWS_BEFORE, opened // step) * step
    rows = slice(first, min(last, opened + ROWS_AFTER * step) + 1, step)
    times, wait = history.times[rows], history.waits[rows]

    def column(values: Floats | None) -> Floats:
        return np.full(len(times), nan) if values is None else values[rows]

    names, ends, commits = history.topic_partitions, history.ends, history.commits
    if ends is None or commits is None:
        ends = history.produced[rows, None]
        commits, waits = ends - history.lag[rows, None], wait[:, None]
    else:
        there = np.isfinite(ends[rows]).all(axis=0)
        ends, commits = ends[rows][:, there], commits[rows][:, there]
        names = tuple(names[at] for at in np.flatnonzero(there))
        waits = waits_of(times, ends, commits)
    return Window(
        times,
        wait,
        column(history.consumers if history.members is None else history.members),
        column(history.replicas),
        column(history.desired_replicas),
        column(history.downstream),
        column(history.busy),
        ends,
        commits,
        waits,
        names,
    )
