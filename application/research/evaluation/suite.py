"""The benchmark's tasks, which each environment declares with its published figures."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

# Every published figure is a mean over these episodes: `aepo evaluate --episodes 500`.
SUITE_EPISODES = 500


class Figure(NamedTuple):
    score: float
    source: str
    """A few words on which policy scored it, or on how a ceiling was found."""


class SuiteTask(NamedTuple):
    task: str
    blind: Figure
    """The best blind policy that `aepo exploits` finds."""
    runbook: Figure
    best_known: Figure
    """The best policy that sees only the observations."""
    ceiling: Figure

    def normalized(self, score: Any) -> Any:
        """0 for the best blind policy and 1 for the ceiling. It takes a number or an array."""
        return (score - self.blind.score) / (self.ceiling.score - self.blind.score)


class Case(NamedTuple):
    """A task to grade on, with its figures if it is graded as part of the suite."""

    task: AnyTask
    published: SuiteTask | None = None


class Contributor(Protocol):
    @property
    def suite(self) -> Sequence[SuiteTask]: ...

    def task(self, name: object) -> AnyTask: ...


def suite_cases(
    environments: Iterable[Contributor], env: str | None = None, task: str | None = None
) -> list[Case]:
    """The whole suite, or the part of it with these names."""
    cases = [Case(each.task(entry.task), entry) for each in environments for entry in each.suite]
    if chosen := [c for c in cases if env in (None, c.task.env) and task in (None, c.task.name)]:
        return chosen
    wanted = " ".join(filter(None, (env, task)))
    held = ", ".join(f"{case.task.env} {case.task.name}" for case in cases)
    raise InvalidInputError(f"the suite has no {wanted}: it holds {held}")
