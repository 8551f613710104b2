"""What the hidden system lets an engineer see: noisy metrics, ambiguous logs and clues."""

import math
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws, normal_from, unit
from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.root_cause.system import COMPONENTS, Component, Part, System

LOG_LINES = 3
SLOWEST_MS = 5000
INCONCLUSIVE_CHANCE = 0.15
FALSE_SPIKE_CHANCE = 0.10
STRAY_LOG_CHANCE = 0.25
# The mean and deviation of how stressed a component looks, by status.
STRESS = ((0.08, 0.05), (0.45, 0.15), (0.75, 0.15))

_DB, _API, _QUEUE, _CACHE = COMPONENTS
# Every line has two possible sources, and names neither.
LOGS = {
    "timed out waiting for a connection": (_DB, _CACHE),
    "503 returned to the caller": (_DB, _API),
    "a write was not acknowledged": (_DB, _QUEUE),
    "the worker pool is exhausted": (_API, _QUEUE),
    "a session lookup failed": (_API, _CACHE),
    "memory is above its high-water mark": (_QUEUE, _CACHE),
}
LINES_FROM = {each: [text for text in LOGS if each in LOGS[text]] for each in COMPONENTS}


class Metrics(NamedTuple):
    latency: int
    error_rate: float
    cpu_usage: float
    queue_load: float


class Clue(StrEnum):
    NOT_INSPECTED = "not_inspected"
    INCONCLUSIVE = "inconclusive"
    NOTHING_WRONG = "nothing_wrong"
    KNOCK_ON = "knock_on"
    LOCAL_FAULT = "local_fault"


_metrics = from_fields(Metrics)


def gauges(latency: float, errors: float, cpu: float, load: float) -> Metrics:
    """Four levels in [0, 1], in the metrics' own units."""
    milliseconds = round(20 + (SLOWEST_MS - 20) * latency**2)
    return _metrics((milliseconds, round(errors, 2), round(10 + 90 * cpu, 1), round(load, 2)))


def levels_of(seen: Metrics) -> tuple[float, float, float, float]:
    """The inverse of `gauges`, but for its rounding."""
    latency = math.sqrt((seen.latency - 20) / (SLOWEST_MS - 20))
    return latency, seen.error_rate, (seen.cpu_usage - 10) / 90, seen.queue_load


def metrics_of(part: Part, draws: Draws) -> Metrics:
    """A root cause looks just like any other component that is down."""
    uniform = draws.uniform
    spike = uniform() < FALSE_SPIKE_CHANCE
    mean, deviation = STRESS[part.status or spike]
    stress = mean + deviation * normal_from(uniform(), uniform())
    levels = (
        stress + (-0.1 + 0.2 * uniform()),
        stress + (-0.1 + 0.2 * uniform()),
        stress + (-0.1 + 0.2 * uniform()),
        stress + (-0.1 + 0.2 * uniform()),
    )
    return gauges(*levels) if 0.11 < stress < 0.89 else gauges(*map(unit, levels))


@cache
def _unwell(system: System) -> tuple[Component, ...]:
    return tuple(each for each, part in zip(COMPONENTS, system, strict=True) if part.status)


def logs_of(system: System, draws: Draws) -> tuple[str, ...]:
    unwell, uniform, lines = _unwell(system), draws.uniform, []
    for _ in range(LOG_LINES if unwell else 0):
        sources = COMPONENTS if uniform() < STRAY_LOG_CHANCE else unwell
        texts = LINES_FROM[sources[int(uniform() * len(sources))]]
        lines.append(texts[int(uniform() * len(texts))])
    return tuple(lines)


def clue_from(part: Part, draws: Draws) -> Clue:
    if draws.chance(INCONCLUSIVE_CHANCE):
        return Clue.INCONCLUSIVE
    if part.faulty:
        return Clue.LOCAL_FAULT
    return Clue.KNOCK_ON if part.status else Clue.NOTHING_WRONG
