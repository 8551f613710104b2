"""The site and the business that episodes draw, under the names of their options."""

from typing import Any

import numpy as np

from aepo.adapters.environments.switch.options import LIMITS
from aepo.adapters.simulation.randomness import CounterRandomSource
from aepo.application.arrays import Floats, Ints
from aepo.domain.environments.switch.task import PipelineTask
from aepo.domain.environments.switch.world import Physics, World

_NAMES = (*Physics._fields, *World._fields[1:])
_KINDS = Physics.__annotations__ | World.__annotations__


def _columns(task: PipelineTask, seeds: Ints) -> list[Any]:
    if len(seeds) == 1:  # A single environment never waits for the compiler.
        world = task.start(CounterRandomSource().dice(int(seeds[0]))).state.world
        return [[number] for number in (*world.physics, *world[1:])]
    from aepo.adapters.environments.switch.copies import opened

    rows = opened(task.scenario, seeds).rows
    return [
        rows[:, at] if _KINDS[name] is float else rows[:, at].view(np.int64)
        for at, name in enumerate(_NAMES)
    ]


def drawn_worlds(task: PipelineTask, seeds: Ints) -> dict[str, Floats]:
    named = zip(_NAMES, _columns(task, seeds), strict=True)
    return {name: np.array(column, np.float64) for name, column in named if name in LIMITS}
