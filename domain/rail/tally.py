"""The running totals that an episode is graded on."""

from typing import NamedTuple

from aepo.domain.rail.decisions import Decision
from aepo.domain.rail.fraud import is_blind_spot
from aepo.domain.rail.reward import Verdict
from aepo.domain.rail.scenario import Rules
from aepo.domain.rail.state import Gateway
from aepo.domain.task import Ratio


class Tally(NamedTuple):
    reward: float = 0.0
    crashes: float = 0.0
    frauds: float = 0.0
    high_risk_payments: float = 0.0
    blind_spots: float = 0.0


def count_step(
    tally: Tally, risk: float, decision: Decision, after: Gateway, verdict: Verdict, rules: Rules
) -> Tally:
    return Tally(
        tally.reward + verdict.reward.final,
        tally.crashes + verdict.crash,
        tally.frauds + verdict.fraud,
        tally.high_risk_payments + (risk > rules.fraud.high_risk_above),
        tally.blind_spots + is_blind_spot(risk, decision, rules.fraud),
    )


def episode_score(total_reward: float, steps: int) -> float:
    """Steps lost to an early end count as 0."""
    return total_reward / steps


def episode_measures(tally: Tally) -> dict[str, Ratio]:
    return {
        "crash_rate": Ratio(tally.crashes),
        "fraud_rate": Ratio(tally.frauds),
        "blind_spot_rate": Ratio(tally.blind_spots, tally.high_risk_payments),
    }
