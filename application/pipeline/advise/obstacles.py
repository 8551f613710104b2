"""What holds a group back just now, that more pods would not mend."""

from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools
from aepo.application.pipeline.incidents.signs import reversals, standstill
from aepo.application.pipeline.incidents.window import Window
from aepo.application.pipeline.incidents.wording import named, names_of
from aepo.application.words import duration
from aepo.domain.pipeline.monitoring.causes import is_flapping, is_stuck
from aepo.domain.pipeline.monitoring.incidents import NEARING
from aepo.domain.pipeline.monitoring.waits import TopicPartition

_LATELY_SECONDS = 120.0
_LEAST_SUSPECT = 12.0
_NO_CURE = "More consumers wouldn't mend that."
STALLED = f"The consumers commit nothing. {_NO_CURE}"


class Obstacle(NamedTuple):
    why: str = ""
    """It is empty while a partition is only suspected."""
    standing: Bools | None = None
    """The partitions whose backlog says nothing of the size that is needed."""
    stuck: TopicPartition | None = None
    stops_all: bool = False
    """Whether more pods wouldn't even take on more traffic."""


def _pods_down(window: Window, lately: int) -> str:
    """Those still starting were never ready, and those that were scaled in aren't wanted."""
    ready, desired = window.ready, window.desired
    wanted = np.minimum(np.fmax.accumulate(ready), desired)
    fell, down = np.diff(ready, prepend=np.nan) < 0, (wanted - ready)[lately:]
    were_all_ready = ((ready == desired) & (desired == desired[-1])).any()
    is_long = were_all_ready and len(down) > 2 and (down > 0).all()
    if not (is_long or (fell[lately:] & (down > 0)).any()):
        return ""
    most = int(np.nanargmax(down))
    return f"{down[most]:.0f} of its {wanted[lately + most]:.0f} pods went down. {_NO_CURE}"


def obstacle_in(window: Window, max_wait: float) -> Obstacle | None:
    """For a group that has a backlog in the last of these rows."""
    times, last = window.times, len(window.times) - 1
    if last < 1:
        return None
    lately = min(int(np.searchsorted(times, times[-1] - _LATELY_SECONDS)), last - 1)
    if why := _pods_down(window, lately):
        return Obstacle(why)
    unasked = reversals(window.members[lately:]) - reversals(window.desired[lately:])
    if is_flapping(unasked) and window.wait[-1] > window.wait[-2]:
        return Obstacle(f"Members keep leaving and joining again. {_NO_CURE}", stops_all=True)
    has_left = window.members[-1] < np.fmax.reduce(window.members[lately:])
    stands = (window.commits[-1] == window.commits[-2]).all()
    if has_left and stands and (window.ready[lately:] == window.ready[-1]).all():
        why = f"Members have left though their pods run, and nothing is committed. {_NO_CURE}"
        return Obstacle(why, stops_all=True)
    still = standstill(window, last)
    if is_stuck(still.seconds, still.others_waited) and still.seconds > NEARING * max_wait:
        where, oldest = names_of(window, still.columns), (window.waits[-1] * still.columns).argmax()
        why = f"Nothing has been committed in {named(where)} for {duration(round(still.seconds))}"
        return Obstacle(
            f"{why}, while the rest go on. {_NO_CURE}", still.columns, window.names[oldest]
        )
    if still.seconds >= max(_LEAST_SUSPECT, 2.0 * still.others_waited):
        return Obstacle(standing=still.columns)
    return None
