"""What --env, --task and --scenario come to."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from typing import Any

from aepo.adapters.files.scenario_file import read_scenario
from aepo.application.environment import Environment
from aepo.domain.task import AnyTask
from aepo.entrypoints.core import CoreContainer

DEFAULT_ENV = "rail"


def chosen_names(arguments: Namespace) -> tuple[str, str | None, dict[str, Any]]:
    """The environment, task and options. A scenario may name its own environment."""
    if arguments.scenario is None:
        return arguments.env or DEFAULT_ENV, arguments.task, {}
    document = read_scenario(arguments.scenario)
    return arguments.env or str(document.get("env", DEFAULT_ENV)), None, {"scenario": document}


def chosen_tasks(
    arguments: Namespace, changes: Iterable[tuple[str, object]] = ()
) -> tuple[Environment, Sequence[AnyTask]]:
    env, task, options = chosen_names(arguments)
    environment = CoreContainer.catalog().named(env)
    tasks = environment.tasks if task is None and not options else [environment.task(task, options)]
    if changed := dict(changes):
        return environment, [environment.configure(each, changed) for each in tasks]
    return environment, tasks
