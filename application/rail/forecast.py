"""The likely effect of a decision on the rail, without taking the step."""

from collections.abc import Sequence
from statistics import fmean, quantiles
from typing import Any

from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.seeds import SEED_LIMIT
from aepo.domain.environments.rail.chance import Luck
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.engine import take_step
from aepo.domain.environments.rail.scenario import Scenario
from aepo.domain.environments.rail.state import Rail

TRIALS = 200


def _spread(values: Sequence[float]) -> dict[str, float]:
    cuts = quantiles(values, n=20, method="inclusive")
    return {"low": cuts[0], "median": cuts[9], "high": cuts[-1]}


class Forecaster:
    """Never given an episode's dice. Its own are always the same, so that two answers differ only
    by what was asked."""

    def __init__(self, randomness: RandomSource) -> None:
        dice = randomness.dice(SEED_LIMIT - 1)
        self._trials = [Luck._make(dice.roll(number)) for number in range(TRIALS)]

    def __call__(self, rail: Rail, decision: Decision, scenario: Scenario) -> dict[str, Any]:
        tried = (take_step(rail, decision, luck, scenario) for luck in self._trials)
        rails, verdicts = zip(*tried, strict=True)
        return {
            "trials": TRIALS,
            "reward": fmean(verdict.reward.final for verdict in verdicts),
            "crash_chance": fmean(verdict.crash for verdict in verdicts),
            "fraud_chance": fmean(verdict.fraud for verdict in verdicts),
            "kafka_lag": _spread([after.gateway.lag for after in rails]),
            "rolling_p99": _spread([after.gateway.p99 for after in rails]),
        }
