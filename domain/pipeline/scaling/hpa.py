"""Kubernetes' HorizontalPodAutoscaler. Each metric proposes a size, and the largest wins.

It remembers in `hpa_cells(behavior)` cells at the start of a buffer that the caller owns.
"""

import math
from collections.abc import MutableSequence, Sequence
from enum import IntEnum
from typing import NamedTuple

SYNC_SECONDS = 15.0
# Absorbs rounding in simulated clocks and lags.
SLACK = 1e-6
FAILED = -1
"""The proposal of a metric that can't be read."""

# The first cells count three lists of (time, pods): a ring of recommendations, the changes up,
# and the changes down. The next say where each list ends.
_RECOMMENDED, _UPS, _DOWNS, _UPS_AT, _DOWNS_AT, _END, _RING = range(7)


class Select(IntEnum):
    MAX = 0
    MIN = 1
    DISABLED = 2


class RateLimit(NamedTuple):
    """One of `policies`: at most `value` pods, or per cent, in `period` seconds."""

    percent: bool
    value: int
    period: float


class Scaling(NamedTuple):
    """`scaleUp` or `scaleDown`."""

    window: float
    limits: Sequence[RateLimit]
    select: Select = Select.MAX
    tolerance: float = 0.1


class Behavior(NamedTuple):
    given: bool = False
    """With no `behavior` at all, the controller follows an older rule."""
    up: Scaling = Scaling(0.0, (RateLimit(False, 4, 15.0), RateLimit(True, 100, 15.0)))
    down: Scaling = Scaling(300.0, (RateLimit(True, 100, 15.0),))


def tolerated(behavior: Behavior, ratio: float) -> bool:
    return 1.0 - behavior.down.tolerance <= ratio <= 1.0 + behavior.up.tolerance


def whole_pods(pods: float) -> int:
    """Rounds up. A size is a 32-bit number, whatever a query or a formula gives."""
    return math.ceil(max(0.0, min(pods - SLACK, 2.0**31)))


def average_proposal(behavior: Behavior, value: float, target: float, pods: int) -> int:
    """For an `AverageValue` target, which is for each pod."""
    if math.isnan(value):
        return FAILED
    if pods > 0 and tolerated(behavior, value / (target * pods)):
        return pods
    return whole_pods(value / target)


def value_proposal(behavior: Behavior, value: float, target: float, size: int, ready: int) -> int:
    """For a `Value` target, which is for the whole group."""
    if math.isnan(value):
        return FAILED
    return size if tolerated(behavior, value / target) else whole_pods(value / target * ready)


def _longest_period(scaling: Scaling) -> float:
    longest = 0.0
    for at in range(len(scaling.limits)):
        longest = max(longest, scaling.limits[at].period)
    return longest


def _list_cells(seconds: float) -> int:
    """Room for every sync in that time, and for a few that come early."""
    return 2 * (math.ceil(seconds / SYNC_SECONDS) + 3)


def hpa_cells(behavior: Behavior) -> int:
    ring = _list_cells(max(behavior.up.window, behavior.down.window))
    ups, downs = _longest_period(behavior.up), _longest_period(behavior.down)
    return _RING + ring + _list_cells(ups) + _list_cells(downs)


def start_hpa(behavior: Behavior, memory: MutableSequence[float]) -> None:
    memory[_RECOMMENDED] = memory[_UPS] = memory[_DOWNS] = 0.0
    memory[_UPS_AT] = _RING + _list_cells(max(behavior.up.window, behavior.down.window))
    memory[_DOWNS_AT] = memory[_UPS_AT] + _list_cells(_longest_period(behavior.up))
    memory[_END] = hpa_cells(behavior)


def cells_used(memory: MutableSequence[float]) -> int:
    """`hpa_cells`, once it has started."""
    return int(memory[_END])


def _recommend(now: float, pods: int, memory: MutableSequence[float]) -> None:
    cell = _RING + 2 * int(memory[_RECOMMENDED]) % (int(memory[_UPS_AT]) - _RING)
    memory[cell], memory[cell + 1] = now, float(pods)
    memory[_RECOMMENDED] += 1.0


def _stabilized(since: float, sign: int, wanted: int, memory: MutableSequence[float]) -> int:
    """The window's most cautious recommendation: the lowest going up, the highest going down."""
    cautious = float(wanted)
    for cell in range(_RING, min(_RING + 2 * int(memory[_RECOMMENDED]), int(memory[_UPS_AT])), 2):
        if memory[cell] > since + SLACK and sign * memory[cell + 1] < sign * cautious:
            cautious = memory[cell + 1]
    return int(cautious)


def _changed_since(since: float, memory: MutableSequence[float]) -> int:
    change = 0.0
    for way in range(2):
        first = int(memory[_UPS_AT + way])
        for cell in range(first, first + 2 * int(memory[_UPS + way]), 2):
            change += memory[cell + 1] if memory[cell] > since + SLACK else 0.0
    return int(change)


def _allowed_step(
    scaling: Scaling, sign: int, now: float, size: int, memory: MutableSequence[float]
) -> int:
    """How many pods may be added (`sign` is 1) or removed (-1) now."""
    if scaling.select == Select.DISABLED:
        return 0
    chosen = 0
    for at in range(len(scaling.limits)):
        limit = scaling.limits[at]
        at_start = size - _changed_since(now - limit.period, memory)
        reach = at_start + sign * limit.value
        if limit.percent:
            scaled = at_start * (1.0 + sign * limit.value / 100.0)
            reach = math.ceil(scaled) if sign > 0 else int(scaled)
        step = sign * (reach - size)
        if at == 0 or (step > chosen) == (scaling.select == Select.MAX):
            chosen = step
    return max(chosen, 0)


def reads_metrics(least: int, most: int, size: int) -> bool:
    """At zero the autoscaler is switched off, and outside its limits it only moves to them."""
    return size > 0 and least <= size <= most


def decide(
    behavior: Behavior,
    least: int,
    most: int,
    now: float,
    size: int,
    wanted: int,
    any_failed: bool,
    memory: MutableSequence[float],
) -> int:
    """One sync's size. `wanted` is the highest proposal. Tell `note_change` what became of it."""
    if memory[_RECOMMENDED] == 0.0:
        _recommend(now, size, memory)
    if not reads_metrics(least, most, size):
        return max(least, min(most, size)) if size else 0
    if any_failed and wanted < size:
        return size
    sign = 1 if behavior.given and wanted > size else -1
    scaling = behavior.up if sign > 0 else behavior.down
    stable = _stabilized(now - scaling.window, sign, wanted, memory)
    _recommend(now, wanted, memory)
    if not behavior.given:
        size = min(stable, max(2 * size, 4))
    elif sign * (stable - size) > 0:
        size += sign * min(sign * (stable - size), _allowed_step(scaling, sign, now, size, memory))
    return max(least, min(most, size))


def note_change(behavior: Behavior, now: float, by: int, memory: MutableSequence[float]) -> None:
    """It overwrites the last change the same way that this way's own policies no longer need.

    So the controller forgets changes that the other way's longer periods would have counted.
    """
    if by == 0 or not behavior.given:
        return
    way = 0 if by > 0 else 1
    outdated = now - _longest_period(behavior.up if by > 0 else behavior.down) + SLACK
    first = int(memory[_UPS_AT + way])
    place = end = first + 2 * int(memory[_UPS + way])
    for cell in range(first, end, 2):
        if memory[cell] <= outdated:
            place = cell
    if place == memory[_DOWNS_AT + way]:
        place = first
    memory[_UPS + way] += place == end
    memory[place], memory[place + 1] = now, float(by)
