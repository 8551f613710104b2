"""What a format's reader hands back: the runbook, and the places of its numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from aepo.application.pipeline.runbooks import NamedRunbook, TunableParameter
from aepo.domain.pipeline.scaling.runbook import Runbook

Span = tuple[int, int]
Edits = Mapping[Span, str]


class WrittenParameter(NamedTuple):
    parameter: TunableParameter
    span: Span
    unit: float = 1.0
    """The parameter's value for a written 1."""


@dataclass(frozen=True)
class ParsedRunbook:
    named: NamedRunbook
    parameters: tuple[WrittenParameter, ...]
    reread: Callable[[Edits], Runbook]


def edited(text: str, edits: Edits) -> str:
    parts, done = [], 0
    for (start, end), replacement in sorted(edits.items()):
        parts += [text[done:start], replacement]
        done = end
    return "".join([*parts, text[done:]])
