"""The pipeline shared out between a fraud desk and an SRE, and the attacker whom they may face."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

from aepo.domain.environments.switch.decisions import (
    STEP_SECONDS,
    Above,
    Admit,
    Challenge,
    Decisions,
    Rail,
    Resize,
    Retry,
    Shards,
)
from aepo.domain.environments.switch.incidents import Botnet, share_sent
from aepo.domain.environments.switch.money import Money
from aepo.domain.numbers import at_least, at_most

RISK, SRE, ATTACKER = "risk", "sre", "attacker"
STEP_MINUTES = STEP_SECONDS / 60
BUDGET_PER_HOUR = 30.0
"""In minutes of a crude botnet as large as the usual traffic."""
# By `Size`: a crude botnet's payments over the usual rate.
SIZES = (0.0, 0.5, 1.0, 2.0, 4.0)
DISGUISES = (0.0, 0.25, 0.5, 0.75, 1.0)


class RiskDecisions(NamedTuple):
    verify: Above
    refuse: Above
    challenge: Challenge


class SreDecisions(NamedTuple):
    consumers: Resize
    admit: Admit
    retry: Retry
    shards: Shards
    rail: Rail


class Size(IntEnum):
    NONE = 0
    HALF = 1
    USUAL = 2
    DOUBLE = 3
    QUADRUPLE = 4


class Disguise(IntEnum):
    NONE = 0
    QUARTER = 1
    HALF = 2
    THREE_QUARTERS = 3
    FULL = 4


class Attack(NamedTuple):
    size: Size
    disguise: Disguise


class Incentives(StrEnum):
    OWN = "own"
    SHARED = "shared"


def together(risk: RiskDecisions, sre: SreDecisions) -> Decisions:
    return Decisions(**risk._asdict(), **sre._asdict())


def launch(attack: Attack, budget: float) -> tuple[Botnet, float]:
    """One step's botnet, cut down to what the budget still buys, and the budget that is left."""
    size, disguise = at_most(SIZES[attack.size], budget / STEP_MINUTES), DISGUISES[attack.disguise]
    left = at_least(0.0, budget - size * STEP_MINUTES)
    return Botnet(size * share_sent(disguise), disguise), left


def rewards(profit: float, lines: Money, incentives: Incentives) -> dict[str, float]:
    """On their own incentives, the two defenders divide the profit's lines between them."""
    if incentives == Incentives.SHARED:
        return {RISK: profit, SRE: profit, ATTACKER: 0.0 - profit}
    risk = lines.fraud + lines.turned_away + lines.verification
    return {RISK: risk, SRE: profit - risk, ATTACKER: 0.0 - lines.fraud}
