"""Turns an expression into a program, for series whose labels are known beforehand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from aepo.domain.errors import InvalidInputError
from aepo.domain.promql import functions
from aepo.domain.promql.assembler import Assembler, Labels, Series, Vector, too_large, unnamed
from aepo.domain.promql.machine import program as op
from aepo.domain.promql.operators import Value, binary
from aepo.domain.promql.syntax import (
    NAME,
    Aggregate,
    Binary,
    Call,
    Expr,
    Number,
    Selector,
    Subquery,
    Text,
    Unsupported,
)

DEFAULT_STEP = 60_000
MAX_WORK = 20_000_000
MAX_RULE_DEPTH = 5
FAILURES = {
    op.SAME_LABELS: "its result has several series with the same labels",
    op.MANY_TO_MANY: "several series on the side that must be unique have the same matching "
    "labels. Aggregate that side, or match on more labels",
    op.MANY_TO_ONE: "several series match one on the other side. Use group_left or group_right",
}

Select = Callable[[Selector], Iterable[tuple[Labels, int]]]
"""The series that a selector takes, each with the caller's number for it."""


class RecordingRule(NamedTuple):
    name: str
    expr: Expr
    labels: Labels
    interval: int
    order: int
    """Rules that are due together run in this order, and each sees what the earlier ones gave."""


@dataclass(frozen=True)
class Plan:
    program: op.Program
    inputs: tuple[int, ...]
    """The caller's number for each column of the scraped samples."""
    labels: tuple[Labels, ...]
    """Those of each series that the result can have. A scalar is one series with none."""
    unmatched: bool = False
    """Whether some selector takes no series."""


@dataclass(frozen=True)
class Catalog:
    """Series whose every label is known."""

    series: Sequence[Labels]
    _by_name: dict[str, list[int]] = field(default_factory=dict, init=False, compare=False)

    def __post_init__(self) -> None:
        for number, labels in enumerate(self.series):
            self._by_name.setdefault(labels[NAME], []).append(number)

    def select(self, selector: Selector) -> list[tuple[Labels, int]]:
        name = selector.name
        return [
            (self.series[number], number)
            for number in (self._by_name.get(name, ()) if name else range(len(self.series)))
            if all(it.accepts(self.series[number].get(it.label, "")) for it in selector.matchers)
        ]


def lower(
    expr: Expr,
    select: Select,
    rules: Sequence[RecordingRule] = (),
    *,
    order: int = 1 << 30,
    default_step: int = DEFAULT_STEP,
    unknown: Callable[[str, Labels], bool] = lambda label, labels: False,
) -> Plan:
    """`order` is its place among `rules`. A recorded series passes matchers on `unknown` labels."""
    lowering = _Lowering(select, rules, default_step, unknown)
    value = lowering.value(expr, _When(0, 1, order, ()))
    vector = value if isinstance(value, list) else [Series({}, value)]
    program = lowering.code.program(vector, len(lowering.columns), lowering.reach)
    labels = tuple(series.labels for series in vector)
    return Plan(program, tuple(lowering.columns), labels, lowering.unmatched)


def refused(what: str) -> InvalidInputError:
    return InvalidInputError(f"{what} is not supported")


class _When(NamedTuple):
    """Where a part of the query stands among the subqueries and rules around it."""

    back: int
    """How long before the whole query's time it may be evaluated."""
    times: int
    """How often, for the first evaluation of the whole."""
    order: int
    within: tuple[int, ...]
    """The orders of the recording rules that it is part of."""


@dataclass
class _Lowering:
    select: Select
    rules: Sequence[RecordingRule]
    default_step: int
    unknown: Callable[[str, Labels], bool]
    code: Assembler = field(default_factory=Assembler)
    columns: dict[int, int] = field(default_factory=dict)
    reach: int = 0
    work: int = 0
    unmatched: bool = False

    def value(self, expr: Expr, when: _When) -> Value:
        match expr:
            case Number():
                return self.code.constant(expr.value)
            case Selector(window=0):
                return self.read(expr, when, op.LATEST)
            case Binary():
                left, right = self.value(expr.left, when), self.value(expr.right, when)
                return binary(self.code, expr, left, right)
            case Aggregate() if expr.name in functions.AGGREGATIONS:
                parameter = self.scalar(expr.parameter, when) if expr.parameter else 0
                return functions.aggregate(self.code, expr, self.vector(expr.of, when), parameter)
            case Aggregate():
                raise refused(f"the aggregation `{expr.name}`")
            case Call():
                return self.call(expr, when)
            case Unsupported():
                raise refused(expr.what)
        kind = (
            "a string" if isinstance(expr, Text) else "a range: put it in a function, such as rate"
        )
        raise InvalidInputError(f"the result must be a number or an instant vector, not {kind}")

    def vector(self, expr: Expr, when: _When) -> Vector:
        value = self.value(expr, when)
        return value if isinstance(value, list) else [Series({}, value)]

    def scalar(self, expr: Expr, when: _When) -> int:
        return self.vector(expr, when)[0].cell

    def call(self, expr: Call, when: _When) -> Value:
        code, name, arguments = self.code, expr.name, expr.arguments
        if name == "time":
            return code.step(op.TIME)
        if name in functions.OVER_TIME:
            return self.over_time(expr, when)
        if name in functions.OF_EACH:
            vector = self.vector(arguments[0] if arguments else Call("time", ()), when)
            scalars = [self.scalar(it, when) for it in arguments[1:]]
            return functions.of_each(code, name, vector, scalars)
        if name in ("label_replace", "label_join"):
            change = functions.label_join if name == "label_join" else functions.label_replace
            texts = [it for it in arguments if isinstance(it, Text)]
            vector = self.vector(arguments[0], when)
            return code.distinct(Series(change(it.labels, texts), it.cell) for it in vector)
        if name == "absent":
            return functions.absent(code, arguments[0], self.vector(arguments[0], when))
        if name == "scalar":
            return code.fold(op.SCALAR, self.vector(arguments[0], when))
        if name in ("vector", "sort", "sort_desc"):
            return self.vector(arguments[0], when)
        raise refused(f"the function `{name}`")

    def over_time(self, expr: Call, when: _When) -> Vector:
        kind = functions.OVER_TIME[expr.name]
        ranged, *others = expr.arguments[:: -1 if kind == op.QUANTILE else 1]
        parameter = self.scalar(others[0], when) if others else 0
        if not isinstance(ranged, Selector | Subquery):
            return self.vector(ranged, when)  # Which refuses it.
        vector = self.read(ranged, when, op.OVER_TIME, kind, parameter)
        if expr.name == "absent_over_time":
            return functions.absent(self.code, ranged, vector)
        if kind == op.LAST:
            return vector
        return self.code.distinct(Series(unnamed(it.labels), it.cell) for it in vector)

    def read(self, expr: Selector | Subquery, when: _When, step: int, *head: int) -> Vector:
        """One step over the window of each table that has such series."""
        if expr.offset < 0:
            raise refused("a negative `offset`")
        code, span, result = self.code, expr.window or op.LOOKBACK, []
        for table, every, columns in self.tables(expr, span, when):
            rows = expr.window // every + 1
            self.charge(when.times * len(columns) * rows)
            code.write(op.WINDOW, table, span, expr.offset)
            out = code.step(step, *head, *(it.cell for it in columns), results=len(columns))
            result += [Series(it.labels, out + place) for place, it in enumerate(columns)]
        self.unmatched |= isinstance(expr, Selector) and not result
        return code.distinct(result) if self.rules else result

    def tables(
        self, expr: Selector | Subquery, span: int, when: _When
    ) -> Iterable[tuple[int, int, Vector]]:
        """Each table's header, the time between its rows, and its columns."""
        if isinstance(expr, Subquery):
            yield self.table(expr.of, span, expr.offset, expr.step or self.default_step, when, None)
            return
        rules = [it for it in self.rules if it.name == expr.name and it.order not in when.within]
        for rule in rules:
            # One that runs later hasn't given this moment's sample yet.
            offset = max(expr.offset, rule.order > when.order)
            table, every, columns = self.table(rule.expr, span, offset, rule.interval, when, rule)
            yield table, every, [it for it in columns if self.takes(expr, it.labels)]
        if not rules:
            self.reach = max(self.reach, when.back + expr.offset + span)
            columns = [
                Series(labels, self.columns.setdefault(number, len(self.columns)))
                for labels, number in self.select(expr)
            ]
            yield 0, self.default_step, columns

    def takes(self, selector: Selector, labels: Labels) -> bool:
        return all(
            it.accepts(labels.get(it.label, "")) or self.unknown(it.label, labels)
            for it in selector.matchers
        )

    def table(
        self, of: Expr, span: int, offset: int, every: int, when: _When, rule: RecordingRule | None
    ) -> tuple[int, int, Vector]:
        rows, back = span // every + 2, when.back + offset + span
        inner = when._replace(back=back, times=min(when.times * rows, back // every + 2))
        if rule:
            inner = inner._replace(order=rule.order, within=(*when.within, rule.order))
        if len(inner.within) > MAX_RULE_DEPTH:
            raise too_large(f"its recording rules are over {MAX_RULE_DEPTH} deep")
        table, loop = self.code.open_table(span, offset, every, rule is not None)
        vector = self.vector(of, inner)
        if rule:
            labels = {**rule.labels, NAME: rule.name}
            vector = self.code.distinct(
                Series(functions.relabelled(it.labels, labels), it.cell) for it in vector
            )
        self.charge(inner.times * (len(self.code.code) - loop) // 4)
        return table, every, self.code.close_table(table, loop, rows, vector)

    def charge(self, samples: int) -> None:
        self.work += samples
        if self.work > MAX_WORK:
            raise too_large(f"it reads over {MAX_WORK:,} samples at once. Shorten its ranges")
