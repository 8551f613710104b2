"""Finds the one answer in a model's reply. Stray numbers are never gathered into an action."""

import json
import re
from typing import Any

from aepo.domain.errors import InvalidInputError

_THOUGHT_OPENS = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_THOUGHT_CLOSES = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:(?:step \d+|(?:final )?(?:action|answer|decision|output))\**:[\s*`]*)*", re.IGNORECASE
)
_NUMBERS = re.compile(r"\[?-?\d{1,9}(?:(?:, *| +)-?\d{1,9})*\]?\.?", re.ASCII)
_DECORATION = " \t*`"


def _bare(line: str) -> str:
    line = line.strip(_DECORATION).removeprefix("json").lstrip()
    return _LABEL.sub("", line, count=1)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _json_object(text: str) -> Any:
    try:
        given = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"it is not one JSON object ({error})") from None
    wrapped = given.keys() == {"action"} and isinstance(given["action"], dict)
    return given["action"] if wrapped else given


def answers_in(reply: str) -> list[Any]:
    """Each JSON object and list of whole numbers that has its lines to itself."""
    spoken = _THOUGHT_CLOSES.split(reply)[-1]
    if _THOUGHT_OPENS.search(spoken):
        raise InvalidInputError("it ends inside its reasoning")
    lines = [_bare(line) for line in spoken.splitlines()]
    answers = []
    opens = [number for number, line in enumerate(lines) if line.startswith("{")]
    closes = [number for number, line in enumerate(lines) if line.endswith("}")]
    if opens and closes and opens[0] <= closes[-1]:
        block = slice(opens[0], closes[-1] + 1)
        answers.append(_json_object("\n".join(lines[block])))
        del lines[block]
    numeric = filter(_NUMBERS.fullmatch, lines)
    return answers + [list(map(int, re.findall(r"-?\d+", line))) for line in numeric]
