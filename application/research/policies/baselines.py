"""Policies that learn nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from aepo.application.arrays import Ints, by_decision
from aepo.application.research.episodes.ports import Codec, RandomSource
from aepo.application.research.policies.base import Actor, ArrayPolicy, BatchActor, Choice, Choices
from aepo.domain.environments.core.task import AnyTask


class RandomPolicy(ArrayPolicy):
    def __init__(self, codec: Codec, randomness: RandomSource) -> None:
        super().__init__("random", codec)
        self._randomness = randomness

    def start_batch(self, task: AnyTask, seeds: Ints) -> BatchActor:
        steps = count()
        counts = self.codec.option_counts
        return lambda *_: Choices(self._randomness.pick(seeds, next(steps), counts))

    def start(self, task: AnyTask, seed: int) -> Actor:
        """Where options can be impossible, it chooses among the others."""
        if not self.codec.masked:
            return super().start(task, seed)
        steps, seeds, counts = count(), np.array([seed]), self.codec.option_counts

        def act(observation: Any) -> Choice:
            masks = by_decision(self.codec.action_mask(observation), counts)
            possible = [np.flatnonzero(mask).tolist() for mask in masks]
            picks = self._randomness.pick(seeds, next(steps), [len(each) for each in possible])[0]
            numbers = tuple(each[pick] for each, pick in zip(possible, picks, strict=True))
            return Choice(self.codec.action_from_numbers(numbers, observation))

        return act


class ConstantPolicy(ArrayPolicy):
    def __init__(self, codec: Codec, numbers: tuple[int, ...]) -> None:
        super().__init__("constant:" + ",".join(map(str, numbers)), codec)
        self._numbers = numbers

    def start_batch(self, task: AnyTask, seeds: Ints) -> BatchActor:
        choices = Choices(np.tile(np.array(self._numbers, dtype=np.int64), (len(seeds), 1)))
        return lambda *_: choices


@dataclass(frozen=True)
class RulePolicy:
    """A plain function from observation to action, made afresh for each episode."""

    name: str
    make_rule: Callable[[AnyTask], Callable[[Any], Any]]
    lockstep: bool = True

    def start(self, task: AnyTask, seed: int) -> Actor:
        rule = self.make_rule(task)
        return lambda observation: Choice(rule(observation))
