"""Lowers binary operators. Labels never change, so series are matched once and for all."""

from aepo.domain.promql.assembler import Assembler, Labels, Series, Vector, grouped, key_of, unnamed
from aepo.domain.promql.machine import program as op
from aepo.domain.promql.syntax import NAME, Binary

Value = Vector | int
"""A scalar is its cell."""

_STEPS = {
    **{"+": op.ADD, "-": op.SUBTRACT, "*": op.MULTIPLY, "/": op.DIVIDE, "%": op.MODULO},
    **{"^": op.POWER, "atan2": op.ATAN2, "==": op.EQUAL, "!=": op.UNEQUAL},
    **{">": op.ABOVE, "<": op.BELOW, ">=": op.NOT_BELOW, "<=": op.NOT_ABOVE},
}


def binary(code: Assembler, expr: Binary, left: Value, right: Value) -> Value:
    if isinstance(left, list):
        if isinstance(right, list):
            return (_matched if expr.op in _STEPS else _set)(code, expr, left, right)
        pairs = [(series, series.cell, right) for series in left]
    elif isinstance(right, list):
        pairs = [(series, left, series.cell) for series in right]
    else:
        return code.step(_STEPS[expr.op], left, right)
    return code.distinct(
        Series(_named(expr, it.labels), _apply(code, expr, a, b, it.cell)) for it, a, b in pairs
    )


def _filters(expr: Binary) -> bool:
    return _STEPS[expr.op] >= op.EQUAL and not expr.as_bool


def _apply(code: Assembler, expr: Binary, a: int, b: int, kept: int) -> int:
    result = code.step(_STEPS[expr.op], a, b)
    return code.step(op.IF_TRUE, kept, result) if _filters(expr) else result


def _named(expr: Binary, labels: Labels) -> Labels:
    return labels if _filters(expr) or expr.op == "atan2" else unnamed(labels)


def _set(code: Assembler, expr: Binary, left: Vector, right: Vector) -> Vector:
    kept, others = (right, left) if expr.op == "or" else (left, right)
    groups = grouped(others, expr.matching)
    present = {key: code.fold(op.GROUP, group) for key, group in groups.items()}
    step, result = op.IF_PRESENT if expr.op == "and" else op.IF_ABSENT, []
    for series in kept:
        other = present.get(key_of(series.labels, expr.matching))
        if other is not None:
            result.append(Series(series.labels, code.step(step, series.cell, other)))
        elif expr.op != "and":
            result.append(series)
    return code.distinct(left + result) if expr.op == "or" else result


def _matched(code: Assembler, expr: Binary, left: Vector, right: Vector) -> Vector:
    swapped = expr.many == "right"
    many, ones = (right, left) if swapped else (left, right)
    partners, result = grouped(ones, expr.matching), []
    if crowds := [group for group in partners.values() if len(group) > 1]:
        # Prometheus lets them pass while the other side is empty.
        anything = code.fold(op.GROUP, many)
        for crowd in crowds:
            cells = [code.step(op.IF_PRESENT, it.cell, anything) for it in crowd]
            code.only(cells, op.MANY_TO_MANY)
    for key, group in grouped(many, expr.matching).items():
        found = []
        for series in group:
            for one in partners.get(key, ()):
                a, b = (one.cell, series.cell) if swapped else (series.cell, one.cell)
                labels = _joined(expr, series.labels, one.labels)
                found.append(Series(labels, _apply(code, expr, a, b, a)))
        if len(found) > 1 and not expr.many:
            code.only([series.cell for series in found], op.MANY_TO_ONE)
        result += found
    return code.distinct(result)


def _joined(expr: Binary, many: Labels, one: Labels) -> Labels:
    labels, (listed, keeps) = dict(_named(expr, many)), (expr.matching.labels, expr.matching.keeps)
    if not expr.many:
        labels = {label: value for label, value in labels.items() if (label in listed) == keeps}
    labels |= {label: one.get(label, "") for label in expr.copied}
    return {
        it: value for it, value in labels.items() if value and not (expr.as_bool and it == NAME)
    }
