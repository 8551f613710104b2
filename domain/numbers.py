"""Arithmetic that is quick both in the interpreter and when compiled."""

from typing import NamedTuple


class Range(NamedTuple):
    low: float
    high: float


def between(span: Range, draw: float) -> float:
    return span.low + (span.high - span.low) * draw


# Conditionals, unlike min() and max(), are quick in the interpreter and one instruction compiled.
def at_least(low: float, value: float) -> float:
    return value if value > low else low


def at_most(high: float, value: float) -> float:
    return value if value < high else high


def clamp(value: float, low: float, high: float) -> float:
    value = value if value > low else low
    return value if value < high else high
