"""The arrays that show how well a site fits its recordings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.findings import sizes_to_show
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.application.pipeline.trials import spread
from aepo.application.recordings.history import History
from aepo.domain.pipeline.site import sustainable_rate, throughput, useful_pods

_POINT_SECONDS, _MOST_POINTS = 10.0, 400


@dataclass(frozen=True, kw_only=True)
class ThroughputCurve:
    """Messages a second against the group's size, at the usual downstream time."""

    sizes: Ints
    flat_out: Floats
    """While every partition has a backlog. `low` and `high` are its band."""
    low: Floats
    high: Floats
    sustainable: Floats
    """The most with which even the busiest consumer keeps up."""
    recorded_sizes: Ints
    recorded_rates: Floats
    """Over some seconds of a backlog. Where only some partitions had one, it is below the curve."""


def throughput_curve(site: FittedSite, histories: Sequence[History]) -> ThroughputCurve:
    sizes = sizes_to_show(useful_pods(best := site.best()))
    rates = np.array(
        [[throughput(each, size, each.downstream) for size in sizes] for each in site.plausible()]
    )
    low, _, high = spread(rates, 0.02)
    timelines = [Timeline(history, best.members_per_pod) for history in histories]
    points = [point for timeline in timelines for point in _points(timeline)]
    points = points[:: 1 + len(points) // _MOST_POINTS]
    return ThroughputCurve(
        sizes=np.array(sizes),
        flat_out=rates[0],
        low=np.minimum(low, rates[0]),
        high=np.maximum(high, rates[0]),
        sustainable=np.array([sustainable_rate(best, size, best.downstream) for size in sizes]),
        recorded_sizes=np.array([size for size, _ in points], np.int64),
        recorded_rates=np.array([rate for _, rate in points]),
    )


def _points(timeline: Timeline) -> list[tuple[int, float]]:
    if not timeline.has_sizes:
        return []
    rows, consumed = timeline.rows, timeline.history.consumed
    step = max(3, round(_POINT_SECONDS / timeline.spacing))
    return [
        (
            int(timeline.row_sizes[at] - timeline.pods_down[at]),
            float((consumed[at + step] - consumed[at]) / (rows[at + step] - rows[at])),
        )
        for first, last in spans(timeline.flat_out)
        for at in range(first, last - step + 1, step)
    ]
