"""The daily tide in traffic, which the agent cannot see."""

import math
from typing import NamedTuple


class DiurnalRules(NamedTuple):
    amplitude: float = 100.0
    period_steps: float = 100.0


class ClockHand(NamedTuple):
    """A unit vector. Turning it gives each step's sine without computing one per copy."""

    sin: float
    cos: float


def hand_at(share_of_day: float) -> ClockHand:
    angle = math.tau * share_of_day
    return ClockHand(math.sin(angle), math.cos(angle))


def turn(hand: ClockHand, rules: DiurnalRules) -> ClockHand:
    tick = hand_at(1.0 / rules.period_steps)
    return ClockHand(
        hand.sin * tick.cos + hand.cos * tick.sin, hand.cos * tick.cos - hand.sin * tick.sin
    )
