"""An environment of text and tools as JSON: its calls, its results and its tools' schemas."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, JsonValue, ValidationError

from aepo.adapters.schemas.base import first_problem, quoted
from aepo.adapters.schemas.sealed import LazySchema
from aepo.domain.environments.core.tools import Parameter, Tool, ToolCall, ToolResult
from aepo.domain.errors import InvalidInputError


class ToolAction(LazySchema):
    """A call of one of the tools that the briefing describes."""

    type: Literal["call_tool"] = Field("call_tool", description="As OpenEnv's clients send it")
    tool_name: str = Field(max_length=200)
    arguments: dict[str, JsonValue] = Field({})


class ToolObservation(LazySchema):
    """What the last call gave."""

    text: str
    failed: bool = Field(description="Whether the call was refused. The text then says why")
    briefing: str | None = Field(description="The goal and the tools. Only a reset gives it")


class ToolCodec:
    observation_model = ToolObservation
    action_model = ToolAction
    cosmetic_fields: frozenset[str] = frozenset()

    def observation_json(self, observation: ToolResult) -> dict[str, Any]:
        return observation._asdict()

    def action_json(self, action: ToolCall) -> dict[str, Any]:
        return {"tool_name": action.tool, "arguments": dict(action.arguments)}

    def parse_action(self, given: object, observation: object) -> ToolCall:
        if isinstance(given, ToolCall):
            given = self.action_json(given)
        if not isinstance(given, ToolAction | Mapping):
            raise InvalidInputError(f"an action has a tool_name and arguments, not {quoted(given)}")
        try:
            action = ToolAction.model_validate(given)
        except ValidationError as error:
            raise InvalidInputError(first_problem(error)) from None
        return ToolCall(action.tool_name, action.arguments)


def _property(parameter: Parameter) -> dict[str, Any]:
    about: dict[str, Any] = {"type": "string", "description": parameter.description}
    if parameter.span:
        about |= {"type": "number", "minimum": parameter.span[0], "maximum": parameter.span[1]}
    return about | ({"enum": list(parameter.choices)} if parameter.choices else {})


def arguments_schema(tool: Tool) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {each.name: _property(each) for each in tool.parameters},
        "required": [each.name for each in tool.parameters if each.default is None],
    }


def function_schema(tool: Tool) -> dict[str, Any]:
    """As OpenAI's API and chat templates take a tool."""
    about = {"name": tool.name, "description": tool.description}
    return {"type": "function", "function": about | {"parameters": arguments_schema(tool)}}
