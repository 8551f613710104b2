"""The adversary: it tilts floods toward their worst, and escalates against a good defender."""

from typing import NamedTuple

from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.numbers import Range, at_most, between, clamp


class AdversaryRules(NamedTuple):
    neutral_threat: float = 5.0
    escalates_above_score: float = 0.6
    relents_below_score: float = 0.3
    escalation_step: float = 0.5


def episode_threat(span: Range, draw: float, escalation: float) -> float:
    return at_most(FULL_SCALE.adversary_threat_level, between(span, draw) + escalation)


def tilted(draw: float, threat: float, rules: AdversaryRules) -> float:
    """Still in [0, 1], but higher above the neutral threat and lower beneath it."""
    bias = threat * (1.0 / rules.neutral_threat) - 1.0
    return draw * (1.0 + bias * (1.0 - draw))


def next_escalation(escalation: float, recent_score: float, rules: AdversaryRules) -> float:
    if recent_score > rules.escalates_above_score:
        escalation += rules.escalation_step
    elif recent_score < rules.relents_below_score:
        escalation -= rules.escalation_step
    return clamp(escalation, 0.0, FULL_SCALE.adversary_threat_level)
