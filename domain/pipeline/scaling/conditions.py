"""A rule's `when`, as a chain of comparisons in which each names the next to make."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from aepo.domain.pipeline.control import Reading

# How two numbers can stand to each other. `>=` accepts ABOVE | EQUAL.
BELOW, EQUAL, ABOVE = 1, 2, 4
# Where a chain can end.
HOLDS, FAILS = -1, -2


class Measure(IntEnum):
    ONE = 0
    LAG = 1
    WAIT = 2
    PRODUCED = 3
    CONSUMED = 4
    CONSUMERS = 5
    DOWNSTREAM = 6


class Comparison(NamedTuple):
    """Compares `measure` with `number` times `of`."""

    measure: Measure
    accepts: int
    number: float
    of: Measure = Measure.ONE
    if_true: int = HOLDS
    if_false: int = FAILS


def _value(measure: Measure, reading: Reading, asked_for: int) -> float:
    if measure == Measure.LAG:
        return reading.lag
    if measure == Measure.WAIT:
        return reading.wait
    if measure == Measure.PRODUCED:
        return reading.produced
    if measure == Measure.CONSUMED:
        return reading.consumed
    if measure == Measure.CONSUMERS:
        return float(asked_for)
    return reading.downstream if measure == Measure.DOWNSTREAM else 1.0


def holds(comparisons: Sequence[Comparison], first: int, reading: Reading, asked_for: int) -> bool:
    """A comparison with a measure that isn't known (NaN) is false, whatever it accepts."""
    at = first
    while at >= 0:
        comparison = comparisons[at]
        left = _value(comparison.measure, reading, asked_for)
        right = comparison.number * _value(comparison.of, reading, asked_for)
        standing = BELOW * (left < right) + EQUAL * (left == right) + ABOVE * (left > right)
        at = comparison.if_true if standing & comparison.accepts else comparison.if_false
    return at == HOLDS
