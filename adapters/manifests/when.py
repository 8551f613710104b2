"""Parses a rule's `when`, such as `lag > 5k and not wait < 30s`. Nothing in it is executed."""

import re
from typing import NamedTuple, NoReturn

from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.mappings.units import COUNTS, MILLISECONDS
from aepo.adapters.storage.nesting import MAX_DEPTH
from aepo.domain.pipeline.scaling.conditions import (
    ABOVE,
    BELOW,
    EQUAL,
    FAILS,
    HOLDS,
    Comparison,
    Measure,
)

MAX_LENGTH = 1000
NUMBER = r"(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
SECONDS = {unit: milliseconds / 1000 for unit, milliseconds in MILLISECONDS.items()}

_LARGEST = 1e18
_TOKEN = re.compile(rf"{NUMBER}|[^\W\d]\w*(?:/s\b)?|/s\b|[<>=!]=|\S")
_MEASURES = {each.name.lower(): each for each in Measure if each != Measure.ONE}
_OPERATORS = {"<": BELOW, "<=": BELOW | EQUAL, ">": ABOVE, ">=": ABOVE | EQUAL}
_OPERATORS |= {"==": EQUAL, "!=": BELOW | ABOVE}
_RATES = {f"{unit}/s": worth for unit, worth in {"": 1.0, **COUNTS}.items()} | COUNTS
_UNITS = {Measure.LAG: COUNTS, Measure.PRODUCED: _RATES, Measure.CONSUMED: _RATES}
_UNITS |= {Measure.WAIT: SECONDS, Measure.DOWNSTREAM: SECONDS}


class Term(NamedTuple):
    """One side of a comparison: a measure, a number, or a number times a measure."""

    measure: Measure = Measure.ONE
    number: str = ""
    unit: str = ""
    worth: float = 1.0
    """One of the unit, in the measure's own."""


class Test(NamedTuple):
    comparison: Comparison
    limit: Term


class _Group(NamedTuple):
    needs_all: bool
    parts: "list[_Group | Test]"


class Condition:
    """Raises ValueError, saying what was expected."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
        self.tests: list[Test] = []
        """In the order of the text."""
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._tree = self._joined("or", negated=False, depth=0)
        if self._tokens[-1]:
            self._expected("and, or, or the end")

    def append_to(self, comparisons: list[Comparison]) -> int:
        """Returns the place of the comparison to make first."""

        def link(node: _Group | Test, if_true: int, if_false: int) -> int:
            if isinstance(node, Test):
                comparisons.append(node.comparison._replace(if_true=if_true, if_false=if_false))
                return len(comparisons) - 1
            for part in reversed(node.parts):
                first = link(part, if_true, if_false)
                if_true, if_false = (first, if_false) if node.needs_all else (if_true, first)
            return first

        return link(self._tree, HOLDS, FAILS)

    def _expected(self, what: str) -> NoReturn:
        found = quoted(self._tokens[-1]) if self._tokens[-1] else "the end"
        raise ValueError(f"expected {what}, but found {found}")

    def _take(self, word: str) -> bool:
        return self._tokens[-1].lower() == word and bool(self._tokens.pop())

    # `not` is pushed down to the comparisons, so that it can't make an unknown measure true.
    def _joined(self, word: str, negated: bool, depth: int) -> _Group:
        parts: list[_Group | Test] = []
        while not parts or self._take(word):
            parts.append(
                self._joined("and", negated, depth) if word == "or" else self._part(negated, depth)
            )
        return _Group((word == "and") != negated, parts)

    def _part(self, negated: bool, depth: int) -> _Group | Test:
        if depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
        if self._take("not"):
            return self._part(not negated, depth + 1)
        if not self._take("("):
            self.tests.append(self._test(negated))
            return self.tests[-1]
        inner = self._joined("or", negated, depth + 1)
        if not self._take(")"):
            self._expected("a closing bracket")
        return inner

    def _test(self, negated: bool) -> Test:
        left = self._term()
        if self._tokens[-1] not in _OPERATORS:
            self._expected(f"one of {' '.join(_OPERATORS)}")
        operator, right = self._tokens.pop(), self._term()
        if left.number:
            left, right = right, left
            operator = operator.translate(str.maketrans("<>", "><"))
        if left.number:
            raise ValueError("one side of a comparison must be a measure alone")
        units = {"": 1.0} | _UNITS.get(left.measure, {})
        if right.unit not in units:
            raise ValueError(f"{quoted(right.unit)} is not a unit of {left.measure.name.lower()}")
        number = float(right.number or 1) * units[right.unit]
        if number > _LARGEST:
            raise ValueError(f"{quoted(right.number)} is too large")
        accepts = _OPERATORS[operator] ^ (BELOW | EQUAL | ABOVE if negated else 0)
        comparison = Comparison(left.measure, accepts, number, right.measure)
        return Test(comparison, right._replace(worth=units[right.unit]))

    def _term(self) -> Term:
        if not re.fullmatch(NUMBER, self._tokens[-1]):
            measure = self._measure()
            return self._number()._replace(measure=measure) if self._take("*") else Term(measure)
        term = self._number()
        return term._replace(measure=self._measure()) if self._take("*") else term

    def _measure(self) -> Measure:
        if self._tokens[-1].lower() not in _MEASURES:
            self._expected(f"a number or one of {', '.join(_MEASURES)}")
        return _MEASURES[self._tokens.pop().lower()]

    def _number(self) -> Term:
        if not re.fullmatch(NUMBER, self._tokens[-1]):
            self._expected("a number")
        number = self._tokens.pop()
        has_unit = self._tokens[-1] in SECONDS or self._tokens[-1] in _RATES
        return Term(number=number, unit=self._tokens.pop() if has_unit else "")
