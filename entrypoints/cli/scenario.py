"""`aepo scenario show`."""

from dataclasses import replace

import tomlkit

from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.chosen_task import chosen_tasks, example_scenarios
from aepo.entrypoints.cli.settings import (
    ScenarioSettings,
)


def run(settings: ScenarioSettings) -> int:
    choice, name = settings.choice, settings.name
    if name in example_scenarios():
        choice = replace(choice, scenario=name)
    else:
        choice = replace(choice, task=choice.task or name)
    environment, (task, *_) = chosen_tasks(choice)
    if environment.scenarios is None:
        raise InvalidInputError(f"{environment.name} has no scenario files")
    print(
        "# Keep each phase's name and steps. Whatever else you delete comes from the extended task."
    )
    print(tomlkit.dumps(environment.scenarios.document_of(task)), end="")
    return 0
