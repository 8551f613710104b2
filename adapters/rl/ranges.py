"""The `ranges` keyword: numbers of the scenario that each episode draws from its seed."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aepo.adapters.simulation.drawn_numbers import drawn_numbers
from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ranges import (
    NumberRange,
    checked_ends,
    checked_ranges,
    with_numbers,
)
from aepo.application.research.registration import Registration
from aepo.domain.environments.core.task import AnyTask


def _written_out(environment: Environment, task: AnyTask) -> Mapping[str, Any]:
    """Reading it back holds the task to the limits of a scenario file."""
    if not (isinstance(environment, Registration) and environment.scenarios):
        return {}
    document = environment.scenarios.document_of(task)
    environment.configure(task, {**task.options(), "scenario": document})
    return document


class Ranged(NamedTuple):
    task: AnyTask
    """With any ranges that its own rules draw from."""
    ranges: tuple[NumberRange, ...] = ()
    """Those that are left for us to draw."""


class Ranges:
    """What a user gave. A name may lead to another number in each task."""

    def __init__(self, environment: Environment, given: object) -> None:
        self.given, self._environment = deepcopy(given), environment
        self._own = environment.own_ranges if isinstance(environment, Registration) else None
        self._last: tuple[AnyTask, Ranged] | None = None

    def of(self, task: AnyTask) -> Ranged:
        if self.given is None:
            return Ranged(task)
        if self._last is None or task != self._last[0]:
            self._last = task, self._checked(task)
        return self._last[1]

    def drawn(self, task: AnyTask, seeds: Ints) -> Mapping[str, Floats]:
        task, ranges = self.of(task)
        return self._own.drawn(task, seeds) if self._own else drawn_numbers(ranges, seeds)

    def task_of_episode(self, task: AnyTask, seed: int) -> AnyTask:
        task, ranges = self.of(task)
        numbers = [float(each[0]) for each in drawn_numbers(ranges, np.array([seed])).values()]
        return with_numbers(task, ranges, numbers) if ranges else task

    def _checked(self, task: AnyTask) -> Ranged:
        environment = self._environment
        if self._own:
            return Ranged(environment.configure(task, checked_ends(self.given, self._own.names)))
        return Ranged(task, checked_ranges(self.given, task, partial(_written_out, environment)))
