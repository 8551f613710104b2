"""An `info` of numbers with the same keys at every step, for tensor wrappers and data sets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.episode import Episode
from aepo.domain.environments.core.task import AnyTask, Dice

# Nested as the `info` is. Each number has its dotted name in its place.
Names = dict[str, Any]


def _names_in(info: Mapping[str, Any], path: str = "") -> Names:
    return {
        key: _names_in(value, f"{path}{key}.") if isinstance(value, Mapping) else f"{path}{key}"
        for key, value in info.items()
        if isinstance(value, int | float | Mapping)
    }


def _with_costs(task: Any, state: Any) -> dict[str, Any]:
    """A task whose `info` was released without its costs gives them by a method of their own."""
    info: dict[str, Any] = task.info(state)
    return info | {"costs": task.costs(state)} if hasattr(task, "costs") else info


def _from_nested(names: Names, info: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: float(info.get(key) or 0.0)
        if type(name) is str
        else _from_nested(name, info.get(key, {}))
        for key, name in names.items()
    }


def _from_flat(names: Names, numbers: Mapping[str, float]) -> dict[str, Any]:
    return {
        key: float(numbers.get(name, 0.0)) if type(name) is str else _from_flat(name, numbers)
        for key, name in names.items()
    }


def _from_arrays(names: Names, arrays: Mapping[str, Floats], mask: Bools) -> dict[str, Any]:
    info: dict[str, Any] = {}
    for key, name in names.items():
        if type(name) is not str:
            info[key] = _from_arrays(name, arrays, mask)
        else:
            info[key] = arrays[name] if name in arrays else np.zeros(len(mask))
        info["_" + key] = mask
    return info


class NumericInfo:
    """Its keys are the numbers that `task` reports in mid-episode, any `costs`, and `score`."""

    def __init__(self, environment: Environment, task: AnyTask, dice: Dice) -> None:
        first = task.start(dice)
        second = task.step(first.state, environment.heuristic(task)(first.observation), dice)
        running = [each for each in (first, second) if not (each.terminated or each.truncated)]
        self._names: Names = {}
        # A task may be over in one step.
        for each in (first, second) if hasattr(task, "costs") else running:
            self._names |= _names_in(_with_costs(task, each.state))
        self._names["score"] = "score"

    def __call__(self, episode: Episode) -> dict[str, Any]:
        info = _with_costs(episode.setting.task, episode.now.state)
        return _from_nested(self._names, info | {"score": episode.score})

    def of_numbers(self, numbers: Mapping[str, float]) -> dict[str, Any]:
        """From numbers with dotted names."""
        return _from_flat(self._names, numbers)

    def of_batch(self, arrays: Mapping[str, Floats], mask: Bools) -> dict[str, Any]:
        """As Gymnasium lays it out: beside each key, `_key` says which copies have it."""
        return _from_arrays(self._names, arrays, mask)

    def of_each_copy(self, info: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Undoes `of_batch`."""
        return _by_copy(self._names, info)


def _by_copy(names: Names, info: Mapping[str, Any]) -> list[dict[str, Any]]:
    columns = [
        info[key].tolist() if type(name) is str else _by_copy(name, info[key])
        for key, name in names.items()
        if name
    ]
    keys = [key for key, name in names.items() if name]
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
