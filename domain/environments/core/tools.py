"""Environments of text and tools: an action is a call of a named tool, and its result is text."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from aepo.domain.errors import InvalidInputError

LONGEST_ARGUMENT = 2000
_LONGEST_ECHO = 60


class Parameter(NamedTuple):
    name: str
    description: str
    default: str | float | None = None
    """None if it must be given."""
    choices: Sequence[str] = ()
    span: tuple[float, float] | None = None
    """The least and the most, if it is a number. Otherwise it is text."""


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Sequence[Parameter]


class ToolCall(NamedTuple):
    tool: str
    arguments: Mapping[str, Any] = MappingProxyType({})


class ToolResult(NamedTuple):
    """The observation. A call that makes no sense is a step like any other, and says why."""

    text: str
    failed: bool = False
    briefing: str | None = None
    """Only the first observation has it."""


class Toolbox(NamedTuple):
    briefing: str
    tools: Sequence[Tool]
    stop: ToolCall
    """What a player who leaves is taken to have called. It ends the episode."""

    def checked(self, call: ToolCall) -> dict[str, Any]:
        """The call's arguments with their defaults, or an error that a model can act on."""
        tool = next((each for each in self.tools if each.name == call.tool), None)
        if tool is None:
            names = ", ".join(each.name for each in self.tools)
            raise InvalidInputError(f"there is no tool {echo(call.tool)}: choose from {names}")
        known = [each.name for each in tool.parameters]
        for name in call.arguments:
            if name not in known:
                raise InvalidInputError(
                    f"{tool.name} has no argument {echo(name)}: it takes {', '.join(known)}"
                )
        return {each.name: _value(each, call.arguments.get(each.name)) for each in tool.parameters}


def echo(given: object) -> str:
    """A player's own words, quoted in one short line."""
    text = repr(given)
    return text if len(text) <= _LONGEST_ECHO else text[:_LONGEST_ECHO] + "..."


def number_within(name: str, given: object, least: float, most: float) -> float:
    """Models write 5 and "5" alike."""
    try:
        number = float(str(given))
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise InvalidInputError(
            f"{name} must be a number from {least:g} to {most:g}, not {echo(given)}"
        )
    return number


def _value(parameter: Parameter, given: object) -> str | float:
    name, _, default, choices, span = parameter
    if given is None or given == "":
        if default is None:
            options = f": choose from {', '.join(choices)}" if choices else ""
            raise InvalidInputError(f"the argument {name} is missing{options}")
        return default
    if span:
        return number_within(name, given, *span)
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        raise InvalidInputError(f"{name} must be text, not {echo(given)}")
    if len(text := str(given).strip()) > LONGEST_ARGUMENT:
        raise InvalidInputError(f"{name} is longer than {LONGEST_ARGUMENT:,} characters")
    if choices and text not in choices:
        raise InvalidInputError(f"{name} can't be {echo(text)}: choose from {', '.join(choices)}")
    return text
