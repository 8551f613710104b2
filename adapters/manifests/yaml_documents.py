"""Reads Kubernetes manifests as dicts, lists and text that knows its place in the file.

Nodes are only composed, so no tag can construct anything. A manifest may hold secrets, so no
error quotes the file.
"""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import ComposerError, MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from aepo.adapters.manifests.parsed_runbook import Span
from aepo.adapters.schemas.base import quoted
from aepo.adapters.storage.nesting import MAX_DEPTH, too_deep
from aepo.domain.errors import InvalidInputError

MAX_ALIASED_VALUES = 100_000
HELM = "it is a Helm template: render it with `helm template`, and give the result"

_TEMPLATE = re.compile(r"^[^#\n\"']*\{\{", re.MULTILINE)
_NULLS = ("", "~", "null", "Null", "NULL")


class Scalar(str):
    span: Span
    aliased = False


class _Values:
    """An alias is the very node that it names, so a node that is met again is aliased."""

    def __init__(self) -> None:
        self._met: set[Node] = set()
        self._scalars: dict[Node, Scalar] = {}
        self._aliased = 0

    def of(self, node: Node, level: int = 0) -> Any:
        aliased = node in self._met
        self._met.add(node)
        self._aliased += aliased
        if self._aliased > MAX_ALIASED_VALUES:
            raise InvalidInputError(f"its aliases expand to over {MAX_ALIASED_VALUES:,} values")
        if level > MAX_DEPTH:
            raise too_deep("through an alias, it")
        if isinstance(node, SequenceNode):
            return [self.of(item, level + 1) for item in node.value]
        if isinstance(node, MappingNode):
            pairs = [[self.of(part, level + 1) for part in pair] for pair in node.value]
            return _mapping(pairs, node.start_mark.line + 1)
        scalar = self._scalars.setdefault(node, Scalar(node.value))
        scalar.span, scalar.aliased = (node.start_mark.index, node.end_mark.index), aliased
        return None if not getattr(node, "style", None) and scalar in _NULLS else scalar


def _mapping(pairs: list[list[Any]], line: int) -> dict[str, Any]:
    own: dict[str, Any] = {}
    for key, value in pairs:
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
    yaml, values = YAML(typ="base", pure=True), _Values()
    yaml.max_depth = MAX_DEPTH + 1
    yaml.composer.warn_double_anchors = False
    try:
        documents = [values.of(node) for node in yaml.compose_all(text)]
    except InvalidInputError:
        raise
    except MaxDepthExceededError:
        raise too_deep("it") from None
    except ComposerError as error:
        line = error.problem_mark.line + 1
        raise InvalidInputError(f"line {line} has an alias with no anchor before it") from None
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
