"""What the recordings show of a member's speed when there was no backlog to search on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fitted_site import LOWER_BOUND
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.domain.pipeline.site import Site, sustainable_rate

_WINDOW_SECONDS = 45.0
_UNSEEN_HEADROOM = 8.0
_BLOCK_SECONDS, _LEAST_MESSAGES = 120.0, 200.0
_BUSIEST_SHARE = 1 / 3
_TIMER_ERROR = 0.03
# With small batches, each poll's own cost has been seen to double the time that isn't idle.
_POLLS_COST = 2.2
# A member that uses less of a core than this mostly waits on something else.
_LEAST_CORES, _MOST_CORES = 0.2, 1.0
_CLEARLY_MORE = 1.2


class SpeedEvidence(NamedTuple):
    """Messages a second for one member, while `members` of them work."""

    value: float
    low: float
    high: float
    members: float
    source: str


def speed_without_backlog(timelines: Sequence[Timeline], layout: Site) -> SpeedEvidence:
    """Only the shares, topics, assignor and members a pod of `layout` count."""
    bound, members = max(least_speed(timeline, layout) for timeline in timelines)
    # Members that seem slower than they have been seen to be work on several messages at once.
    if (busy := _from_busy(timelines)) and busy.high * _CLEARLY_MORE > bound:
        return busy
    caught_up = max(filter(None, map(_from_catching_up, timelines)), default=None)
    for found in (caught_up, _from_cpu(timelines, bound)):
        if found and found.value > _CLEARLY_MORE * bound:
            return found._replace(low=max(found.low, bound))
    return SpeedEvidence(bound, bound, bound * _UNSEEN_HEADROOM, members, LOWER_BOUND)


def _blocks(timeline: Timeline, working: Floats) -> Floats:
    """Rows of seconds, offsets and members' seconds of work. `working` is for each row."""
    history, seconds = timeline.history, np.diff(timeline.rows)
    # Commits come in steps, so while the group keeps up, the traffic tells better what it handled.
    calm = np.maximum(timeline.waits[1:], timeline.waits[:-1]) <= timeline.calm_wait
    table = np.column_stack([seconds, np.diff(history.produced), working[1:] * seconds])
    sound = calm & timeline.size_held & np.isfinite(working[1:])
    sound[timeline.gaps] = False
    table, size = table[sound], max(1, round(_BLOCK_SECONDS / timeline.spacing))
    return np.add.reduceat(table, np.arange(0, len(table), size)) if len(table) else table


def _per_second_of_work(blocks: Floats, source: str) -> SpeedEvidence | None:
    """From the busiest times, which have the fullest batches and the most contention."""
    if not len(blocks):
        return None
    # By its neighbours, since the blocks whose own timers read high by chance would seem slow.
    working = np.pad(blocks[:, 2] / blocks[:, 0], 1, "reflect")
    blocks = blocks[np.argsort(-working[2:] - working[:-2], kind="stable")]
    blocks = blocks[: max(5, round(_BUSIEST_SHARE * len(blocks)))]
    seconds, messages, work = blocks.sum(axis=0)
    if messages < _LEAST_MESSAGES or work <= 0:
        return None
    speed = float(messages / work)
    scatter = np.sqrt(np.sum((blocks[:, 1] - speed * blocks[:, 2]) ** 2)) / messages
    error = float(np.exp(np.hypot(_TIMER_ERROR, 2 * scatter)))
    return SpeedEvidence(speed, speed / error, speed * error, max(float(work / seconds), 1), source)


def _from_busy(timelines: Sequence[Timeline]) -> SpeedEvidence | None:
    timed = [(it, it.history.busy) for it in timelines if it.history.busy is not None]
    blocks = [_blocks(it, busy * it.history.consumers) for it, busy in timed]
    if not timed or (found := _per_second_of_work(np.vstack(blocks), "busy")) is None:
        return None
    has_polls = any(it.history.busy_is_upper_bound for it, _ in timed)
    return found._replace(high=found.value * _POLLS_COST) if has_polls else found


def _from_cpu(timelines: Sequence[Timeline], bound: float) -> SpeedEvidence | None:
    """As if a member were one thread that never waits. So only its traffic bounds it below."""
    metered = [(it, it.history.cpu) for it in timelines if it.history.cpu is not None]
    blocks = [_blocks(it, cpu) for it, cpu in metered]
    if not metered or (found := _per_second_of_work(np.vstack(blocks), "cpu")) is None:
        return None
    if not _LEAST_CORES <= bound / found.value <= _MOST_CORES:
        return None
    return found._replace(low=bound, high=found.value * _CLEARLY_MORE)


def _from_catching_up(timeline: Timeline) -> SpeedEvidence | None:
    """After a deploy or a pause, a backlog too short to search on still shows their speed."""
    history, rows = timeline.history, timeline.rows
    draining = timeline.backlogged & (np.diff(history.lag) < 0) & (timeline.row_sizes[1:] > 0)
    found = []
    for first, last in spans(draining):
        members = float(np.nanmax(history.consumers[first : last + 1], initial=1))
        members = min(members, history.partitions or members)
        each, seconds = (
            (history.consumed[last] - history.consumed[first]) / members,
            rows[last] - rows[first],
        )
        # Some of that work may have been done before the first row, and not yet committed.
        low = each / (seconds + min(timeline.spacing, timeline.calm_wait))
        speed = float(each / seconds)
        found.append(SpeedEvidence(speed, float(low), 1.5 * speed, members, "catch-up"))
    return max(found, key=lambda it: it.low, default=None)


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
