"""How many pods a recording shows in each row, and how many of them were down."""

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.recordings.history import History


def _known(values: Floats | None) -> bool:
    return values is not None and bool(np.isfinite(values).any())


def _nearest(times: Floats, values: Floats) -> Ints:
    known = np.isfinite(values)
    between = (times[known][1:] + times[known][:-1]) / 2
    return np.rint(values[known][np.searchsorted(between, times)]).astype(np.int64)


def members_per_pod(history: History) -> int | None:
    if history.members is None or history.replicas is None:
        return None
    both = (history.members > 0) & (history.replicas > 0)
    return (
        max(1, round(np.median(history.members[both] / history.replicas[both])))
        if both.any()
        else None
    )


def has_replicas(history: History) -> bool:
    return _known(history.replicas)


def pods_in(history: History, members_per_pod: int) -> tuple[Ints, Ints]:
    """Those that had started, and those of them that were no longer ready though still wanted."""
    if history.replicas is None or not _known(history.replicas):
        started = -(-_nearest(history.times, history.consumers) // members_per_pod)
        return started, np.zeros_like(started)
    ready = _nearest(history.times, history.replicas)
    if history.desired_replicas is None or not _known(history.desired_replicas):
        return ready, np.zeros_like(ready)
    wanted = _nearest(history.times, history.desired_replicas)
    changes = np.flatnonzero(np.diff(ready, prepend=-1) | np.diff(wanted, prepend=-1))
    levels = [0]
    for row in changes:
        levels.append(max(ready[row], min(wanted[row], levels[-1])))
    started = np.repeat(levels[1:], np.diff(changes, append=len(ready)))
    return started, started - ready
