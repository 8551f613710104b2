"""`aepo scenario show`."""

from argparse import Namespace

import tomlkit

from aepo.adapters.schemas.scenario import document_from_task
from aepo.domain.errors import InvalidInputError
from aepo.domain.rail.task import RailTask
from aepo.entrypoints.cli.chosen_task import chosen_tasks


def run(arguments: Namespace) -> int:
    arguments.task = arguments.task or arguments.name
    environment, (task, *_) = chosen_tasks(arguments)
    if not isinstance(task, RailTask):
        raise InvalidInputError(f"scenarios describe the rail, not {environment.name}")
    print(
        "# Keep each phase's name and steps. Whatever else you delete comes from the extended task."
    )
    print(tomlkit.dumps(document_from_task(task)), end="")
    return 0
