"""The formula of KEDA's `scalingModifiers`, as terms that each use only earlier ones."""

import math
from collections.abc import MutableSequence, Sequence
from enum import IntEnum
from typing import NamedTuple


class Operation(IntEnum):
    NUMBER = 0
    ADD = 1
    SUBTRACT = 2
    MULTIPLY = 3
    DIVIDE = 4
    POWER = 5
    MIN = 6
    MAX = 7
    LESS = 8
    EQUAL = 9
    FLOOR = 10
    CHOOSE = 11


class Term(NamedTuple):
    """Operands are places among the values: the triggers', and then the terms'. True is 1."""

    operation: Operation
    left: int = 0
    right: int = 0
    condition: int = 0
    number: float = 0.0


def _arithmetic(operation: Operation, left: float, right: float) -> float:
    if operation == Operation.ADD:
        return left + right
    if operation == Operation.SUBTRACT:
        return left - right
    if operation == Operation.MULTIPLY:
        return left * right
    if operation == Operation.DIVIDE:
        return left / right if right else left * math.inf
    if left == 0.0:
        return 0.0 if right > 0.0 else math.nan
    if (left < 0.0 and right % 1.0 != 0.0) or right * math.log(abs(left)) > 700.0:
        return math.nan
    return math.pow(left, right)


def _applied(operation: Operation, left: float, right: float) -> float:
    if operation == Operation.MIN:
        return min(left, right)
    if operation == Operation.MAX:
        return max(left, right)
    if operation == Operation.LESS:
        return 1.0 if left < right else 0.0
    if operation == Operation.EQUAL:
        return 1.0 if left == right else 0.0
    return left // 1.0 if operation == Operation.FLOOR else _arithmetic(operation, left, right)


def worked_out(
    terms: Sequence[Term], triggers: int, values: MutableSequence[float], first: int
) -> float:
    """The last term's value, or NaN if it has no finite one. `values[first]` is a trigger's."""
    value = math.nan
    for at in range(len(terms)):
        term = terms[at]
        left, right = values[first + term.left], values[first + term.right]
        if term.operation == Operation.NUMBER:
            value = term.number
        elif term.operation == Operation.CHOOSE:
            value = left if values[first + term.condition] else right
        else:
            value = _applied(term.operation, left, right)
        values[first + triggers + at] = value
    return value if math.isfinite(value) else math.nan
