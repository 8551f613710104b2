"""Lowers aggregations, and the functions of instant vectors."""

import re
from collections.abc import Sequence

from aepo.domain.errors import InvalidInputError
from aepo.domain.promql.assembler import Assembler, Labels, Series, Vector, grouped, unnamed
from aepo.domain.promql.machine import program as op
from aepo.domain.promql.syntax import NAME, Aggregate, Expr, Selector, Text

_FOLDS = {
    **{"sum": op.SUM, "avg": op.AVG, "min": op.MIN, "max": op.MAX, "count": op.COUNT},
    **{"stddev": op.STDDEV, "stdvar": op.STDVAR, "quantile": op.QUANTILE},
}
AGGREGATIONS = (*_FOLDS, "group", "topk", "bottomk")
OVER_TIME = {
    **{f"{name}_over_time": kind for name, kind in _FOLDS.items()},
    **{"last_over_time": op.LAST, "present_over_time": op.GROUP, "absent_over_time": op.GROUP},
    **{"rate": op.RATE, "increase": op.INCREASE, "delta": op.DELTA, "irate": op.IRATE},
    **{"idelta": op.IDELTA, "deriv": op.DERIV, "predict_linear": op.PREDICT_LINEAR},
    **{"changes": op.CHANGES, "resets": op.RESETS},
}
CLOCKS = {"minute": op.MINUTE, "hour": op.HOUR, "day_of_week": op.DAY_OF_WEEK}
OF_EACH = {
    **{"abs": op.ABS, "ceil": op.CEIL, "floor": op.FLOOR, "sqrt": op.SQRT, "exp": op.EXP},
    **{"ln": op.LN, "log2": op.LOG2, "log10": op.LOG10, "sgn": op.SGN, "round": op.ROUND},
    **{"clamp_min": op.AT_LEAST, "clamp_max": op.AT_MOST, "clamp": op.AT_LEAST},
    **CLOCKS,
}
_MAX_LABEL_LENGTH = 4096
_REFERENCE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")


def aggregate(code: Assembler, expr: Aggregate, vector: Vector, parameter: int) -> Vector:
    result = []
    for key, group in grouped(vector, expr.grouping).items():
        if expr.name in ("topk", "bottomk"):
            step, cells = op.TOPK if expr.name == "topk" else op.BOTTOMK, [it.cell for it in group]
            out = code.step(step, parameter, *cells, results=len(group))
            result += [Series(it.labels, out + place) for place, it in enumerate(group)]
        else:
            kind = _FOLDS.get(expr.name, op.GROUP)
            result.append(Series(dict(key), code.fold(kind, group, parameter)))
    return result


def of_each(code: Assembler, name: str, vector: Vector, scalars: Sequence[int]) -> Vector:
    if name == "round" and not scalars:
        scalars = [code.constant(1.0)]
    cells = [code.step(OF_EACH[name], series.cell, *scalars[:1]) for series in vector]
    if name == "clamp":
        crossed = code.step(op.ABOVE, *scalars)
        in_order = code.step(op.EQUAL, crossed, code.constant(0.0))
        cells = [
            code.step(op.IF_TRUE, code.step(op.AT_MOST, it, scalars[1]), in_order) for it in cells
        ]
    return code.distinct(
        Series(unnamed(series.labels), cell) for series, cell in zip(vector, cells, strict=True)
    )


def absent(code: Assembler, argument: Expr, vector: Vector) -> Vector:
    """It has the labels that a selector gives one value each."""
    matchers = (
        [it for it in argument.matchers if it.label != NAME]
        if isinstance(argument, Selector)
        else []
    )
    labels: dict[str, str] = {}
    for matcher in matchers:
        labels[matcher.label] = matcher.value * (
            matcher.op == "=" and not labels.get(matcher.label)
        )
    cell = code.step(op.IF_ABSENT, code.constant(1.0), code.fold(op.GROUP, vector))
    return [Series(relabelled({}, labels), cell)]


def relabelled(labels: Labels, changes: Labels) -> Labels:
    """An empty value takes its label away."""
    if any(len(value) > _MAX_LABEL_LENGTH for value in changes.values()):
        raise InvalidInputError(f"it makes a label of over {_MAX_LABEL_LENGTH:,} characters")
    return {label: value for label, value in {**labels, **changes}.items() if value}


def label_join(labels: Labels, texts: Sequence[Text]) -> Labels:
    target, separator, *sources = (text.value for text in texts)
    return relabelled(labels, {target: separator.join(labels.get(it, "") for it in sources)})


def label_replace(labels: Labels, texts: Sequence[Text]) -> Labels:
    target, template, source, pattern = texts
    groups = pattern.groups(labels.get(source.value, "")) if pattern.groups else None
    if groups is None:
        return labels
    value = _REFERENCE.sub(lambda it: it[1] or groups.get(it[2] or it[3], ""), template.value)
    return relabelled(labels, {target.value: value})
