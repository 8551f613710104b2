"""The crashes, deploys, stuck partitions and rewinds of a recording. Every runbook meets them."""

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.domain.pipeline.group.membership import Event

_SHORTEST_STUCK_SECONDS = 30.0
# A shorter stand at a change of size is that change's own doing.
_LONGEST_REBALANCE_SECONDS = 120.0


def mishaps(timeline: Timeline, batch_seconds: float) -> Floats:
    """As `Load.events`. `batch_seconds` is how long a member may rightly go without a commit."""
    found = [*_pods_lost(timeline), *_stuck(timeline, batch_seconds), *_rewinds(timeline)]
    events = np.array(found).reshape(-1, 3)
    return events[events[:, 0].argsort(kind="stable")]


def _rewinds(timeline: Timeline) -> list[tuple[float, int, int]]:
    """The messages that came back are in the traffic. Only their age is not."""
    if (commits := timeline.history.commits) is None:
        return []
    rows, waits = timeline.rows, timeline.waits
    jumps = np.flatnonzero(np.diff(waits) > np.diff(rows) + timeline.spacing)
    return [
        (round(rows[row + 1]), int(Event.REWIND), round(waits[row + 1]))
        for row in jumps.tolist()
        if (commits[row + 1] < commits[row]).any()
    ]


def _pods_lost(timeline: Timeline) -> list[tuple[float, int, int]]:
    """Pods crashed if their members stayed in the group, or their partitions stood."""
    if not timeline.has_sizes:
        return []
    down, rows, members = timeline.pods_down, timeline.rows, timeline.history.members
    events = []
    for row in np.flatnonzero(np.diff(down)) + 1:
        soon = slice(row, row + 1 + round(10 / timeline.spacing))
        if down[row] < down[row - 1]:
            crashed = False
        elif members is not None and np.isfinite(members[soon]).all():
            living = (timeline.row_sizes - down)[soon] * timeline.members_per_pod
            crashed = bool((members[soon] > living).mean() > 0.5 or members[row] > living[0])
        else:
            crashed = timeline.standing is None or bool(timeline.standing[soon].all(axis=0).any())
        event = Event.CRASH if crashed else Event.RESTART
        events.append((round((rows[row - 1] + rows[row]) / 2), int(event), int(down[row])))
    return events


def _lately(holds: Bools, pairs: int) -> Bools:
    """Whether it holds within so many places, on either side."""
    return np.convolve(holds, np.ones(2 * pairs + 1))[pairs : pairs + len(holds)] > 0


def _stuck(timeline: Timeline, batch_seconds: float) -> list[tuple[float, int, int]]:
    """A commit also stands while its member takes other partitions' turns.

    So a partition is stuck only while it stands and no backlog is being worked on.
    """
    shortest = max(_SHORTEST_STUCK_SECONDS, 2 * timeline.commit_interval, 1.5 * batch_seconds)
    standing, waits, rows = timeline.standing, timeline.partition_waits, timeline.rows
    if standing is None or waits is None or not timeline.has_sizes or waits.max() <= shortest:
        return []
    reach = int(batch_seconds / timeline.spacing)
    idle = ~_lately(timeline.served_wait > max(timeline.calm_wait, shortest / 2), reach)
    idle &= (timeline.row_sizes[1:] > 0) & (timeline.row_sizes[:-1] > 0)
    idle[timeline.gaps] = False
    resizes = np.cumsum(np.diff(timeline.row_sizes - timeline.pods_down, prepend=0) != 0)
    events = []
    for partition in np.flatnonzero(waits.max(axis=0) > shortest).tolist():
        stands = standing[:, partition]
        for first, last in spans(stands & idle):
            if rows[last] - rows[first] < shortest:
                continue
            while first and stands[first - 1] and timeline.row_sizes[first - 1]:
                first -= 1
            resized = resizes[max(first - 2, 0)] != resizes[min(last + 2, len(rows) - 1)]
            if resized and rows[last] - rows[first] < _LONGEST_REBALANCE_SECONDS:
                continue
            began = max(rows[last] - waits[last, partition], rows[first] - timeline.spacing / 2)
            ended = rows[last] + (timeline.spacing / 2 if last < len(stands) else 1.0)
            events += [(round(max(began, 0)), Event.STICK, partition)]
            events += [(round(ended), Event.FREE, partition)]
    return events  # type: ignore[return-value]
