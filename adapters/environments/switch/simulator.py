"""The simulator port, for the pipeline. A step may also be given an attacker's botnets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aepo.adapters.environments.switch.codec import PipelineCodec
from aepo.adapters.environments.switch.copies import Copies, opened, scores
from aepo.adapters.simulation.checked_actions import checked_actions
from aepo.adapters.simulation.randomness import CounterRandomSource
from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.application.research.episodes.simulator import AutoresetStep, BatchStep
from aepo.domain.environments.core.task import Ratio
from aepo.domain.environments.switch.dashboard import MOST_TIMES, Observation
from aepo.domain.environments.switch.money import Money
from aepo.domain.environments.switch.scenario import Scenario, unheld
from aepo.domain.environments.switch.task import costs_of, measures_of
from aepo.domain.errors import InvalidInputError

_OPTION_COUNTS = PipelineCodec().option_counts


def _nothing(copies: int) -> Ints:
    return np.zeros((copies, len(_OPTION_COUNTS)), np.int64)


def _checked_attacks(attacks: Floats | None, copies: int) -> Floats | None:
    if attacks is None:
        return None
    rows = np.array(attacks, np.float64, order="C")
    if rows.shape != (copies, 2) or not ((rows >= (-1, 0)) & (rows <= (MOST_TIMES, 1))).all():
        raise InvalidInputError(
            f"attacks must be {copies} rows of a size up to {MOST_TIMES:.0f}, or -1 for the"
            " task's own botnet, and a disguise from 0 to 1"
        )
    return rows


class GradedBatch:
    """Its episodes all end together. What doing nothing earns is worked out when it is needed."""

    def __init__(self, scenario: Scenario, seeds: Ints) -> None:
        self._scenario, self._copies = scenario, opened(scenario, seeds)
        self._earned, self._ideal = np.zeros(len(seeds)), np.zeros(len(seeds))
        self._customers = 0.0
        self._attacks: list[Floats | None] = []
        self.money: Floats = np.zeros((len(seeds), len(Money._fields)))
        """Each episode's lines so far, in the reward's unit."""
        self.signals = self._copies.signals()
        self.running: Bools = np.ones(len(seeds), np.bool_)

    def step(self, actions: Ints, attacks: Floats | None = None) -> BatchStep:
        copies, count = self._copies, len(self.running)
        actions = checked_actions(actions, count, _OPTION_COUNTS)
        attacks, rewards = _checked_attacks(attacks, count), np.zeros(count)
        if self.running.any():
            copies.step(actions, attacks)
            self._attacks.append(attacks)
            rewards, self.signals = copies.rewards(), copies.signals()
            self._earned += rewards
            self._ideal += copies.ideals()
            self._customers += float(copies.customers().sum())
            self.money = self.money + copies.money()
            self.running = np.full(count, len(self._attacks) < self._scenario.steps)
        return BatchStep(self.signals, rewards, np.zeros(count, np.bool_), np.zeros(count))

    def scores(self) -> Floats:
        seeds, places = self._copies.seeds, np.arange(len(self.running))
        if all(attacks is None for attacks in self._attacks):
            seeds, places = np.unique(seeds, return_inverse=True)
        twins, nothing = opened(unheld(self._scenario), seeds), np.zeros(len(seeds))
        for attacks in self._attacks:
            twins.step(_nothing(len(seeds)), attacks)
            nothing += twins.rewards()
        return scores(self._earned, nothing[places], self._ideal, self._copies.steps())

    def measures(self) -> Mapping[str, Ratio]:
        steps = len(self._attacks) * len(self.running)
        return measures_of(Money._make(self.money.sum(axis=0).tolist()), self._customers, steps)


class AutoresetCopies:
    """Only `with_info` does it keep the twins that a running score needs, at twice the cost."""

    def __init__(self, scenario: Scenario, count: int, threads: int, with_info: bool) -> None:
        self._steps, self.copies = scenario.steps, Copies(scenario, count, threads)
        self.seeds = self.copies.seeds
        self.ended: Bools = np.zeros(count, np.bool_)
        self._twins = Copies(unheld(scenario), count, threads) if with_info else None
        self._sums = np.zeros((3, count if with_info else 0))

    def _open(self, chosen: Bools, seeds: Ints | None) -> None:
        if seeds is None:
            seeds = CounterRandomSource().seeds_after(self.seeds[chosen])
        self.seeds[chosen] = seeds
        self.copies.open(chosen)
        if self._twins:
            self._twins.seeds[chosen], self._sums[:, chosen] = seeds, 0.0
            self._twins.open(chosen)

    def open(self, chosen: Bools, seeds: Ints | None = None) -> Features:
        self._open(chosen := np.array(chosen), seeds)
        self.ended[chosen] = False
        return self.copies.features()[chosen]

    def step(self, actions: object, attacks: Floats | None = None) -> AutoresetStep:
        copies, twins, count = self.copies, self._twins, len(self.seeds)
        numbers = checked_actions(actions, count, _OPTION_COUNTS)
        attacks = _checked_attacks(attacks, count)
        copies.step(numbers, attacks, self.ended)
        if twins:
            twins.step(_nothing(count), attacks, self.ended)
            self._sums += copies.rewards(), twins.rewards(), copies.ideals()
        if self.ended.any():
            self._open(self.ended, None)
        self.ended[:] = truncated = copies.steps() >= self._steps
        return AutoresetStep(copies.features(), copies.rewards(), np.zeros(count, bool), truncated)

    def info(self) -> Mapping[str, Floats]:
        steps, lines = self.copies.steps(), np.ascontiguousarray(self.copies.money().T)
        named = zip(Money._fields, lines, strict=True)
        costs: Mapping[str, Any] = costs_of(Money._make(lines))
        return {
            "step_in_episode": steps.astype(np.float64),
            **{f"reward_breakdown.{name}": line for name, line in named},
            **{f"costs.{name}": cost for name, cost in costs.items()},
            "score": scores(self._sums[0], self._sums[1], self._sums[2], steps),
        }


class GameSimulator:
    def observation_of(self, row: Sequence[float]) -> Observation:
        return Observation._make(row)

    def open(self, task: Any, seeds: Ints) -> GradedBatch:
        return GradedBatch(task.scenario, seeds)

    def autoreset_batch(
        self,
        task: Any,
        copies: int,
        threads: int,
        *,
        with_info: bool = False,
        ranges: Sequence[Any] = (),
    ) -> AutoresetCopies:
        if ranges:
            raise InvalidInputError(
                "the pipeline takes a range as the option itself, as in rebalance=(2, 8)"
            )
        return AutoresetCopies(task.scenario, copies, threads, with_info)

    def checked_actions(self, actions: object, copies: int) -> Ints:
        return checked_actions(actions, copies, _OPTION_COUNTS)
