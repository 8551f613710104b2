"""The options that a task of the rail accepts. None of them names a file."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from pydantic import Field, ValidationError

from aepo.adapters.environments.rail.scenario import task_from_document
from aepo.adapters.schemas.base import Schema, first_problem
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.environments.rail.task import RailTask
from aepo.domain.errors import InvalidInputError


class RailOptions(Schema):
    escalation: float = Field(0.0, ge=0, le=FULL_SCALE.adversary_threat_level, strict=True)
    scenario: dict[str, Any] | None = None


def configure_rail(
    tasks: Sequence[RailTask], task: AnyTask, options: Mapping[str, Any]
) -> RailTask:
    try:
        parsed = RailOptions.model_validate(options)
    except ValidationError as error:
        raise InvalidInputError(f"option {first_problem(error)}") from None
    if parsed.scenario is not None:
        try:
            task = task_from_document(parsed.scenario, tasks)
        except InvalidInputError as error:
            raise InvalidInputError(f"scenario: {error}") from None
    return cast(RailTask, task).escalated(parsed.escalation)
