"""Parses the formula of KEDA's `scalingModifiers`, which is written in the language Expr."""

import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import NoReturn

from aepo.adapters.manifests.yaml_documents import shown
from aepo.adapters.storage.nesting import MAX_DEPTH
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.formula import Operation as Op
from aepo.domain.pipeline.scaling.formula import Term

MAX_FORMULA = 2_000

_NUMBER = r"(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|\w+|\*\*|[<>=!]=|&&|\|\||\?\?|\S", re.ASCII)
_SPELLINGS = {"&&": "and", "||": "or", "!": "not", "^": "**"}
_LEVELS = (("or",), ("and",), ("==", "!=", "<", ">", "<=", ">="), ("+", "-"), ("*", "/", "%"))
_BINDS = {sign: 1 + at for at, signs in enumerate(_LEVELS) for sign in signs} | {"**": 7, "??": 8}
_PLAIN = {"+": Op.ADD, "-": Op.SUBTRACT, "*": Op.MULTIPLY, "/": Op.DIVIDE, "**": Op.POWER}
_PLAIN |= {"<": Op.LESS, "==": Op.EQUAL, "and": Op.MIN, "or": Op.MAX}
_FOLDS = {"min": Op.MIN, "max": Op.MAX, "sum": Op.ADD, "mean": Op.ADD, "count": Op.ADD}
_OF_ONE = ("float", "abs", "floor", "ceil", "round", "int")


class _Parser:
    """Each method returns the place of a value: a trigger's, or a term's."""

    def __init__(self, text: str, names: Mapping[str, int], triggers: int) -> None:
        self._tokens, self._names, self._first = list(_TOKEN.finditer(text)), names, triggers
        self._at = self._depth = 0
        self._item: int | None = None
        self.terms: list[Term] = []

    def whole(self) -> tuple[Term, ...]:
        value = self._choice()
        if self._next():
            self._refuse("goes on where it should end")
        self._term(Op.MAX, value, value)
        return tuple(self.terms)

    def _refuse(self, why: str) -> NoReturn:
        at = self._tokens[min(self._at, len(self._tokens) - 1)].start()
        raise InvalidInputError(f"{why}, at character {at + 1}")

    def _next(self) -> str:
        token = self._tokens[self._at][0] if self._at < len(self._tokens) else ""
        return _SPELLINGS.get(token, token)

    def _takes(self, token: str) -> bool:
        self._at += (found := self._next() == token)
        return found

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            self._refuse(f"lacks a {token}")

    def _term(self, operation: Op, left: int, right: int = 0, condition: int = 0) -> int:
        return self._added(Term(operation, left, right, condition))

    def _number(self, value: float) -> int:
        return self._added(Term(Op.NUMBER, number=value))

    def _added(self, term: Term) -> int:
        if len(self.terms) > MAX_FORMULA:
            self._refuse("is too long")
        self.terms.append(term)
        return self._first + len(self.terms) - 1

    def _nested(self, parse: Callable[[], int]) -> int:
        self._depth += 1
        if self._depth > 2 * MAX_DEPTH:
            self._refuse("is nested too deeply")
        value = parse()
        self._depth -= 1
        return value

    def _choice(self) -> int:
        condition = self._binary(1)
        if not self._takes("?"):
            return condition
        if_true = self._nested(self._choice)
        self._expect(":")
        return self._term(Op.CHOOSE, if_true, self._nested(self._choice), condition)

    def _binary(self, loosest: int) -> int:
        left = self._nested(self._operand)
        while (binds := _BINDS.get(sign := self._next(), 0)) >= loosest:
            self._at += 1
            right = self._nested(lambda: self._binary(binds + (sign != "**")))
            left = self._joined(sign, left, right)
        return left

    def _joined(self, sign: str, left: int, right: int) -> int:
        if sign in _PLAIN:
            return self._term(_PLAIN[sign], left, right)
        if sign == "??":  # A simulated trigger always has a value.
            return left
        if sign == "%":
            times = self._function("int", self._term(Op.DIVIDE, left, right))
            return self._term(Op.SUBTRACT, left, self._term(Op.MULTIPLY, times, right))
        if sign == ">":
            return self._term(Op.LESS, right, left)
        opposite = self._joined({"!=": "==", "<=": ">", ">=": "<"}[sign], left, right)
        return self._from(1.0, opposite)

    def _from(self, number: float, value: int) -> int:
        return self._term(Op.SUBTRACT, self._number(number), value)

    def _operand(self) -> int:
        token = self._next()
        if re.fullmatch(_NUMBER, token, re.ASCII) or token in ("true", "false"):
            self._at += 1
            return self._number(float({"true": 1, "false": 0}.get(token, token.replace("_", ""))))
        if self._takes("("):
            value = self._choice()
            self._expect(")")
            return value
        for sign in ("-", "not", "+"):
            if self._takes(sign):
                value = self._binary(6)
                return value if sign == "+" else self._from(float(sign == "not"), value)
        if self._item is not None and self._takes("#"):
            return self._item
        if token in self._names:
            self._at += 1
            return self._names[token]
        if token not in (*_FOLDS, *_OF_ONE):
            what = f"has {shown(token)}, which is no simulated trigger or known function"
            self._refuse(what if token.isidentifier() else "lacks a number or a trigger's name")
        self._at += 1
        return self._call(token)

    def _call(self, name: str) -> int:
        self._expect("(")
        is_list = name in _FOLDS and self._takes("[")
        values = [self._choice()]
        while name in _FOLDS and self._takes(","):
            values.append(self._choice())
        if is_list:
            self._expect("]")
            values = self._each(values) if self._takes(",") else values
        self._expect(")")
        if name in _OF_ONE:
            return self._function(name, values[0])
        total = reduce(lambda left, right: self._term(_FOLDS[name], left, right), values)
        return self._term(Op.DIVIDE, total, self._number(len(values))) if name == "mean" else total

    def _each(self, items: list[int]) -> list[int]:
        """A predicate, such as `{# > 1}`, is parsed anew for each item."""
        start, outer, values = self._at, self._item, []
        for self._item in items:
            self._at = start
            braced = self._takes("{")
            values.append(self._choice())
            if braced:
                self._expect("}")
        self._item = outer
        return values

    def _function(self, name: str, value: int) -> int:
        if name == "float":
            return value
        if name == "floor":
            return self._term(Op.FLOOR, value)
        if name == "ceil":
            return self._from(0.0, self._term(Op.FLOOR, self._from(0.0, value)))
        size = self._term(Op.MAX, value, self._from(0.0, value))
        if name == "abs":
            return size
        size = self._term(Op.FLOOR, self._term(Op.ADD, size, self._number(0.5 * (name == "round"))))
        is_negative = self._term(Op.LESS, value, self._number(0.0))
        return self._term(Op.CHOOSE, self._from(0.0, size), size, is_negative)


def parse_formula(text: str, names: Mapping[str, int], triggers: int) -> tuple[Term, ...]:
    """`names` gives the place of each trigger that it may use, among so many."""
    if len(text) > MAX_FORMULA:
        raise InvalidInputError(f"is longer than {MAX_FORMULA:,} characters")
    return _Parser(text, names, triggers).whole()
