"""An environment of text and tools for TRL, which offers a model each public method as a tool."""

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Any, Literal

from aepo.adapters.rl.trl_env import OVER, shown_text
from aepo.application.research.episodes.session import Session
from aepo.domain.environments.core.tools import Tool, ToolCall


def _method(tool: Tool) -> Callable[..., str]:
    """TRL reads the schema from the signature and the docstring."""

    def call(self: Any, **arguments: Any) -> str:
        session: Session = self._session
        if not session.running:
            return OVER
        action = session.environment.codec.parse_action(ToolCall(tool.name, arguments), None)
        return shown_text(session.environment, session.step(action))

    parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
    for name, _, default, choices, span in tool.parameters:
        kind: Any = Literal[tuple(choices)] if choices else float if span else str
        usual = Parameter.empty if default is None else default
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=usual, annotation=kind))
    described = "".join(f"\n    {each.name}: {each.description}" for each in tool.parameters)
    call.__name__ = call.__qualname__ = tool.name
    call.__doc__ = f"{tool.description}\n\nArgs:{described}"
    call.__annotations__ = {each.name: each.annotation for each in parameters[1:]}
    vars(call)["__signature__"] = Signature(parameters)
    return call


def _get_reward(self: Any) -> float:
    """The score, once an episode that the model left has been played out."""
    session: Session = self._session
    return (session.leave() if session.running else session.episode).score


def with_named_tools(base: type[Any], tools: Sequence[Tool]) -> type[Any]:
    """A subclass whose tools are these, in place of the one `act` that takes any action."""
    methods = {"act": None, "get_reward": _get_reward}
    return type(base.__name__, (base,), methods | {each.name: _method(each) for each in tools})
