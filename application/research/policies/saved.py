"""A trained policy as named arrays and JSON values, and the way back."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from aepo.application.research.episodes.ports import Codec
from aepo.application.research.policies.base import Policy
from aepo.domain.errors import InvalidInputError

Arrays = Mapping[str, np.ndarray[Any, Any]]


class SavedPolicy(NamedTuple):
    agent: str
    env: str
    tasks: tuple[str, ...]
    settings: Mapping[str, Any]
    arrays: Arrays


def grouped(group: str, arrays: Arrays) -> Arrays:
    return {f"{group}/{name}": array for name, array in arrays.items()}


def group(saved: SavedPolicy, name: str) -> Arrays:
    prefix = f"{name}/"
    return {key[len(prefix) :]: a for key, a in saved.arrays.items() if key.startswith(prefix)}


Restore = Callable[[SavedPolicy, str, Codec], Policy]
"""Makes a saved policy playable under the given name."""


def unknown_agent(saved: SavedPolicy, name: str) -> InvalidInputError:
    return InvalidInputError(f"{name} holds an agent that this version doesn't know: {saved.agent}")
