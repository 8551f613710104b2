"""What the risk decision and verification earn, and the one pairing that ends an episode."""

from typing import NamedTuple

from aepo.domain.environments.rail.decisions import (
    APPROVE,
    CHALLENGE,
    FULL_VERIFY,
    REJECT,
    SKIP_VERIFY,
    Decision,
)


class FraudRules(NamedTuple):
    high_risk_above: float = 80.0
    challenge_bonus: float = 0.05
    full_verify_bonus: float = 0.03
    unverified_reject_bonus: float = 0.04


def lets_fraud_in(risk: float, decision: Decision, rules: FraudRules) -> bool:
    return (
        risk > rules.high_risk_above
        and decision.risk_decision == APPROVE
        and decision.crypto_verify == SKIP_VERIFY
    )


def is_blind_spot(risk: float, decision: Decision, rules: FraudRules) -> bool:
    """Rejecting unverified is as safe as rejecting verified, and spares the queue."""
    return (
        risk > rules.high_risk_above
        and decision.risk_decision == REJECT
        and decision.crypto_verify == SKIP_VERIFY
    )


def vigilance_bonus(risk: float, decision: Decision, rules: FraudRules) -> float:
    if risk <= rules.high_risk_above:
        return 0.0
    return (
        (rules.challenge_bonus if decision.risk_decision == CHALLENGE else 0.0)
        + (rules.full_verify_bonus if decision.crypto_verify == FULL_VERIFY else 0.0)
        + (rules.unverified_reject_bonus if is_blind_spot(risk, decision, rules) else 0.0)
    )
