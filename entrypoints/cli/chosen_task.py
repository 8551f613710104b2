"""What --env, --task and --scenario come to."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from aepo.adapters.storage.scenario_file import read_scenario
from aepo.application.research.registration import Registration
from aepo.domain.environments.core.task import AnyTask
from aepo.entrypoints.cli.settings import TaskChoice
from aepo.entrypoints.registry import CATALOG, DEFAULT_ENV


def example_scenarios() -> dict[str, Path]:
    return {
        name: path
        for each in CATALOG
        if each.scenarios
        for name, path in each.scenarios.examples.items()
    }


def chosen_names(choice: TaskChoice) -> tuple[str, str | None, dict[str, Any]]:
    """The environment, task and options. A scenario may name its own environment."""
    if choice.scenario is None:
        return choice.env or DEFAULT_ENV, choice.task, {}
    document = read_scenario(choice.scenario, example_scenarios())
    return choice.env or str(document.get("env", DEFAULT_ENV)), None, {"scenario": document}


def chosen_tasks(
    choice: TaskChoice, changes: Iterable[tuple[str, object]] = ()
) -> tuple[Registration, Sequence[AnyTask]]:
    env, task, options = chosen_names(choice)
    environment = CATALOG.named(env)
    tasks = environment.tasks if task is None and not options else [environment.task(task, options)]
    if changed := environment.read_files(dict(changes)):
        return environment, [environment.configure(each, changed) for each in tasks]
    return environment, tasks
