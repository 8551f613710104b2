"""What was read of a pipeline, as its owner's own graphs show it: levels, and messages a second."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.history import History
from aepo.application.recordings.time_series import COUNTS, OF_PODS, TimeSeries
from aepo.application.recordings.totals import Totals, common_clock


class Preview(NamedTuple):
    times: Floats
    measures: dict[str, Floats]


def _a_second(times: Floats, count: Floats) -> Floats:
    return np.append(np.nan, np.diff(count) / np.diff(times))


def history_preview(history: History) -> Preview:
    counts = {name: getattr(history, name) for name in COUNTS if getattr(history, name).any()}
    rates = {name: _a_second(history.times, count) for name, count in counts.items()}
    levels = {name: getattr(history, name) for name in ("lag", "consumers", "downstream", "wait")}
    return Preview(history.times, levels | rates)


def time_series_preview(time_series: Sequence[TimeSeries], origin: Origin) -> Preview | None:
    """For time series that are too few to make a history. None if they hold no value."""
    by_measure: dict[str, list[TimeSeries]] = {}
    for each in (it for it in time_series if len(it.times) and it.measure not in OF_PODS):
        by_measure.setdefault(each.measure, []).append(each)
    if not by_measure:
        return None
    times = common_clock(by_measure.get("lag") or next(iter(by_measure.values())))
    totals = Totals(times, origin.stale_after, origin.when)

    def total(measure: str, own: Sequence[TimeSeries]) -> Floats:
        if measure in COUNTS:
            return _a_second(times, totals.count(own))
        return {"lag": totals.level, "downstream": totals.mean}.get(measure, totals.highest)(own)

    return Preview(times, {measure: total(measure, own) for measure, own in by_measure.items()})
