"""Operators and functions of single values. Like Go's, they give NaN or infinity and never fail."""

import math

from aepo.domain.promql.machine import program as op

_LARGEST_EXPONENT = 709.78
_DAY = 86_400.0
_THURSDAY = 4.0


def divided(a: float, b: float) -> float:
    return a / b if b != 0.0 else a * math.copysign(math.inf, b)


def floor(a: float) -> float:
    return a // 1.0 if math.isfinite(a) else a


def _power(a: float, b: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return math.pow(a, b)
    if a < 0.0 and b != floor(b):
        return math.nan
    if (b < 0.0) if a == 0.0 else (b * math.log(abs(a)) > _LARGEST_EXPONENT):
        return math.copysign(math.inf, a) if b % 2.0 == 1.0 else math.inf
    return math.pow(a, b)


def _holds(step: int, a: float, b: float) -> bool:
    if step == op.ABOVE:
        return a > b
    if step == op.BELOW:
        return a < b
    if step == op.EQUAL:
        return a == b
    if step == op.UNEQUAL:
        return a != b
    return a >= b if step == op.NOT_BELOW else a <= b


def of_two(step: int, a: float, b: float) -> float:
    if step == op.IF_TRUE:
        return a if b == 1.0 else op.ABSENT
    if step >= op.EQUAL:
        return 1.0 if _holds(step, a, b) else 0.0
    if step == op.ADD:
        return a + b
    if step == op.SUBTRACT:
        return a - b
    if step == op.MULTIPLY:
        return a * b
    if step == op.DIVIDE:
        return divided(a, b)
    if step == op.MODULO:
        return math.copysign(abs(a) % abs(b), a) if b != 0.0 and math.isfinite(a) else math.nan
    if step == op.POWER:
        return _power(a, b)
    if step == op.ATAN2:
        return math.atan2(a, b)
    if step == op.ROUND:
        return divided(floor(a * divided(1.0, b) + 0.5), divided(1.0, b))
    if math.isnan(a) or math.isnan(b):
        return math.nan
    return max(a, b) if step == op.AT_LEAST else min(a, b)


def of_one(step: int, a: float) -> float:
    if step == op.ABS or math.isnan(a):
        return abs(a)
    if step == op.CEIL:
        return -floor(-a)
    if step == op.FLOOR:
        return floor(a)
    if step == op.SGN:
        return math.copysign(1.0, a) if a != 0.0 else a
    if step == op.EXP:
        return math.exp(a) if a <= _LARGEST_EXPONENT else math.inf
    if step == op.MINUTE:
        return floor(a / 60.0) % 60.0
    if step == op.HOUR:
        return floor(a / 3600.0) % 24.0
    if step == op.DAY_OF_WEEK:
        return (floor(a / _DAY) + _THURSDAY) % 7.0
    if a < 0.0:
        return math.nan
    if step == op.SQRT:
        return math.sqrt(a)
    if a == 0.0:
        return -math.inf
    return math.log(a) if step == op.LN else math.log2(a) if step == op.LOG2 else math.log10(a)
