"""The rail's rules in the shape that the compiler takes."""

from typing import NamedTuple

import aepo.domain.environments.rail
from aepo.adapters.environments.rail.reporter import RAIL_REPORTER
from aepo.adapters.simulation.kernel import Kernel
from aepo.domain.environments.core.rules import PureRules
from aepo.domain.environments.rail.chance import Luck
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.engine import open_rail, take_step
from aepo.domain.environments.rail.prices import charges_nothing
from aepo.domain.environments.rail.reward import Verdict
from aepo.domain.environments.rail.scenario import Scenario
from aepo.domain.environments.rail.signals import FULL_SCALE, Signals, as_observed
from aepo.domain.environments.rail.state import Rail, true_signals
from aepo.domain.environments.rail.tally import Tally, count_step, episode_measures, episode_score


class Outcome(NamedTuple):
    reward: float
    terminated: bool
    verdict: Verdict
    risk: float
    """Of the payment that was decided."""
    phase: int


def step(rail: Rail, decision: Decision, luck: Luck, scenario: Scenario) -> tuple[Rail, Outcome]:
    after, verdict = take_step(rail, decision, luck, scenario)
    failed = verdict.fraud | verdict.crash
    world = rail.world
    return after, Outcome(verdict.reward.final, failed, verdict, world.risk, world.schedule.phase)


def observe(rail: Rail, luck: Luck, scenario: Scenario) -> Signals:
    return as_observed(true_signals(rail), luck, scenario.rules.noise)


def count(
    tally: Tally, decision: Decision, outcome: Outcome, after: Rail, scenario: Scenario
) -> Tally:
    return count_step(tally, outcome.risk, decision, after.gateway, outcome.verdict, scenario.rules)


def score(tally: Tally, scenario: Scenario) -> float:
    return episode_score(tally.reward, scenario.steps)


def true_lag(rail: Rail) -> float:
    return rail.gateway.lag


def needs_no_exp(scenario: Scenario) -> bool:
    """Only prices call `exp`, which is the slowest thing in a step."""
    return charges_nothing(scenario.rules.prices)


RAIL_KERNEL = Kernel(
    PureRules(
        start=open_rail,
        step=step,
        observe=observe,
        count=count,
        score=score,
        measures=episode_measures,
    ),
    FULL_SCALE,
    modules=(aepo.domain.environments.rail.__name__,),
    probe=true_lag,
    fast_path=needs_no_exp,
    reporter=RAIL_REPORTER,
    scored=("reward",),
    fits_32_bits=True,  # They count steps, phases and reliefs, and a scenario limits all three.
)
