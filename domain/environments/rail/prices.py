"""What a risk decision is expected to lose, in honest customers and in fraud."""

from math import exp
from typing import NamedTuple

from aepo.domain.environments.rail.decisions import CHALLENGE, FULL_VERIFY, REJECT, Decision


class Prices(NamedTuple):
    """The classic rules charge nothing, though they still report the same shares."""

    decline_cost: float = 0.0
    fraud_cost: float = 0.0
    even_odds_risk: float = 75.0
    risk_spread: float = 8.0
    challenge_loses_share: float = 0.15
    challenge_misses_share: float = 0.1
    verify_misses_share: float = 0.4


def charges_nothing(prices: Prices) -> bool:
    return prices.decline_cost == 0.0 and prices.fraud_cost == 0.0


def fraud_chance(risk: float, prices: Prices) -> float:
    return 1.0 / (1.0 + exp((prices.even_odds_risk - risk) / prices.risk_spread))


def honest_share_lost(decision: Decision, prices: Prices) -> float:
    if decision.risk_decision == REJECT:
        return 1.0
    return prices.challenge_loses_share if decision.risk_decision == CHALLENGE else 0.0


def fraud_share_missed(decision: Decision, prices: Prices) -> float:
    if decision.risk_decision == REJECT:
        return 0.0
    missed = prices.challenge_misses_share if decision.risk_decision == CHALLENGE else 1.0
    return missed * prices.verify_misses_share if decision.crypto_verify == FULL_VERIFY else missed


def expected_losses(risk: float, decision: Decision, prices: Prices) -> tuple[float, float]:
    """From declining an honest payment, and from letting a fraudulent one through."""
    if charges_nothing(prices):
        return 0.0, 0.0
    chance = fraud_chance(risk, prices)
    return (
        prices.decline_cost * (1.0 - chance) * honest_share_lost(decision, prices),
        prices.fraud_cost * chance * fraud_share_missed(decision, prices),
    )
