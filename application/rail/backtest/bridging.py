"""Finds a recording's gaps, and carries the lag over the short ones in a straight line."""

from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.recordings.readings.recording import Recording

MOST_READINGS_BRIDGED = 5


class Timeline(NamedTuple):
    """A recording's readings, with a row added for each one that a short gap lacks."""

    readings: Ints
    """By row: which reading it is, or follows if it was added."""
    added: Bools
    times: Floats
    gaps: Bools
    """By row: whether a gap that is too long to bridge follows it."""
    usual_spacing: float | None


def timeline_of(recording: Recording) -> Timeline:
    """Even one missed scrape is a gap, but readings that come irregularly get more slack."""
    times = recording.times
    spacings, rows = np.diff(times, append=np.nan), np.arange(len(times))
    if recording.episode_starts or not len(positive := spacings[spacings > 0]):
        never = np.zeros(len(times), np.bool_)
        return Timeline(rows, never, times, never, None)
    usual, long = np.quantile(positive, [0.5, 0.9], method="lower")
    gaps = spacings > 1.5 * usual + 4 * (long - usual)
    missed = np.where(gaps, np.rint(spacings / usual) - 1, 0)
    too_long = missed > MOST_READINGS_BRIDGED
    readings = np.repeat(rows, 1 + np.where(too_long, 0, missed).astype(np.int64))
    added = np.diff(readings, prepend=-1) == 0
    all_times = np.interp(np.arange(len(readings)), np.flatnonzero(~added), times)
    return Timeline(readings, added, all_times, too_long[readings], float(usual))


def bridged(values: Floats, measured: Bools, breaks: Bools) -> Floats:
    """Rows between two measured ones lie on the line between them.

    Held flat, they would end in a jump that no policy could meet. `breaks` marks the rows from
    which nothing may be carried to the next.
    """
    known, holes = np.flatnonzero(measured), np.flatnonzero(~measured)
    after = np.searchsorted(known, holes)
    inside = (after > 0) & (after < len(known))
    holes, after = holes[inside], after[inside]
    breaks_before: Ints = np.cumsum(breaks) - breaks
    holes = holes[breaks_before[known[after]] == breaks_before[known[after - 1]]]
    filled = values.copy()
    if len(holes):
        filled[holes] = np.interp(holes, known, values[known])
    return filled
