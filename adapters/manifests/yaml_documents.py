"""Reads Kubernetes manifests as dicts, lists and text that knows its place in the file.

Nodes are only composed, so no tag can construct anything. A manifest may hold secrets, so no
error quotes the file.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import ComposerError, MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from aepo.adapters.manifests.parsed_runbook import Span
from aepo.adapters.storage.nesting import MAX_DEPTH, too_deep
from aepo.adapters.storage.toml_file import MAX_CHARACTERS
from aepo.domain.errors import InvalidInputError

MAX_ALIASED_VALUES = 100_000
HELM = "it is a Helm template: render it with `helm template`, and give the result"

_TEMPLATE = re.compile(r"^[^#\n\"'{]*\{\{", re.MULTILINE)
_NULLS = ("", "~", "null", "Null", "NULL")
_DOCUMENT = re.compile(r"^(?=---(?:\s|\Z))", re.MULTILINE)
_OWN_KIND = re.compile(r"^kind:[ \t]+[\"']?(\w+)", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z0-9][\w./-]{0,79}")


class Scalar(str):
    span: Span
    line: int
    aliased = False


class Table(dict[str, Any]):
    line: int


def shown(name: object) -> str:
    """A key or a name, for a message. A slip can put a value, and so a secret, in its place."""
    return f"'{name}'" if _NAME.fullmatch(str(name)) else "(not a name)"


class _Values:
    """An alias is the very node that it names, so a node that is met again is aliased."""

    def __init__(self) -> None:
        self._met: set[Node] = set()
        self._scalars: dict[Node, Scalar] = {}
        self._aliased = 0
        self.offset, self.first_line = 0, 1

    def of(self, node: Node, level: int = 0) -> Any:
        aliased, line = node in self._met, self.first_line + node.start_mark.line
        self._met.add(node)
        self._aliased += aliased
        if self._aliased > MAX_ALIASED_VALUES:
            raise InvalidInputError(
                f"by line {line}, its aliases expand to over {MAX_ALIASED_VALUES:,} values"
            )
        if level > MAX_DEPTH:
            raise too_deep(f"through an alias, line {line}")
        if isinstance(node, SequenceNode):
            return [self.of(item, level + 1) for item in node.value]
        if isinstance(node, MappingNode):
            pairs = [[self.of(part, level + 1) for part in pair] for pair in node.value]
            return _mapping(pairs, line)
        scalar = self._scalars.setdefault(node, Scalar(node.value))
        scalar.span = self.offset + node.start_mark.index, self.offset + node.end_mark.index
        scalar.line, scalar.aliased = line, aliased
        return None if not getattr(node, "style", None) and scalar in _NULLS else scalar


def _mapping(pairs: list[list[Any]], line: int) -> Table:
    own = Table()
    own.line = line
    for key, value in pairs:
        if isinstance(key, dict | list):
            raise YAMLError
        if key in own:
            raise InvalidInputError(f"the mapping at line {line} has the key {shown(key)} twice")
        own[key] = value
    merged = own.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        if not isinstance(other, dict):
            raise InvalidInputError(f"the mapping at line {line} merges what is not a mapping")
        own |= {key: value for key, value in other.items() if key not in own}
    return own


def documents_in(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Each document's offset, first line, text, and `kind` where that shows without parsing."""
    offset, line, directives = 0, 1, ""
    for part in _DOCUMENT.split(text):
        if re.search(r"^%YAML ", part, re.MULTILINE) and not directives:
            directives = part
            continue
        part, directives, kind = directives + part, "", _OWN_KIND.search(part)
        yield offset, line, part, kind[1] if kind else ""
        offset, line = offset + len(part), line + part.count("\n")


def _parsed(text: str, values: _Values) -> list[Any]:
    def place(error: Exception) -> str:
        mark = getattr(error, "problem_mark", None)
        return f"line {values.first_line + (mark.line if mark else 0)}"

    yaml = YAML(typ="base", pure=True)
    yaml.max_depth = MAX_DEPTH + 1
    yaml.composer.warn_double_anchors = False
    try:
        return [values.of(node) for node in yaml.compose_all(text)]
    except InvalidInputError:
        raise
    except MaxDepthExceededError as error:
        raise too_deep(place(error)) from None
    except ComposerError as error:
        raise InvalidInputError(f"{place(error)} has an alias with no anchor before it") from None
    except (YAMLError, AssertionError, ValueError) as error:
        if _TEMPLATE.search(text):
            raise InvalidInputError(HELM) from None
        mark = getattr(error, "problem_mark", None)
        column = f", column {mark.column + 1}" if mark else ""
        raise InvalidInputError(f"it is not valid YAML at {place(error)}{column}") from None


def manifests_in(text: str, kinds: Collection[str] | None = None) -> list[Table]:
    """Each document of the file, and each item of one that is a list.

    Documents that are plainly of none of these `kinds` aren't parsed, since that is slow.
    """
    wanted = [
        (offset, line, part)
        for offset, line, part, kind in documents_in(text)
        if part.strip("- \r\n")
        and (not kinds or not kind or kind in kinds or kind.endswith("List"))
    ]
    characters = 0
    for _, line, part in wanted:
        # Starting a parser costs as much as reading a hundred characters.
        if (characters := characters + max(len(part), 100)) > MAX_CHARACTERS:
            raise InvalidInputError(
                f"with the document at line {line}, over {MAX_CHARACTERS:,} characters of it "
                "would have to be read: give only the objects that matter"
            )
    found, values = [], _Values()
    for values.offset, values.first_line, part in wanted:
        for document in _parsed(part, values):
            items = document.get("items") if isinstance(document, dict) else document
            found += items if isinstance(items, list) else [document]
    return [each for each in found if isinstance(each, Table)]
