"""`aepo.evaluate`."""

import os
from collections.abc import Mapping
from typing import Any

from aepo._container import library_container
from aepo.adapters.learning.foreign_policy import foreign_policy, is_model
from aepo.adapters.learning.policy_names import for_task
from aepo.adapters.storage.scenario_file import reading_scenario_files
from aepo.application.research.evaluation.evaluate import (
    DEFAULT_EPISODES,
    DEFAULT_FIRST_SEED,
    Evaluate,
)
from aepo.application.research.evaluation.suite import SUITE_EPISODES, Case, suite_cases
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.language import LLM
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.registry import CATALOG, DEFAULT_ENV


def evaluate(
    policy: Any,
    env: str | None = None,
    task: str | None = None,
    *,
    suite: bool = False,
    episodes: int | None = None,
    seed: int = DEFAULT_FIRST_SEED,
    audit: str | os.PathLike[str] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Grades a policy, and returns what `aepo evaluate --json` prints.

    `policy` is one of these:

    - a name or path that the command's `--policy` takes, other than `llm`;
    - a Stable-Baselines3 or sb3-contrib model;
    - a function from a batch of Gymnasium observations to a batch of actions. It may also take
      `masks`, `starts` and `state` by name; with `state`, it returns `(actions, state)`;
    - a list of any of those, one for each training seed, to get their interquartile mean;
    - a dict of any of the above by name, to compare them on the same episodes.

    `env` is an `--env` name or a Gymnasium id, and is the rail by default. Without a `task`, all
    its tasks are played. With `suite`, those two choose a part of the suite. Other keywords are the
    task's options, such as `scenario`.
    """
    cases = _cases(env, task, suite, options)
    players: dict[str, Any] = {}
    methods: dict[str, list[str]] = {}
    for name, given in (policy if isinstance(policy, Mapping) else {_name(policy): policy}).items():
        if isinstance(given, list | tuple):
            methods[name] = [f"{name}[{number}]" for number in range(len(given))]
            players |= zip(methods[name], given, strict=True)
        else:
            players[name] = given
    if not players:
        raise InvalidInputError("there is no policy to grade")
    container = library_container()
    grade = container.grade(Evaluate(container.runner(container.audit_trail(audit))))
    report: dict[str, Any] = grade(
        cases,
        lambda task: {name: _policy(name, given, task) for name, given in players.items()},
        (SUITE_EPISODES if suite else DEFAULT_EPISODES) if episodes is None else episodes,
        seed,
        methods,
    )
    changes = {name: value for name, value in options.items() if name != "scenario"}
    return report | {"options": changes} if changes else report


def _cases(env: str | None, task: str | None, suite: bool, options: dict[str, Any]) -> list[Case]:
    env = next((each.name for each in CATALOG if each.gym_id == env), env)
    if suite:
        if options:
            raise InvalidInputError(f"the suite's tasks take no options, such as {min(options)}")
        return suite_cases(CATALOG, env, task)
    environment = reading_scenario_files(CATALOG.named(env or DEFAULT_ENV))
    names = [task] if task or "scenario" in options else [each.name for each in environment.tasks]
    return [Case(environment.task(name, options)) for name in names]


def _name(given: Any) -> str:
    if isinstance(given, list | tuple):
        return "runs"
    if isinstance(given, str | os.PathLike):
        return str(given)
    return type(given).__name__ if is_model(given) else getattr(given, "__name__", "policy")


def _policy(name: str, given: Any, task: AnyTask) -> Policy:
    environment = CATALOG.named(task.env)
    if not isinstance(given, str | os.PathLike):
        return foreign_policy(name, given, environment.numeric)
    if given == LLM:
        raise InvalidInputError("grade a language model with `aepo evaluate --policy llm`")
    return library_container().policies().resolve(for_task(str(given), task), environment)
