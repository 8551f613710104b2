"""KEDA's Kafka scaler, and the Kubernetes autoscaler that it feeds.

KEDA reports the lag and makes the steps to and from zero. The autoscaler makes all the others.
"""

import math
from collections.abc import MutableSequence, Sequence
from enum import IntEnum
from typing import NamedTuple

from aepo.domain.pipeline.control import Reading

SYNC_SECONDS = 15.0
# Absorbs rounding in simulated clocks and lags.
SLACK = 1e-6

# The memory's first cells. A ring follows, with each recent sync's recommendation and change.
_SYNCS, _NEXT_SYNC, _NEXT_POLL, _LAST_ACTIVE, _FIRST_SIZE, _RING = range(6)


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


class Autoscaler(NamedTuple):
    lag_threshold: float = 10.0
    activation_threshold: float = 0.0
    allow_idle_consumers: bool = False
    limit_to_partitions_with_lag: bool = False
    even_distribution: bool = False
    least_active: int = 1
    """The smallest size other than zero."""
    polling_interval: float = 30.0
    cooldown_period: float = 300.0
    has_behavior: bool = False
    up: Scaling = Scaling(0.0, (RateLimit(False, 4, 15.0), RateLimit(True, 100, 15.0)))
    down: Scaling = Scaling(300.0, (RateLimit(True, 100, 15.0),))


def reported_lag(scaler: Autoscaler, reading: Reading) -> float:
    """KEDA understates the lag, so as not to be given more consumers than can work."""
    lag, threshold, useful = reading.lag, scaler.lag_threshold, reading.partitions
    if scaler.even_distribution:
        size = max(1, min(useful, math.ceil(lag / threshold - SLACK)))
        while useful % size:
            size += 1
        lag = size * threshold
    if scaler.limit_to_partitions_with_lag:
        useful = reading.partitions_with_lag
    elif scaler.allow_idle_consumers:
        return lag
    return useful * threshold if lag >= (useful + 1) * threshold else lag


def recommendation(scaler: Autoscaler, lag: float, size: int) -> int:
    ratio = lag / (scaler.lag_threshold * size)
    if 1.0 - scaler.down.tolerance <= ratio <= 1.0 + scaler.up.tolerance:
        return size
    return math.ceil(lag / scaler.lag_threshold - SLACK)


def _syncs_in(seconds: float) -> int:
    """Counts the present one. One that is exactly `seconds` old has dropped out."""
    return math.ceil(seconds / SYNC_SECONDS)


def autoscaler_cells(scaler: Autoscaler) -> int:
    longest = max(scaler.up.window, scaler.down.window, SYNC_SECONDS)
    for at in range(len(scaler.up.limits)):
        longest = max(longest, scaler.up.limits[at].period)
    for at in range(len(scaler.down.limits)):
        longest = max(longest, scaler.down.limits[at].period)
    return _RING + 2 * _syncs_in(longest)


def start_autoscaler(scaler: Autoscaler, size: int, memory: MutableSequence[float]) -> int:
    size = max(size, scaler.least_active) if size else 0
    for cell in range(autoscaler_cells(scaler)):
        memory[cell] = 0.0
    memory[_FIRST_SIZE] = size if size else math.nan
    return size


def _cell(memory: MutableSequence[float], ring: int, syncs_ago: int) -> int:
    """Where a sync's recommendation is kept. The change that it made is in the next cell."""
    return _RING + 2 * ((int(memory[_SYNCS]) - syncs_ago) % ring)


def _stabilized(
    window: float, sign: int, wanted: int, now: float, ring: int, memory: MutableSequence[float]
) -> int:
    """The window's most cautious recommendation: the lowest going up, the highest going down."""
    cautious = float(wanted)
    # The autoscaler takes the size that it first finds for a recommendation.
    if now < window - SLACK and sign * memory[_FIRST_SIZE] < sign * cautious:
        cautious = memory[_FIRST_SIZE]
    cell = _cell(memory, ring, 0)
    for _ in range(min(_syncs_in(window) - 1, int(memory[_SYNCS]))):
        cell = cell - 2 if cell > _RING else _RING + 2 * (ring - 1)
        if sign * memory[cell] < sign * cautious:
            cautious = memory[cell]
    return int(cautious)


def _allowed_step(
    scaling: Scaling, sign: int, size: int, ring: int, memory: MutableSequence[float]
) -> int:
    """How many pods may be added (`sign` is 1) or removed (-1) now."""
    if scaling.select == Select.DISABLED:
        return 0
    chosen = 0
    for at in range(len(scaling.limits)):
        limit = scaling.limits[at]
        at_start = size
        for syncs_ago in range(1, _syncs_in(limit.period)):
            at_start -= int(memory[_cell(memory, ring, syncs_ago) + 1])
        reach = at_start + sign * limit.value
        if limit.percent:
            scaled = at_start * (1.0 + sign * limit.value / 100.0)
            reach = math.ceil(scaled) if sign > 0 else int(scaled)
        step = sign * (reach - size)
        if at == 0 or (step > chosen) == (scaling.select == Select.MAX):
            chosen = step
    return max(chosen, 0)


def _sync(
    scaler: Autoscaler, most: int, reading: Reading, size: int, memory: MutableSequence[float]
) -> int:
    ring = (autoscaler_cells(scaler) - _RING) // 2
    recommended, resized = math.nan, size
    if size > 0:  # At zero the autoscaler is switched off.
        wanted = recommendation(scaler, reported_lag(scaler, reading), size)
        sign = 1 if scaler.has_behavior and wanted > size else -1
        scaling = scaler.up if sign > 0 else scaler.down
        stable = _stabilized(scaling.window, sign, wanted, reading.time, ring, memory)
        step = sign * (stable - size)
        if not scaler.has_behavior:
            resized = min(stable, max(2 * size, 4))
        elif step > 0:
            resized = size + sign * min(step, _allowed_step(scaling, sign, size, ring, memory))
        recommended, resized = float(wanted), max(scaler.least_active, min(most, resized))
    cell = _cell(memory, ring, 0)
    memory[cell], memory[cell + 1] = recommended, float(resized - size)
    memory[_SYNCS] += 1.0
    return resized


def _poll(scaler: Autoscaler, reading: Reading, size: int, memory: MutableSequence[float]) -> int:
    # A real lag is a whole number, and a simulated one may never quite reach zero.
    if reading.lag >= scaler.activation_threshold + 0.5:
        memory[_LAST_ACTIVE] = reading.time
        return max(size, scaler.least_active)
    return 0 if reading.time - memory[_LAST_ACTIVE] >= scaler.cooldown_period - SLACK else size


def _due(cell: int, period: float, now: float, memory: MutableSequence[float]) -> bool:
    if now < memory[cell] - SLACK:
        return False
    memory[cell] = (math.floor(now / period + SLACK) + 1) * period
    return True


def autoscale(
    scaler: Autoscaler,
    least: int,
    most: int,
    reading: Reading,
    size: int,
    memory: MutableSequence[float],
) -> int:
    """The size to ask for, given the size last asked for."""
    if _due(_NEXT_SYNC, SYNC_SECONDS, reading.time, memory):
        size = _sync(scaler, most, reading, size, memory)
    if least == 0 and _due(_NEXT_POLL, scaler.polling_interval, reading.time, memory):
        size = _poll(scaler, reading, size, memory)
    return size
