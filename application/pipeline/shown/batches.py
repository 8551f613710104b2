"""The batch and the fetch, from the steps of the commits."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from aepo.application.arrays import Ints
from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.settings import SETTINGS, Value
from aepo.application.pipeline.timeline import Timeline, spans

_POWERS_OF_TWO = 2 ** np.arange(4, 13)
_BATCHES = np.union1d(
    _POWERS_OF_TWO,
    [*(size * ten for size in (10, 15, 20, 25, 30, 40, 50) for ten in (1, 10, 100)), 10_000],
)
# The logarithm of how much likelier the steps must be with a batch than by chance.
_BEYOND_CHANCE = 9.0
_NEIGHBOURS = 0.15
_LONGEST_TURN_ROWS = 30
_MOST_BACKLOGS, _FEWEST_STEPS, _STEADY_SHARE = 50, 4, 0.03


def batch_settings(timelines: Sequence[Timeline]) -> dict[str, Value]:
    """In a backlog, a commit moves by whole batches, or by all that a fetch may hold."""
    steps = np.concatenate([_steps(timeline) for timeline in timelines])
    batch = _common_divisor(steps, _BATCHES)
    found: dict[str, Value] = {keys.BATCH: batch} if batch else {}
    steps = np.concatenate([steps, *map(_turns, timelines)])
    steps = steps[steps % batch != 0] if batch else steps
    # Had a fetch been smaller than a batch, no step would show the batch.
    sizes, counts = np.unique(steps[steps > (batch or 3 * _BATCHES[0])], return_counts=True)
    repeated = sizes[np.argsort(-counts)[:8]]
    if fetched := _common_divisor(steps, repeated, beyond=2 * _BEYOND_CHANCE):
        found[keys.MESSAGE_BYTES] = round(float(SETTINGS[keys.FETCH_BYTES].default) / fetched)
    return found


def commits_steadily(timelines: Sequence[Timeline]) -> bool:
    """Whether partitions went on committing in equal steps as a backlog grew, before any rescale.

    Batches and turns make steps differ by several times what chance does.
    """
    changes = []
    for it in timelines:
        if (commits := it.history.commits) is None or (waits := it.partition_waits) is None:
            continue
        for first, last in spans(it.waits > it.calm_wait)[:_MOST_BACKLOGS]:
            sizes = it.row_sizes[max(first - 1, 0) : last]
            rows = first + np.flatnonzero(np.cumsum(sizes != sizes[0])[2:] == 0) + 1
            rows = rows[(rows > 1) & (rows < last)]
            now, before = commits[rows] - commits[rows - 1], commits[rows - 1] - commits[rows - 2]
            both = np.fmax(now + before, 0.0)
            change = np.abs(now - before) / np.sqrt(1 + both + (_STEADY_SHARE * both) ** 2)
            changes += change[(waits[rows] > 2 * it.calm_wait) & (both > 0)].tolist()
    return len(changes) >= _FEWEST_STEPS and bool(np.median(changes) < 1)


def _steps(timeline: Timeline) -> Ints:
    history, waits = timeline.history, timeline.partition_waits
    if history.commits is None or waits is None:
        steps, behind = np.diff(history.consumed), timeline.backlogged
    else:
        steps, behind = np.diff(history.commits, axis=0), waits[1:] > 2 * timeline.calm_wait
    steps = steps[behind & (steps > 0)]
    return np.asarray(steps[steps % 1 == 0], np.int64)


def _turns(timeline: Timeline) -> Ints:
    """What a partition committed between two standstills, where that took several rows."""
    commits, standing = timeline.history.commits, timeline.standing
    if commits is None or standing is None:
        return np.empty(0, np.int64)
    partitions, rows = np.nonzero(standing.T)
    between = np.diff(rows)
    is_turn = (np.diff(partitions) == 0) & (between > 2) & (between <= _LONGEST_TURN_ROWS)
    turns = np.diff(commits[rows, partitions])[is_turn]
    return np.asarray(turns[(turns > 0) & (turns % 1 == 0)], np.int64)


def _common_divisor(steps: Ints, candidates: Ints, beyond: float = _BEYOND_CHANCE) -> int | None:
    """The one whose multiples are the most surprisingly common, beside the steps near them."""
    counts = Counter(steps.tolist())
    sizes, times = np.array(list(counts)), np.array(list(counts.values()))
    best, found = beyond, None
    for candidate in candidates.tolist():
        hits = expected = 0.0
        for multiple in sizes[sizes % candidate == 0].tolist() if len(sizes) else ():
            hits += counts[multiple]
        if hits < 3:
            continue
        # Steps that bunch anyway, as a steady group's do, are no sign of a batch.
        off = np.abs(sizes - np.maximum(np.rint(sizes / candidate), 1) * candidate)
        for reach in (2, max(3, round(_NEIGHBOURS * candidate))):
            expected = max(expected, (times[(off > 0) & (off <= reach)].sum() + 1) / (2 * reach))
        surprise = hits * np.log(hits / expected) - hits + expected if hits > 4 * expected else 0.0
        if surprise > best:
            best, found = surprise, candidate
    return found
