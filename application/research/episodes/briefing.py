"""The port through which an environment talks to a language model."""

from typing import Any, Protocol

from aepo.domain.environments.core.task import AnyTask


class Briefing(Protocol):
    """Built from the task and observations alone, so a model never sees `info` or a reward."""

    def memory_for(self, task: AnyTask) -> int:
        """How many of its earlier turns the model is shown."""

    def instructions(self, task: AnyTask) -> str: ...

    def describe(self, observation: Any) -> str: ...

    def write(self, action: Any) -> str:
        """As the model should have written it."""

    def parse(self, reply: str, observation: Any) -> Any:
        """The action, or InvalidInputError with a reason that the model can act on."""
