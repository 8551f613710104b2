"""The settings that a recording shows outright, before any search."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from aepo.application.arrays import Ints
from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.pods import members_per_pod
from aepo.application.pipeline.settings import SETTINGS, Value
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.codes import PODS_FOR_MEMBERS
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError

_POWERS_OF_TWO = 2 ** np.arange(4, 13)
_BATCHES = np.union1d(
    _POWERS_OF_TWO,
    [*(size * ten for size in (10, 15, 20, 25, 30, 40, 50) for ten in (1, 10, 100)), 10_000],
)
# The logarithm of how much likelier the steps must be with a batch than by chance.
_BEYOND_CHANCE = 9.0
_NEIGHBOURS = 0.15


def stated_settings(histories: Sequence[History]) -> dict[str, Value]:
    """What the exporter or the brokers said."""
    said: dict[str, str | int] = {}
    for history in histories:
        if history.protocol:
            said["group.protocol"] = history.protocol
        elif history.members is None and any(
            it.kind is PODS_FOR_MEMBERS for it in history.diagnostics
        ):
            # Exporters ask for the members in a way that only a classic group answers.
            said["group.protocol"] = "consumer"
        if history.assignor:
            said[keys.ASSIGNOR] = history.assignor
        if members := members_per_pod(history):
            said[keys.MEMBERS_PER_POD] = members
    try:
        return keys.read_settings(said)
    except InvalidInputError:  # An assignor of the group's own making.
        return keys.read_settings(said | {keys.ASSIGNOR: "even"})


def batch_settings(timelines: Sequence[Timeline]) -> dict[str, Value]:
    """In a backlog, a commit moves by whole batches, or by all that a fetch may hold."""
    steps = np.concatenate([_steps(timeline) for timeline in timelines])
    found: dict[str, Value] = {}
    if batch := _common_divisor(steps, _BATCHES):
        found[keys.BATCH], steps = batch, steps[steps % batch != 0]
    # Had a fetch been smaller than a batch, no step would show the batch.
    sizes, counts = np.unique(steps[steps > (batch or 3 * _BATCHES[0])], return_counts=True)
    repeated = sizes[np.argsort(-counts)[:8]]
    if fetched := _common_divisor(steps, repeated, beyond=2 * _BEYOND_CHANCE):
        found[keys.MESSAGE_BYTES] = round(float(SETTINGS[keys.FETCH_BYTES].default) / fetched)
    return found


def _steps(timeline: Timeline) -> Ints:
    history, waits = timeline.history, timeline.partition_waits
    if history.commits is None or waits is None:
        steps, behind = np.diff(history.consumed), timeline.backlogged
    else:
        steps, behind = np.diff(history.commits, axis=0), waits[1:] > 2 * timeline.calm_wait
    steps = steps[behind & (steps > 0)]
    return np.asarray(steps[steps % 1 == 0], np.int64)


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
