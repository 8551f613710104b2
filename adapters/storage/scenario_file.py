"""Scenario files, and the examples that come with the product."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from aepo.adapters.storage.toml_file import read_toml
from aepo.application.research.registration import Registration
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

NAME_LENGTH = 60


def read_scenario(location: str | os.PathLike[str], examples: Mapping[str, Path]) -> dict[str, Any]:
    """From a file, or else from the example of that name. Its name defaults to the file's."""
    path = Path(location)
    if not path.exists():
        if str(location) not in examples:
            raise InvalidInputError(
                f"no file {location}; the example scenarios are {', '.join(examples)}"
            )
        path = examples[str(location)]
    return {"name": re.sub(r"[^\w .-]", "-", path.stem)[:NAME_LENGTH], **read_toml(path)}


def _configure(environment: Registration, task: AnyTask, options: Mapping[str, Any]) -> AnyTask:
    location = options.get("scenario")
    if environment.scenarios and isinstance(location, str | os.PathLike):
        options = {**options, "scenario": read_scenario(location, environment.scenarios.examples)}
    return environment.configure(task, environment.read_files(options))


def reading_scenario_files(environment: Registration) -> Registration:
    """The same environment, for callers who may name files. The server's never is."""
    return replace(environment, configure=partial(_configure, environment))
