"""Parses PromQL with promql-parser, and its patterns with RE2, whose time is linear like Go's."""

import re
from bisect import bisect_left
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any

import promql_parser as native
import re2

from aepo.domain.errors import InvalidInputError
from aepo.domain.promql import syntax
from aepo.domain.promql.syntax import NAME, Expr, Grouping

MAX_LENGTH = 20_000
MAX_DEPTH = 32
MAX_OPERATORS = 64

_TOKEN = re.compile(
    r"""#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|[\w.:]+|[=!<>]=|[=!]~|\S"""
)
_OPERATORS = {*"+-*/%^<>", "==", "!=", "<=", ">=", "and", "or", "unless", "atan2", "offset", "@"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NO_PLACE = "invalid promql query"
_ENDINGS = ("", " x", " 1m", '="a"', '"a"', "(a) x", "(a)", ") x", ")(x)")
_MATCH_OPS = {"Equal": "=", "NotEqual": "!=", "Re": "=~", "NotRe": "!~"}
_MANY = {"ManyToOne": "left", "OneToMany": "right"}

# Prometheus 2 has it, so a file that uses it elsewhere can still be read.
native.register_extra_functions(
    [
        native.Function(
            "holt_winters",
            [native.ValueType.Matrix, native.ValueType.Scalar, native.ValueType.Scalar],
            native.ValueType.Vector,
        )
    ]
)


@lru_cache(maxsize=512)
def parse(text: str) -> Expr:
    """An error says where, and quotes no string, which could be a secret."""
    if len(text) > MAX_LENGTH:
        raise InvalidInputError(f"the query is over {MAX_LENGTH:,} characters long")
    tokens = tokens_of(text)
    _check_shape(text, tokens)
    words = [_spelled(token[0]) for token in tokens]
    try:
        return _expr(native.parse(_joined(tokens, words)))
    except InvalidInputError:
        raise
    except OverflowError:
        raise InvalidInputError("the query has a duration that is too long") from None
    except ValueError as error:
        raise _located(text, tokens, words, str(error)) from None


def tokens_of(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith("#")]


def milliseconds(duration: str) -> int:
    """Of a duration as Prometheus writes it, such as `1h30m`."""
    try:
        return (
            0
            if re.fullmatch("0+([smhdwy]|ms)?", duration)
            else _ms(native.parse_duration(duration))
        )
    except (ValueError, OverflowError):
        raise InvalidInputError("must be a duration, such as 5m or 1h30m") from None


def _spelled(token: str) -> str:
    """The parser takes a backslash in a raw string for an escape."""
    if token.startswith("`") and len(token) > 1:
        return '"' + re.sub(r'[\\"]', r"\\\g<0>", token[1:-1]).replace("\n", r"\n") + '"'
    return token


def _joined(tokens: list[re.Match[str]], words: list[str]) -> str:
    ends = [0, *(token.end() for token in tokens)]
    return "".join(
        " " * (it.start() > end) + word for it, word, end in zip(tokens, words, ends, strict=False)
    )


def _at(text: str, index: int, problem: str) -> InvalidInputError:
    line, column = text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
    place = f"line {line}, column {column}" if "\n" in text.strip() else f"column {column}"
    return InvalidInputError(f"at {place} of the query, {problem}")


def _check_shape(text: str, tokens: list[re.Match[str]]) -> None:
    """The parser is native code and recursive, so it must never see a deep tree."""
    opened: list[re.Match[str]] = []
    operators = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        word, problem = token[0], ""
        in_matchers = bool(opened) and opened[-1][0] == "{"
        subquery = word == "[" and before is not None and before[0] == "]"
        operators += subquery or (word.lower() in _OPERATORS and not in_matchers)
        if word in _CLOSERS:
            opened.append(token)
        elif word in _CLOSERS.values() and (not opened or _CLOSERS[opened.pop()[0]] != word):
            problem = f"this `{word}` closes nothing"
        elif word in "\"'`":
            problem = "this string is never closed"
        if word == "$" or (word == "{" and in_matchers):
            problem = "there is a template's variable: put its value in"
        if len(opened) > MAX_DEPTH:
            problem = f"brackets are nested over {MAX_DEPTH} deep"
        if operators > MAX_OPERATORS:
            problem = f"there are over {MAX_OPERATORS} operators"
        if problem:
            raise _at(text, token.start(), problem)
    if opened:
        raise _at(text, opened[-1].start(), f"this `{opened[-1][0]}` is never closed")


def _located(
    text: str, tokens: list[re.Match[str]], words: list[str], error: str
) -> InvalidInputError:
    """The parser gives no place, so this finds the shortest start that no ending mends."""

    def hopeless(count: int) -> bool:
        closers: list[str] = []
        for word in words[: count + 1]:
            if word in _CLOSERS:
                closers.append(_CLOSERS[word])
            elif word in _CLOSERS.values():
                closers.pop()
        start, end = _joined(tokens, words[: count + 1]), "".join(reversed(closers))
        tried = (
            start + it + end[it.startswith(")") :]
            for it in _ENDINGS
            if end[:1] == ")" or it[:1] != ")"
        )
        return (all if error == _NO_PLACE else any)(_error_of(each) == error for each in tried)

    place = bisect_left(range(len(tokens)), True, key=hopeless)
    if named := re.search(r"function (?:with name )?'(\w+)'", error):
        calls = [at for at, word in enumerate(words[: place + 1]) if word == named[1]]
        place = calls[-1] if calls else place
    if place == len(tokens):
        problem = "more is expected" if error == _NO_PLACE else _unquoted(error)
        return _at(text, len(text.rstrip()), problem)
    word = "string" if words[place][0] in "\"'" else f"`{words[place][:40]}`"
    problem = f"this {word} is not expected" if error == _NO_PLACE else _unquoted(error)
    return _at(text, tokens[place].start(), problem)


def _unquoted(error: str) -> str:
    return "this pattern is not valid" if "regex" in error else error.split('"')[0][:160].strip()


def _error_of(text: str) -> str:
    try:
        native.parse(text)
    except (ValueError, OverflowError) as error:
        return str(error)
    return ""


def _ms(duration: timedelta | None) -> int:
    return duration // timedelta(milliseconds=1) if duration else 0


def _variant(member: object) -> str:
    return str(member).rpartition(".")[2]


def _pattern(text: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(text, options)
    except re2.error:
        raise InvalidInputError("the query has a pattern that is not valid, or too large") from None


def _groups(pattern: Any, value: str) -> dict[str, str] | None:
    if not (found := pattern.fullmatch(value)):
        return None
    numbered = {str(number): it or "" for number, it in enumerate((value, *found.groups()))}
    return numbered | {name: it or "" for name, it in found.groupdict().items()}


def _matcher(node: native.Matcher) -> syntax.Matcher:
    op = _MATCH_OPS[_variant(node.op)]
    fullmatch = lru_cache(maxsize=256)(_pattern(node.value).fullmatch) if "~" in op else None
    return syntax.Matcher(node.name, op, node.value, fullmatch)


def _selector(node: native.VectorSelector, window: int) -> Expr:
    name = [syntax.Matcher(NAME, "=", node.name)] if node.name else []
    matchers = (*name, *map(_matcher, node.matchers.matchers))
    selector = syntax.Selector(matchers, _ms(node.offset), window)
    if node.matchers.or_matchers:
        return syntax.Unsupported("`or` among matchers", selector)
    return syntax.Unsupported("the `@` modifier", selector) if node.at else selector


def _binary(node: native.BinaryExpr) -> Expr:
    op, left, right, modifier = str(node.op), _expr(node.lhs), _expr(node.rhs), node.modifier
    if modifier is None:
        return syntax.Binary(op, left, right)
    matching = Grouping(keeps=False)
    if on := modifier.matching:
        matching = Grouping(tuple(on.labels), _variant(on.type) == "Include")
    many, copied = _MANY.get(_variant(modifier.card), ""), tuple(modifier.group_labels or ())
    expr = syntax.Binary(op, left, right, modifier.return_bool, matching, many, copied)
    fills = modifier.fill_values.lhs is not None or modifier.fill_values.rhs is not None
    return syntax.Unsupported("the `fill` modifier", expr) if fills else expr


def _expr(node: native.Expr) -> Expr:
    match node:
        case native.NumberLiteral():
            return syntax.Number(node.val)
        case native.StringLiteral():
            return syntax.Text(node.val)
        case native.ParenExpr():
            return _expr(node.expr)
        case native.UnaryExpr():
            return syntax.Binary("*", syntax.Number(-1.0), _expr(node.expr))
        case native.VectorSelector():
            return _selector(node, 0)
        case native.MatrixSelector():
            return _selector(node.vector_selector, _ms(node.range))
        case native.SubqueryExpr():
            inner = syntax.Subquery(
                _expr(node.expr), _ms(node.range), _ms(node.step), _ms(node.offset)
            )
            return syntax.Unsupported("the `@` modifier", inner) if node.at else inner
        case native.BinaryExpr():
            return _binary(node)
        case native.AggregateExpr():
            by = node.modifier
            grouping = Grouping(tuple(by.labels), _variant(by.type) == "By") if by else Grouping()
            parameter = None if node.param is None else _expr(node.param)
            return syntax.Aggregate(str(node.op), _expr(node.expr), grouping, parameter)
        case native.Call():
            arguments = [_expr(each) for each in node.args]
            if node.func.name == "label_replace" and isinstance(last := arguments[-1], syntax.Text):
                arguments[-1] = syntax.Text(last.value, partial(_groups, _pattern(last.value)))
            return syntax.Call(node.func.name, tuple(arguments))
    raise InvalidInputError("the query has a kind of expression that is not supported")
