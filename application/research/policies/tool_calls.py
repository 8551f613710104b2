"""Policies for an environment of text and tools: a language model's calls, and random ones."""

import json
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from aepo.application.clock import Clock
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.policies.base import FALLBACK, Actor, Choice, Policy
from aepo.application.research.policies.language import (
    ASKED_AGAIN,
    CUT_OFF,
    LLM,
    Call,
    ChatModel,
    NoReplyError,
    Reply,
    RequestedCall,
    Turn,
    timed_reply,
)
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.core.tools import Parameter, Toolbox, ToolCall, ToolResult

LEFT = "left"
"""Flags the stop of a model that was reminded of its tools, and still called none."""
_REMINDER = "Only your tool calls have any effect. Call a tool, or say nothing more to stop."


def _refuse_constant(name: str) -> Any:
    raise ValueError(name)


def call_from(requested: RequestedCall) -> ToolCall:
    """Arguments that are no JSON object become one that the environment refuses, in words."""
    try:
        arguments = json.loads(requested.arguments or "{}", parse_constant=_refuse_constant)
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        arguments = {"(not a JSON object)": requested.arguments}
    return ToolCall(requested.name[:200], arguments)


@dataclass(frozen=True)
class ToolCallingPolicy:
    """It sees the whole conversation. If it can't be asked, the episode is left as it stands."""

    model: ChatModel
    toolbox: Toolbox
    clock: Clock
    seconds_per_episode: float
    name: str = LLM
    lockstep: bool = False
    listener: Callable[[Call], None] = lambda _call: None

    def start(self, task: AnyTask, seed: int) -> Actor:
        conversation = [Turn("system", self.toolbox.briefing)]
        deadline = self.clock.seconds() + self.seconds_per_episode
        unanswered: deque[RequestedCall] = deque()

        def act(result: ToolResult) -> Choice:
            if unanswered:
                conversation.append(Turn("tool", result.text, answers=unanswered.popleft().id))
            else:
                conversation.append(Turn("user", result.text))
            flags: tuple[str, ...] = ()
            try:
                while not unanswered:
                    reply = self._ask(conversation, deadline)
                    conversation.append(Turn("assistant", reply.text, reply.calls))
                    unanswered.extend(reply.calls)
                    if not unanswered and flags:
                        why = (FALLBACK, CUT_OFF) if reply.cut_off else (LEFT,)
                        return Choice(self.toolbox.stop, why)
                    if not unanswered:
                        conversation.append(Turn("user", _REMINDER))
                        flags = (ASKED_AGAIN,)
            except NoReplyError as failure:
                return Choice(self.toolbox.stop, (FALLBACK, str(failure)))
            return Choice(call_from(unanswered[0]), flags)

        return act

    def heard_by(self, listener: Callable[[Call], None]) -> Policy:
        return replace(self, listener=listener)

    def _ask(self, conversation: list[Turn], deadline: float) -> Reply:
        return timed_reply(self.model, [*conversation], deadline, self.clock, self.listener)


@dataclass(frozen=True)
class RandomCalls:
    """Any tool, with any of its choices and numbers. It knows no names, so it writes no text."""

    toolbox: Toolbox
    randomness: RandomSource
    name: str = "random"
    lockstep: bool = False

    def start(self, task: AnyTask, seed: int) -> Actor:
        generator, tools = self.randomness.generator(seed), self.toolbox.tools

        def any_value(parameter: Parameter) -> Any:
            if parameter.span:
                return round(generator.uniform(*parameter.span))
            return parameter.choices[int(generator.integers(len(parameter.choices)))]

        def act(_result: ToolResult) -> Choice:
            tool = tools[int(generator.integers(len(tools)))]
            drawn = {p.name: any_value(p) for p in tool.parameters if p.span or p.choices}
            return Choice(ToolCall(tool.name, drawn))

        return act
