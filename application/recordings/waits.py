"""The rules of `domain.pipeline.monitoring.waits`, for all the rows of a recording at once."""

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.domain.pipeline.monitoring.waits import (
    FIRST_RATE_SECONDS,
    MARKERS_IN_A_GROUP,
    MARKERS_IN_A_PARTITION,
    usual_commit_interval,
)


def last_row_where(holds: Bools) -> np.typing.NDArray[np.int64]:
    """For each row, the last one up to it of which this holds, or else the first."""
    return np.maximum.accumulate(np.where(holds, np.arange(len(holds)), 0))


def _markers(ends: Floats, commits: Floats, most: float) -> Floats:
    lag = ends - commits
    committed = last_row_where(np.diff(commits, prepend=np.nan) != 0)
    left = lag[committed]
    shown = (np.diff(ends, prepend=np.nan) == 0) & (lag == left) & (lag > 0) & (lag <= most)
    last_shown = last_row_where(shown)
    return np.where(shown[last_shown] & (last_shown >= committed), left, 0.0)


def _waits(times: Floats, ends: Floats, commits: Floats, most_markers: float) -> Floats:
    if len(times) < 2:
        return np.zeros(len(times))
    oldest = commits + _markers(ends, commits, most_markers)
    found = np.searchsorted(ends, oldest, "right")
    after = found.clip(1, len(ends) - 1)
    rise = ends[after] - ends[after - 1]
    part = (oldest - ends[after - 1]) / np.where(rise > 0, rise, np.inf)
    came = times[after - 1] + part * (times[after] - times[after - 1])
    if len(early := np.flatnonzero(found == 0)):
        settled = min(np.searchsorted(times, times[0] + FIRST_RATE_SECONDS), len(times) - 1)
        rate = (ends[settled] - ends[0]) / (times[settled] - times[0])
        came[early] = times[0] - ((ends[0] - oldest[early]) / rate if rate else 0.0)
        if found[1]:  # What was gone by the second row may have been a burst of a moment.
            came[0] = max(came[0], 2 * times[0] - times[1])
    return np.where(oldest < ends, times - came, 0.0)


def waits_of(times: Floats, ends: Floats, commits: Floats) -> Floats:
    """A column for each partition. Nothing waits where a partition isn't there."""
    waits = np.zeros(ends.shape, order="F")
    for column in range(ends.shape[1]):
        there = np.isfinite(ends[:, column])
        own = times[there], ends[there, column], commits[there, column]
        waits[there, column] = _waits(*own, MARKERS_IN_A_PARTITION)
    return waits


def waits_of_totals(times: Floats, produced: Floats, lag: Floats, partitions: int | None) -> Floats:
    return _waits(times, produced, produced - lag, partitions or MARKERS_IN_A_GROUP)


def commit_interval_of(times: Floats, consumed: Floats, waits: Floats) -> float | None:
    commits = np.flatnonzero(np.diff(consumed) > 0) + 1
    waiting = np.append(np.flatnonzero(waits > 0), len(times))
    since = waiting[np.searchsorted(waiting, np.append(0, commits)[:-1])]
    stood = since < commits
    return usual_commit_interval((times[commits[stood]] - times[since[stood]]).tolist())
