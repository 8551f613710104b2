"""A prompt and a reply parser for any environment, made from its schemas."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from aepo.adapters.schemas.replies import answers_in
from aepo.application.research.episodes.briefing import Briefing
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import JsonCodec
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError


def compact(document: object, *, ensure_ascii: bool = False) -> str:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=ensure_ascii)


@cache
def _schema_of(model: type[Any]) -> str:
    return compact(model.model_json_schema())


def glossary(model: type[Any]) -> str:
    return "\n".join(
        f"- {name}: {about.description}" if about.description else f"- {name}"
        for name, about in model.model_fields.items()
    )


@dataclass(frozen=True)
class JsonBriefing:
    codec: JsonCodec
    rules: Callable[[Any], str]
    """The task's rules in words, with the task's own numbers."""
    memory: int = 8
    longer_memory: Mapping[str, int] = field(default_factory=dict)
    """By name, for the tasks that can't be played without one."""
    accepts_numbers: ClassVar[bool] = False

    def memory_for(self, task: AnyTask) -> int:
        return self.longer_memory.get(task.name, self.memory)

    def instructions(self, task: AnyTask) -> str:
        return "\n\n".join(
            (
                self.rules(task),
                f"Your task: {task.summary} It lasts at most {task.max_steps} steps.",
                f"Each step you are shown:\n{glossary(self.codec.observation_model)}",
                self.reply_format(),
            )
        )

    def reply_format(self) -> str:
        model: Any = self.codec.action_model
        schema = _schema_of(model)
        return f"Reply with one JSON object that fits this schema, and nothing else:\n{schema}"

    def describe(self, observation: Any) -> str:
        return compact(self.codec.observation_json(observation))

    def write(self, action: Any) -> str:
        return compact(self.codec.action_json(action))

    def parse(self, reply: str, observation: Any) -> Any:
        answers = [a for a in answers_in(reply) if self.accepts_numbers or isinstance(a, dict)]
        if not answers:
            raise InvalidInputError("no line of it is an action in the format asked for")
        first, *others = (self.codec.parse_action(answer, observation) for answer in answers)
        if any(other != first for other in others):
            raise InvalidInputError("it holds more than one action")
        return first


def briefing_of(environment: Environment) -> Briefing:
    return environment.briefing or JsonBriefing(environment.codec, lambda _: environment.summary)


def instructions_for(environment: Environment, task: AnyTask) -> str:
    """What a language model is told first, whichever way it comes in."""
    if environment.toolbox:
        return environment.toolbox.briefing
    return briefing_of(environment).instructions(task)


def require(possible: bool, problem: str) -> None:
    if not possible:
        raise InvalidInputError(problem)
