"""Scores many schedules on the same training episodes, with or without compiled rules."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.ports import Codec, RandomSource
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.episodes.simulator import Simulator
from aepo.application.research.evaluation.runners import EPISODES_PER_BATCH
from aepo.domain.environments.core.task import AnyTask, Dice, TimeStep


class Heat(NamedTuple):
    """So many schedules take part, which were the best on so many episodes."""

    schedules: int
    chosen_on: int = 0


class ScheduleTrials(Protocol):
    heats: Sequence[Heat]
    episodes: int
    """How many the search has. They are numbered from 0."""
    budget: int
    """The steps that a search of ordinary effort may play."""
    steps_played: int

    def scores(self, schedules: Ints, episodes: Ints) -> Floats:
        """Each schedule's mean. It is quickest if the others are edits of the first."""


class CompiledTrials:
    heats: Sequence[Heat] = (Heat(256), Heat(24, 12), Heat(5, 64))
    episodes = 400
    budget = 100_000_000

    def __init__(self, task: AnyTask, simulator: Simulator) -> None:
        self._task, self._simulator, self.steps_played = task, simulator, 0

    def scores(self, schedules: Ints, episodes: Ints) -> Floats:
        batches = -(-len(schedules) // max(1, EPISODES_PER_BATCH // len(episodes)))
        parts = np.array_split(schedules, batches)
        return np.concatenate([self._scores(part, episodes) for part in parts])

    def _scores(self, schedules: Ints, episodes: Ints) -> Floats:
        seeds = np.tile(FIRST_TRAINING_SEED + episodes, len(schedules))
        batch, step = self._simulator.open(self._task, seeds), 0
        while batch.running.any():
            batch.step(np.repeat(schedules[:, step % schedules.shape[1]], len(episodes), axis=0))
            step += 1
        self.steps_played += step * len(seeds)
        means: Floats = batch.scores().reshape(len(schedules), -1).mean(axis=1)
        return means


class InterpretedTrials:
    """States are immutable, so an edit is played only from where it leaves the first schedule."""

    heats: Sequence[Heat] = (Heat(48), Heat(10, 6), Heat(3, 24))
    episodes = 96
    budget = 1_000_000

    def __init__(self, task: AnyTask, codec: Codec, randomness: RandomSource) -> None:
        self._task, self._codec, self.steps_played = task, codec, 0

        @cache
        def opening(episode: int) -> tuple[Dice, TimeStep[Any, Any]]:
            dice = randomness.dice(FIRST_TRAINING_SEED + episode)
            return dice, task.start(dice)

        self._opening = opening
        self._first: list[list[int]] = []
        self._paths: dict[int, list[TimeStep[Any, Any]]] = {}

    def scores(self, schedules: Ints, episodes: Ints) -> Floats:
        tables = schedules.tolist()
        if tables[0] != self._first:
            self._first, self._paths = tables[0], {}
        differs = (schedules != schedules[0]).any(axis=2)
        forks = np.where(differs.any(axis=1), differs.argmax(axis=1), self._task.max_steps).tolist()
        totals = np.zeros(len(tables))
        for episode in episodes.tolist():
            dice, opening = self._opening(episode)
            if episode not in self._paths:
                self._paths[episode] = self._played_on([opening], tables[0], dice)
            totals += [
                self._task.score(
                    self._played_on(self._paths[episode][: fork + 1], table, dice)[-1].state
                )
                for table, fork in zip(tables, forks, strict=True)
            ]
        return totals / len(episodes)

    def _played_on(
        self, path: list[TimeStep[Any, Any]], table: list[list[int]], dice: Dice
    ) -> list[TimeStep[Any, Any]]:
        while not ((now := path[-1]).terminated or now.truncated):
            numbers = tuple(table[(len(path) - 1) % len(table)])
            action = self._codec.action_from_numbers(numbers, now.observation)
            path.append(self._task.step(now.state, action, dice))
            self.steps_played += 1
        return path
