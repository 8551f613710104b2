"""Messages that retention deleted before they were handled, which look like a faster group."""

import numpy as np

from aepo.application.arrays import Bools, Floats

_SHORTEST_RETENTION = 300.0
_BACKLOG_SECONDS = 30.0
_LEAST_ROWS = 5
_FASTER, _LEAP = 1.5, 5.0


def _leaps(speeds: Floats, deep: Bools) -> Floats:
    """A segment goes at once, and the group works on in the backlog as it did before."""
    usual = np.full(len(speeds), np.nan)
    for row in np.flatnonzero(deep[1:-1] & deep[2:] & (speeds[1:-1] > _LEAP * speeds[:-2])) + 1:
        around = np.append(speeds[max(row - 3, 0) : row], speeds[row + 1 : row + 4])
        if around.min() > 0 and speeds[row] > _LEAP * around.max():
            usual[row] = np.median(around)
    return usual


def _plateau(times: Floats, speeds: Floats, waits: Floats) -> tuple[slice, float]:
    """The wait stops at the retention, and from then on the commits keep pace with the traffic."""
    peak = int(waits.argmax())
    below = np.flatnonzero(waits < 0.99 * waits[peak] - 2.0)
    first = below[below < peak].max(initial=0)
    last = below[below > peak].min(initial=len(waits)) - 1
    began = np.flatnonzero(waits[:first] < _BACKLOG_SECONDS).max(initial=0) + 1
    is_long = times[last] - times[first] >= _SHORTEST_RETENTION
    if is_long and min(first - began, last - first) >= _LEAST_ROWS:
        before = float(np.median(speeds[began:first]))
        if 0 < _FASTER * before < np.median(speeds[first:last]):
            return slice(first, last + 1), before
    return slice(0), np.nan


def expired(times: Floats, consumed: Floats, consumers: Floats, waits: Floats) -> Floats:
    """Since the first row. `waits` are the whole group's, so that it is working flat out."""
    if waits.max() < _SHORTEST_RETENTION:
        return np.zeros(len(times))
    work = np.diff(times) * np.fmax(np.fmax(consumers[1:], consumers[:-1]), 1.0)
    speeds = np.diff(consumed) / work
    usual = _leaps(speeds, waits[:-1] >= _SHORTEST_RETENTION)
    if np.isfinite(consumers).any():  # Or more consumers may be what holds the wait.
        rows, speed = _plateau(times, speeds, waits)
        usual[rows] = speed
    return np.append(0.0, (np.fmax(speeds - usual, 0.0) * work).cumsum())
