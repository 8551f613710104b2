"""One named policy for an environment in which one task needs a rule of its own."""

from collections.abc import Callable
from dataclasses import dataclass

from aepo.application.research.episodes.environment import Rule
from aepo.domain.environments.core.task import AnyTask


@dataclass(frozen=True)
class RuleByTask:
    """Makes `special`'s rule for the task of that name, and `usual`'s for the others."""

    usual: Callable[[AnyTask], Rule]
    name: str
    special: Callable[[], Rule]

    def __call__(self, task: AnyTask) -> Rule:
        return self.special() if task.name == self.name else self.usual(task)
