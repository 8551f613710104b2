"""Scenario files, and the examples that come with the product."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from aepo.adapters.files.toml_file import read_toml
from aepo.adapters.schemas.scenario import NAME_LENGTH
from aepo.application.environment import Environment
from aepo.domain.errors import InvalidInputError
from aepo.domain.task import AnyTask

EXAMPLES = {
    path.stem: path for path in sorted((Path(__file__).parent / "scenarios").glob("*.toml"))
}


def read_scenario(location: str | os.PathLike[str]) -> dict[str, Any]:
    """From a file, or else from the example of that name. Its name defaults to the file's."""
    path = Path(location)
    if not path.exists():
        if str(location) not in EXAMPLES:
            raise InvalidInputError(
                f"no file {location}; the example scenarios are {', '.join(EXAMPLES)}"
            )
        path = EXAMPLES[str(location)]
    return {"name": re.sub(r"[^\w .-]", "-", path.stem)[:NAME_LENGTH], **read_toml(path)}


def _configure(environment: Environment, task: AnyTask, options: Mapping[str, Any]) -> AnyTask:
    if isinstance(options.get("scenario"), str | os.PathLike):
        options = {**options, "scenario": read_scenario(options["scenario"])}
    return environment.configure(task, options)


def reading_scenario_files(environment: Environment) -> Environment:
    """The same environment, for callers who may name files. The server's never is."""
    return replace(environment, configure=partial(_configure, environment))
