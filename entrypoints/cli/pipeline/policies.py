"""What `--policy` names on a site: the planner, or an agent trained on the pipeline."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from aepo.application.pipeline.advise.agent import HELD, Agent
from aepo.application.pipeline.advise.goal import Goal, Policy
from aepo.domain.environments.switch.task import ENV
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.output import warn

PLANNER = "planner"


def policy_named(name: str) -> Callable[[Goal], Policy] | None:
    """None stands for the planner, as it does in a Goal."""
    if name == PLANNER:
        return None
    from aepo.adapters.learning.policy_names import PRETRAINED
    from aepo.entrypoints.cli.container import cli_container
    from aepo.entrypoints.registry import CATALOG

    if name != PRETRAINED and not (name and Path(name).exists()):
        raise InvalidInputError(
            "with --site, --policy can be planner, pretrained or a directory from "
            f"`aepo train --env {ENV}`, but not {name!r:.80}"
        )
    environment = CATALOG.named(ENV)
    trained = cli_container().policies().resolve(name, environment)
    warn(f"{name}: {HELD}")
    return partial(Agent, partial(trained.start, environment.task(environment.site_task), 0))
