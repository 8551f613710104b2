"""The running totals that an episode is graded on, and the outcomes an operator cares about."""

from typing import NamedTuple

from aepo.domain.environments.core.task import Ratio
from aepo.domain.environments.rail.decisions import APPROVE, Decision
from aepo.domain.environments.rail.fraud import is_blind_spot
from aepo.domain.environments.rail.prices import fraud_chance, fraud_share_missed, honest_share_lost
from aepo.domain.environments.rail.reward import Verdict
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.state import Gateway
from aepo.domain.numbers import at_least

LOW_RISK_BELOW = 30.0


class Tally(NamedTuple):
    """Honest and fraudulent payments are expectations, so one payment is partly each."""

    reward: float = 0.0
    crashes: float = 0.0
    fraud_endings: float = 0.0
    honest: float = 0.0
    honest_served: float = 0.0
    fraudulent: float = 0.0
    fraudulent_missed: float = 0.0
    sla_breaches: float = 0.0
    peak_lag: float = 0.0
    low_risk: float = 0.0
    low_risk_approved: float = 0.0
    high_risk: float = 0.0
    blind_spots: float = 0.0


class Costs(NamedTuple):
    """What a constrained learner may bound. Each is from 0 to 1 in a step."""

    fraud: float = 0.0
    breaches: float = 0.0
    lost_customers: float = 0.0


def step_costs(risk: float, decision: Decision, after: Gateway, rules: Rules) -> Costs:
    fraudulent = fraud_chance(risk, rules.prices)
    return Costs(
        fraudulent * fraud_share_missed(decision, rules.prices),
        1.0 if after.p99 > rules.sla.breach_ms else 0.0,
        (1.0 - fraudulent) * honest_share_lost(decision, rules.prices),
    )


def count_step(
    tally: Tally, risk: float, decision: Decision, after: Gateway, verdict: Verdict, rules: Rules
) -> Tally:
    fraudulent = fraud_chance(risk, rules.prices)
    honest, low_risk = 1.0 - fraudulent, risk < LOW_RISK_BELOW
    return Tally(
        tally.reward + verdict.reward.final,
        tally.crashes + verdict.crash,
        tally.fraud_endings + verdict.fraud,
        tally.honest + honest,
        tally.honest_served + honest * (1.0 - honest_share_lost(decision, rules.prices)),
        tally.fraudulent + fraudulent,
        tally.fraudulent_missed + fraudulent * fraud_share_missed(decision, rules.prices),
        tally.sla_breaches + (after.p99 > rules.sla.breach_ms),
        at_least(tally.peak_lag, after.lag),
        tally.low_risk + low_risk,
        tally.low_risk_approved + (low_risk and decision.risk_decision == APPROVE),
        tally.high_risk + (risk > rules.fraud.high_risk_above),
        tally.blind_spots + is_blind_spot(risk, decision, rules.fraud),
    )


def episode_score(total_reward: float, steps: int) -> float:
    """Steps lost to an early end count as 0."""
    return total_reward / steps


def episode_measures(tally: Tally) -> dict[str, Ratio]:
    return {
        "crash_rate": Ratio(tally.crashes),
        "fraud_rate": Ratio(tally.fraud_endings),
        "honest_served_share": Ratio(tally.honest_served, tally.honest),
        "fraud_through_share": Ratio(tally.fraudulent_missed, tally.fraudulent),
        "sla_breach_steps": Ratio(tally.sla_breaches),
        "peak_lag": Ratio(tally.peak_lag),
        "low_risk_approved_share": Ratio(tally.low_risk_approved, tally.low_risk),
        "blind_spot_rate": Ratio(tally.blind_spots, tally.high_risk),
    }
