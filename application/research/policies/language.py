"""A language model as a policy. Whatever it did not choose itself is flagged."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

from aepo.application.clock import Clock
from aepo.application.research.episodes.briefing import Briefing
from aepo.application.research.policies.base import FALLBACK, Actor, Choice, Policy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

LLM = "llm"
ASKED_AGAIN = "asked_again"
UNPARSABLE = "unparsable"
CUT_OFF = "cut_off"
OUT_OF_TIME = "out_of_time"
UNREACHABLE, RATE_LIMITED, BAD_RESPONSE = "unreachable", "rate_limited", "bad_response"


class RequestedCall(NamedTuple):
    """A tool call as a model wrote it. Its arguments should be a JSON object."""

    id: str
    name: str
    arguments: str


class Turn(NamedTuple):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[RequestedCall, ...] = ()
    answers: str | None = None
    """The id of the call whose result it is."""

    def message(self) -> dict[str, Any]:
        """As OpenAI's chat API has it."""
        message: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.calls:
            message["tool_calls"] = [
                {"id": key, "type": "function", "function": {"name": name, "arguments": arguments}}
                for key, name, arguments in self.calls
            ]
        return message if self.answers is None else message | {"tool_call_id": self.answers}


class NoReplyError(Exception):
    """This call failed, and the next may not. The message is one word, which becomes a flag."""


def is_outage(failure: str | None) -> bool:
    """Whether a call failed for a reason that is no fault of the model's."""
    return (failure or "").startswith((UNREACHABLE, RATE_LIMITED, BAD_RESPONSE, "http_5"))


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    """Whether it reached its limit of tokens."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    answered_as: Mapping[str, Any] = MappingProxyType({})
    """The model as its server names it, and the settings that were sent."""
    calls: tuple[RequestedCall, ...] = ()


class Call(NamedTuple):
    sent: Sequence[Turn]
    seconds: float
    reply: Reply | None = None
    failure: str | None = None


class ChatModel(Protocol):
    def reply(self, conversation: Sequence[Turn], seconds_left: float) -> Reply:
        """Raises NoReplyError, or AepoError when no later call could succeed."""


def timed_reply(
    model: ChatModel,
    conversation: Sequence[Turn],
    deadline: float,
    clock: Clock,
    listener: Callable[[Call], None],
) -> Reply:
    if (asked_at := clock.seconds()) >= deadline:
        raise NoReplyError(OUT_OF_TIME)
    try:
        reply = model.reply(conversation, deadline - asked_at)
    except NoReplyError as failure:
        listener(Call(conversation, clock.seconds() - asked_at, failure=str(failure)))
        raise
    listener(Call(conversation, clock.seconds() - asked_at, reply))
    return reply


@dataclass(frozen=True)
class LanguagePolicy:
    model: ChatModel
    briefing: Briefing
    fallback: Policy
    clock: Clock
    seconds_per_episode: float
    name: str = LLM
    lockstep: bool = False
    listener: Callable[[Call], None] = lambda _call: None

    def start(self, task: AnyTask, seed: int) -> Actor:
        instructions = Turn("system", self.briefing.instructions(task))
        deadline = self.clock.seconds() + self.seconds_per_episode
        stand_in = self.fallback.start(task, seed)
        earlier: deque[tuple[Turn, Turn]] = deque(maxlen=self.briefing.memory_for(task))
        steps = count(1)

        def act(observation: Any) -> Choice:
            question = Turn("user", f"Step {next(steps)}\n{self.briefing.describe(observation)}")
            # Asked on every step, so that what it does on one doesn't depend on earlier failures.
            spare = stand_in(observation).action
            try:
                conversation = [instructions, *chain.from_iterable(earlier), question]
                choice = self._ask(conversation, observation, deadline)
            except NoReplyError as failure:
                # Left out of its memory, or it would copy an action that it never chose.
                return Choice(spare, (FALLBACK, str(failure)))
            earlier.append((question, Turn("assistant", self.briefing.write(choice.action))))
            return choice

        return act

    def _ask(self, conversation: list[Turn], observation: Any, deadline: float) -> Choice:
        for flags in ((), (ASKED_AGAIN,)):
            reply, cut_off, *_ = timed_reply(
                self.model, conversation, deadline, self.clock, self.listener
            )
            try:  # Even if it was cut off, the action may have come before the limit did.
                return Choice(self.briefing.parse(reply, observation), flags)
            except InvalidInputError as error:
                complaint = f"That can't be used: {error}. Reply with the action alone."
                conversation = [*conversation, Turn("assistant", reply), Turn("user", complaint)]
        raise NoReplyError(CUT_OFF if cut_off else UNPARSABLE)

    def heard_by(self, listener: Callable[[Call], None]) -> Policy:
        return replace(self, listener=listener)


class Audible(Policy, Protocol):
    def heard_by(self, listener: Callable[[Call], None]) -> Policy:
        """The same policy, telling the listener of each call to its model."""


@dataclass(frozen=True)
class ModelPolicy:
    """A language policy, perhaps behind a veto, whose calls can be listened to."""

    language: Audible
    wrap: Callable[[Policy], Policy] = lambda policy: policy
    name: str = LLM
    lockstep: bool = False

    def heard_by(self, listener: Callable[[Call], None]) -> Policy:
        return self.wrap(self.language.heard_by(listener))

    def start(self, task: AnyTask, seed: int) -> Actor:
        return self.wrap(self.language).start(task, seed)
