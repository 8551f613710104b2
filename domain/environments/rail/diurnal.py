"""The daily tide in traffic, which the agent cannot see."""

from math import cos, sin, tau
from typing import NamedTuple


class DiurnalRules(NamedTuple):
    amplitude: float = 100.0
    period_steps: float = 100.0


class ClockHand(NamedTuple):
    """A unit vector. Turning it gives each step's sine without computing one per copy."""

    sin: float
    cos: float


def hand_at(share_of_day: float) -> ClockHand:
    angle = tau * share_of_day
    return ClockHand(sin(angle), cos(angle))


def turn(hand: ClockHand, rules: DiurnalRules) -> ClockHand:
    tick = tau / rules.period_steps
    across, along = sin(tick), cos(tick)
    return ClockHand(hand.sin * along + hand.cos * across, hand.cos * along - hand.sin * across)
