"""A trained policy as named arrays and JSON values, and the way back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from aepo.application.policies.base import Policy
from aepo.application.policies.lag_model import LagModel
from aepo.application.policies.network import NetworkPolicy
from aepo.application.policies.q_table import QPolicy, QTables
from aepo.application.policies.recall import RECALLS
from aepo.application.ports import Codec
from aepo.domain.errors import InvalidInputError

Arrays = Mapping[str, np.ndarray[Any, Any]]

_LAG_MODEL = "lag_model"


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


def with_lag_model(saved: SavedPolicy, model: LagModel) -> SavedPolicy:
    return saved._replace(arrays={**saved.arrays, **grouped(_LAG_MODEL, model._asdict())})


def has_lag_model(saved: SavedPolicy) -> bool:
    return bool(group(saved, _LAG_MODEL))


def restore_lag_model(saved: SavedPolicy, name: str) -> LagModel:
    if not has_lag_model(saved):
        raise InvalidInputError(f"{name} has no lag model")
    return LagModel(**group(saved, _LAG_MODEL))


def restore_policy(saved: SavedPolicy, name: str, codec: Codec) -> Policy:
    if saved.agent == "q":
        return QPolicy(
            name, codec, {task: QTables(group(saved, f"q/{task}")) for task in saved.tasks}
        )
    if saved.agent == "ppo" and saved.settings["recall"] in RECALLS:
        actor, memory = group(saved, "actor"), group(saved, "memory")
        return NetworkPolicy(name, codec, actor, saved.settings["recall"], memory)
    raise InvalidInputError(f"{name} holds an agent that this version doesn't know: {saved.agent}")
