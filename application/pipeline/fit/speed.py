"""What the recordings show of a member's speed when there was no backlog to search on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.pipeline.fitted_site import LOWER_BOUND
from aepo.application.pipeline.timeline import Timeline
from aepo.domain.pipeline.site import Site, sustainable_rate

_WINDOW_SECONDS = 45.0
_UNSEEN_HEADROOM = 8.0


class SpeedEvidence(NamedTuple):
    """Messages a second for one member, while `members` of them work."""

    value: float
    low: float
    high: float
    members: float
    source: str


def speed_without_backlog(timelines: Sequence[Timeline], layout: Site) -> SpeedEvidence:
    """Only the shares, topics, assignor and members a pod of `layout` count."""
    speed, members = max(least_speed(timeline, layout) for timeline in timelines)
    return SpeedEvidence(speed, speed, speed * _UNSEEN_HEADROOM, members, LOWER_BOUND)


def least_speed(timeline: Timeline, layout: Site) -> tuple[float, float]:
    """The most that the busiest member must have handled in a second, and among how many."""
    history, rows, sizes = timeline.history, timeline.rows, timeline.row_sizes
    seconds = max(_WINDOW_SECONDS, 4 * timeline.commit_interval)
    width = min(max(1, round(seconds / timeline.spacing)), len(rows) - 1)
    lengths = rows[width:] - rows[:-width]
    most = np.lib.stride_tricks.sliding_window_view(sizes, width + 1).max(axis=1).clip(1)

    def rates(counts: np.typing.NDArray[np.float64]) -> np.typing.NDArray[np.float64]:
        return np.asarray((counts[width:] - counts[:-width]).T / lengths)

    # A commit that falls just inside the window overstates the work, which the traffic doesn't.
    handled = np.minimum(rates(history.consumed), rates(history.produced))
    one_a_second = layout._replace(concurrency=1.0, own=1.0, crowding=0.0, coherence=0.0, poll=0.0)
    found, at = np.unique(most, return_inverse=True)
    needed = handled / np.array([sustainable_rate(one_a_second, int(it), 0.0) for it in found])[at]
    if history.ends is not None and history.commits is not None:
        by_partition = np.minimum(rates(history.ends), rates(history.commits))
        needed = np.fmax(needed, np.fmax.reduce(by_partition, axis=0))
    row = int(needed.argmax())
    return float(needed[row]), float(min(most[row] * layout.members_per_pod, len(layout.shares)))
