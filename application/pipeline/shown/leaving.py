"""Whether a recording shows pods that leave their group in silence, and for how long."""

from collections.abc import Sequence

import numpy as np

from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.pods import has_replicas
from aepo.application.pipeline.settings import Value
from aepo.application.pipeline.timeline import Timeline, spans

_SHORTEST_SESSION, _USUAL_SESSION = 20.0, 45.0


def leaving_settings(timelines: Sequence[Timeline]) -> dict[str, Value]:
    """A pod left in silence if its partitions then stood for long, while the others went on."""
    stands = [stand for timeline in timelines for stand in _stands_at_falls(timeline)]
    if not stands:
        return {}
    stand, spacing = float(np.median(stands)), timelines[0].spacing
    if stand < _SHORTEST_SESSION:
        return {keys.STATIC: False}
    # The last row of a stand comes up to a scrape before its end.
    usual = -spacing - 1 <= stand - _USUAL_SESSION <= 10
    session = _USUAL_SESSION if usual else round(stand - 5)
    return {keys.STATIC: True, keys.SESSION: int(1000 * session)}


def _stands_at_falls(timeline: Timeline) -> list[float]:
    """For each scale-in, the longest that a partition that had been calm stood by itself."""
    standing, waits, rows = timeline.standing, timeline.partition_waits, timeline.rows
    if standing is None or waits is None:
        return []
    sizes, stands = timeline.row_sizes, []
    for fall in np.flatnonzero((np.diff(sizes) < 0) & (sizes[1:] > 0))[:50].tolist():
        near = slice(max(fall - 300 // round(timeline.spacing + 0.5), 0), None)
        stood = standing[near][: 600 // round(timeline.spacing + 0.5) + 2]
        # Pods fall when the stand begins, and members when it ends.
        at = fall + (1 if has_replicas(timeline.history) else -1) - near.start
        longest, calm = 0.0, timeline.waits[fall] <= 2 * timeline.calm_wait
        for partition in np.flatnonzero(stood[at]) if 0 <= at < len(stood) else ():
            first, last = next(it for it in spans(stood[:, partition]) if it[0] <= at < it[1])
            alone = (~stood[first:last]).any(axis=1).mean() > 0.5
            first, last = first + near.start, last + near.start
            if alone and timeline.waits[max(first - 1, 0)] <= 2 * timeline.calm_wait:
                longest, calm = (
                    max(
                        longest,
                        min(waits[last, partition], rows[last] - rows[first] + timeline.spacing),
                    ),
                    True,
                )
        if calm:
            stands.append(longest if longest > 2 * timeline.commit_interval else 0.0)
    return stands
