"""Values that an exporter got wrong, which the rows around them show."""

from dataclasses import replace

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.recordings.time_series import NO_COMMIT, TimeSeries
from aepo.domain.pipeline.monitoring.readings import Repeats, outruns_traffic

_OFTEN, _FIRST_ROWS = 0.1, 16


def dips(counts: Floats) -> Bools:
    """A fall that the next row undoes, or zeros between two counts that rise."""
    wrong = np.zeros(len(counts), np.bool_)
    wrong[1:-1] = (counts[1:-1] < counts[:-2]) & (counts[2:] >= counts[:-2])
    if not counts.all() and len(rows := np.flatnonzero(counts)):
        for at in np.flatnonzero((np.diff(rows) > 2) & (np.diff(counts[rows]) >= 0)):
            wrong[rows[at] + 1 : rows[at + 1]] = True
    return wrong


def spikes(produced: Floats, lag: Floats) -> Bools:
    """A lag that no traffic can have made, and that is gone in the next row."""
    wrong = np.zeros(len(lag), np.bool_)
    height, arrived = lag[1:-1] - np.maximum(lag[:-2], lag[2:]), produced[2:] - produced[:-2]
    wrong[1:-1] = outruns_traffic(height, np.abs(arrived))  # type: ignore[arg-type]
    return wrong


def repeats(times: Floats, produced: Floats, lag: Floats) -> Bools:
    same = (np.diff(produced, prepend=np.nan) == 0) & (np.diff(lag, prepend=np.nan) == 0)
    if not same.any():
        return np.asarray(same)
    found = np.array([*map(Repeats().is_repeat, times.tolist(), produced.tolist(), lag.tolist())])
    # The first few came before the pattern showed.
    first = found.argmax() if found.mean() > _OFTEN else 0
    found[: min(first, _FIRST_ROWS)] = same[: min(first, _FIRST_ROWS)]
    return found


def with_known_lags(time_series: list[TimeSeries]) -> list[TimeSeries]:
    """A lag of -1 is unknown without a commit. Beside one, its end was only read a moment early."""
    commits = {it.part: it.times for it in time_series if it.measure == "consumed"}

    def known(lag: TimeSeries) -> TimeSeries:
        kept = (lag.values != NO_COMMIT) | np.isin(lag.times, commits.get(lag.part, ()))
        return replace(lag, times=lag.times[kept], values=lag.values[kept].clip(min=0))

    return [
        known(it) if it.measure == "lag" and (it.values < 0).any() else it for it in time_series
    ]
