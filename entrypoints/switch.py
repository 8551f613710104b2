"""Loads an agent that was trained on the switch, as a policy for a pipeline."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from aepo.adapters.learning.policy_names import PRETRAINED
from aepo.application.pipeline.advise.goal import Goal, Policy
from aepo.application.switch.agent import HELD, Agent
from aepo.domain.environments.switch.task import ENV
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.registry import CATALOG
from aepo.entrypoints.wiring import CoreContainer


def trained_agent(name: str, warn: Callable[[str], object]) -> Callable[[Goal], Policy]:
    if name != PRETRAINED and not (name and Path(name).exists()):
        raise InvalidInputError(
            "on a pipeline, --policy can be planner, pretrained or a directory from "
            f"`aepo train --env {ENV}`, but not {name!r:.80}"
        )
    environment = CATALOG.named(ENV)
    trained = CoreContainer().policies().resolve(name, environment)
    warn(f"{name}: {HELD}")
    return partial(Agent, partial(trained.start, environment.task(environment.site_task), 0))
