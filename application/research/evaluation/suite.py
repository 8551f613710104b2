"""The benchmark's tasks, which each environment declares with its published figures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

# Every published figure is a mean over these episodes: `aepo evaluate --episodes 500`.
SUITE_EPISODES = 500
FIGURES = ("blind", "runbook", "best_known", "ceiling")


class Figure(NamedTuple):
    score: float
    source: str
    """The policy or script that scored it, or a few words on how a ceiling was found."""


class SuiteTask(NamedTuple):
    task: str
    blind: Figure
    """The best blind policy that `aepo exploits` finds."""
    runbook: Figure
    best_known: Figure
    """The best policy that sees only the observations."""
    ceiling: Figure


class Yardstick(NamedTuple):
    """A task's figures for one sample of seeds."""

    published: SuiteTask
    replayed: Mapping[str, float]
    """By kind, those that were scored on this very sample."""

    def score(self, kind: str) -> float:
        figure: Figure = getattr(self.published, kind)
        return self.replayed.get(kind, figure.score)

    def normalized(self, score: Any) -> Any:
        """0 for the best blind policy and 1 for the ceiling. It takes a number or an array.

        The unit is the published one, since on a few seeds the two ends may even cross.
        """
        unit = self.published.ceiling.score - self.published.blind.score
        return (score - self.score("blind")) / unit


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
