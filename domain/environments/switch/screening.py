"""Telling bots from customers: a challenge at the edge, then a risk score in the switch."""

from typing import NamedTuple

from aepo.domain.environments.switch.decisions import Above, Challenge
from aepo.domain.numbers import at_least, at_most

# By `Challenge`: the shares that don't get past it.
CUSTOMERS_PUT_OFF = (0.0, 0.08, 0.2)
CRUDE_BOTS_STOPPED = (0.0, 0.8, 0.97)
DISGUISED_BOTS_STOPPED = (0.0, 0.0, 0.15)
# By `Above`: the shares that score above the cut.
CUSTOMERS_ABOVE = (0.0, 0.008, 0.05, 0.15, 0.35)
CRUDE_BOTS_ABOVE = (0.0, 0.55, 0.85, 0.96, 0.995)
DISGUISED_BOTS_ABOVE = (0.0, 0.05, 0.25, 0.6, 0.9)
# A sale's new customers have no history, and score as risky this many times as often.
NEWCOMERS_RISK = 3.0
VERIFICATION_CATCHES = 0.95
# A fully disguised bot uses a stolen account, and takes this many times what a crude one does.
DISGUISED_LOSS = 6.0


class Sorted(NamedTuple):
    """Shares of one kind of payer's messages."""

    refused: float
    verified: float


def _mixed(crude: float, disguised: float, disguise: float) -> float:
    return crude + (disguised - crude) * disguise


def bots_stopped(challenge: Challenge, disguise: float) -> float:
    level = challenge.value
    return _mixed(CRUDE_BOTS_STOPPED[level], DISGUISED_BOTS_STOPPED[level], disguise)


def bots_above(cut: Above, disguise: float) -> float:
    return _mixed(CRUDE_BOTS_ABOVE[cut.value], DISGUISED_BOTS_ABOVE[cut.value], disguise)


def customers_above(cut: Above, false_alarms: float, newcomers: float) -> float:
    riskiness = false_alarms * (1.0 + (NEWCOMERS_RISK - 1.0) * newcomers)
    return at_most(1.0, CUSTOMERS_ABOVE[cut.value] * riskiness)


def sorted_by(above_verify: float, above_refuse: float) -> Sorted:
    """A payment that is refused isn't verified as well."""
    return Sorted(above_refuse, at_least(0.0, above_verify - above_refuse))


def loss_per_bot(fraud_loss: float, disguise: float) -> float:
    return fraud_loss * _mixed(1.0, DISGUISED_LOSS, disguise * disguise)
