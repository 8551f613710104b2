"""Reads Kubernetes manifests as dicts, lists and text that knows its place in the file.

Only the parser's events are used, so no tag can construct anything. A manifest may hold secrets,
so no error quotes the file.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scanner import RoundTripScanner

from aepo.adapters.manifests.parsed_runbook import Span
from aepo.adapters.schemas.codec import quoted
from aepo.adapters.storage.nesting import MAX_DEPTH, too_deep
from aepo.domain.errors import InvalidInputError

MAX_ALIASED_VALUES = 100_000
HELM = "it is a Helm template: render it with `helm template`, and give the result"

_TEMPLATE = re.compile(r"^[^#\n\"']*\{\{", re.MULTILINE)
_NULLS = ("", "~", "null", "Null", "NULL")


class Scalar(str):
    span: Span
    aliased = False


class _Node(NamedTuple):
    value: Any
    size: int
    depth: int


class _Scanner(RoundTripScanner):
    """It reads far ahead of the events, at a cost that grows with the square of the depth."""

    def fetch_more_tokens(self) -> Any:
        if self.flow_level > MAX_DEPTH:
            raise too_deep("it")
        return super().fetch_more_tokens()


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0

    def documents(self) -> Iterator[Any]:
        for event in self._stream:
            if isinstance(event, events.DocumentStartEvent):
                self._anchors.clear()
                yield self._node(next(self._stream), 0).value

    def _node(self, event: Any, level: int) -> _Node:
        line = event.start_mark.line + 1
        if level > MAX_DEPTH:
            raise too_deep("it")
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, level, line)
        if isinstance(event, events.ScalarEvent):
            scalar = Scalar(event.value)
            scalar.span = (event.start_mark.index, event.end_mark.index)
            node = _Node(None if not event.style and scalar in _NULLS else scalar, 1, 0)
        else:
            parts = []
            while not isinstance(inner := next(self._stream), events.CollectionEndEvent):
                parts.append(self._node(inner, level + 1))
            values = [part.value for part in parts]
            node = _Node(
                _mapping(values, line) if isinstance(event, events.MappingStartEvent) else values,
                1 + sum(part.size for part in parts),
                1 + max((part.depth for part in parts), default=0),
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, level: int, line: int) -> _Node:
        if (node := self._anchors.get(anchor)) is None:
            raise InvalidInputError(f"line {line} has an alias with no finished anchor before it")
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_VALUES:
            raise InvalidInputError(f"its aliases expand to over {MAX_ALIASED_VALUES:,} values")
        if level + node.depth > MAX_DEPTH:
            raise too_deep("it")
        _mark_aliased(node.value)
        return node


def _mark_aliased(value: Any) -> None:
    if isinstance(value, Scalar):
        value.aliased = True
    elif value:
        for inner in value.values() if isinstance(value, dict) else value:
            _mark_aliased(inner)


def _mapping(keys_and_values: list[Any], line: int) -> dict[str, Any]:
    own: dict[str, Any] = {}
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
        if isinstance(key, dict | list):
            raise YAMLError
        if key in own:
            raise InvalidInputError(f"the mapping at line {line} has the key {quoted(key)} twice")
        own[key] = value
    merged = own.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        if not isinstance(other, dict):
            raise InvalidInputError(f"the mapping at line {line} merges what is not a mapping")
        own |= {key: value for key, value in other.items() if key not in own}
    return own


def manifests_in(text: str) -> list[dict[str, Any]]:
    """Each document of the file, and each item of one that is a list."""
    yaml = YAML(typ="rt")
    yaml.Scanner = _Scanner
    try:
        documents = list(_Builder(yaml.parse(text)).documents())
    except InvalidInputError:
        raise
    except (YAMLError, AssertionError, ValueError) as error:
        if _TEMPLATE.search(text):
            raise InvalidInputError(HELM) from None
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InvalidInputError(f"it is not valid YAML{place}") from None
    found = []
    for document in documents:
        items = document.get("items") if isinstance(document, dict) else None
        found += items if isinstance(items, list) else [document]
    return [each for each in found if isinstance(each, dict)]
