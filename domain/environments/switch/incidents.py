"""What happens to a pipeline from outside. Nothing that the player does changes it."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from aepo.domain.environments.switch.decisions import STEP_SECONDS
from aepo.domain.environments.switch.scenario import Scenario, drawn
from aepo.domain.environments.switch.world import World
from aepo.domain.numbers import at_least, at_most, between, clamp

STALL_SLOWDOWN = 15.0
USUAL_BANK_ERRORS = 0.005
# A fully disguised botnet is this share of a crude one's size.
DISGUISED_SIZE = 0.15
# The traffic forgets its wandering in about ten minutes.
_DRIFT_KEPT = 0.975
_DRIFT_ADDED = math.sqrt(1.0 - _DRIFT_KEPT**2)
_JITTER = 0.25


class Kind(IntEnum):
    NONE = 0
    SALE = 1
    BOTNET = 2
    SLOW = 3
    CONGESTED = 4
    FLAKY = 5
    STALL = 6


class Incident(NamedTuple):
    """It builds up for `ramp` seconds from its start, and dies down as long before its end."""

    kind: Kind
    start: float
    end: float
    ramp: float
    size: float
    disguise: float


class Weather(NamedTuple):
    """The present or next incident on each of three fronts, and the traffic's wandering."""

    sale: Incident
    botnet: Incident
    bank: Incident
    wander: float


class Botnet(NamedTuple):
    size: float
    """Its payments over the usual rate."""
    disguise: float
    """From 0, crude, to 1, which passes for customers and steals the most."""


SCRIPTED = Botnet(-1.0, 0.0)
"""Given to a step in place of an attacker's botnet, it lets the task's own play."""


class Conditions(NamedTuple):
    """What holds for one step."""

    honest: float
    """New customers a second."""
    newcomers: float
    """The share of them that a sale has brought."""
    botnet: Botnet
    call: float
    """The seconds that a call takes while the bank isn't overloaded."""
    bank_capacity: float
    bank_errors: float


def _bank_trouble(scenario: Scenario, draw: float) -> Kind:
    on = scenario.incidents
    place = draw * (int(on.slow) + int(on.congested) + int(on.flaky) + int(on.stall))
    if place < int(on.slow):
        return Kind.SLOW
    if place < int(on.slow) + int(on.congested):
        return Kind.CONGESTED
    if place < int(on.slow) + int(on.congested) + int(on.flaky):
        return Kind.FLAKY
    return Kind.STALL if on.stall else Kind.NONE


def draw_incident(front: Kind, now: float, scenario: Scenario, roll: Sequence[float]) -> Incident:
    """`front` is SALE, BOTNET, or any trouble at the bank. It uses a roll's first five draws."""
    timing, on = scenario.timing, scenario.incidents
    length, ramp = drawn(timing.incident_s, roll[1]), drawn(timing.ramp_s, roll[2])
    disguise = between(timing.disguise, roll[4])
    if front == Kind.SALE:
        kind, sizes = Kind.SALE if on.sale else Kind.NONE, timing.sale_size
    elif front == Kind.BOTNET:
        kind, sizes = Kind.BOTNET if on.botnet else Kind.NONE, timing.botnet_size
    else:
        kind, sizes = _bank_trouble(scenario, roll[4]), timing.slowdown
        if kind == Kind.CONGESTED:
            sizes = timing.bank_capacity
        elif kind == Kind.FLAKY:
            sizes = timing.bank_errors
        elif kind == Kind.STALL:
            length, ramp = drawn(timing.stall_s, roll[1]), 1.0
    if kind == Kind.NONE:
        return Incident(kind, math.inf, math.inf, 1.0, 0.0, 0.0)
    # An episode opens partway through a calm.
    calm = drawn(timing.calm_s, roll[0]) if now > 0.0 else timing.calm_s.high * roll[0]
    return Incident(kind, now + calm, now + calm + length, ramp, drawn(sizes, roll[3]), disguise)


def next_weather(
    weather: Weather, now: float, scenario: Scenario, roll: Sequence[float]
) -> Weather:
    """One incident that is over gives way to the next, since a roll has the draws for one."""
    sale, botnet, bank, wander = weather
    if now >= at_most(sale.end, at_most(botnet.end, bank.end)):
        front = Kind.SALE if now >= sale.end else Kind.BOTNET if now >= botnet.end else Kind.SLOW
        coming = draw_incident(front, now, scenario, roll)
        sale = coming if front == Kind.SALE else sale
        botnet = coming if front == Kind.BOTNET else botnet
        bank = coming if front == Kind.SLOW else bank
    return Weather(sale, botnet, bank, _DRIFT_KEPT * wander + _DRIFT_ADDED * roll[14])


def strength(incident: Incident, time: float) -> float:
    if time <= incident.start:
        return 0.0
    return clamp(at_most(time - incident.start, incident.end - time) / incident.ramp, 0.0, 1.0)


def share_sent(disguise: float) -> float:
    """A botnet's payments, over those of a crude one that costs as much."""
    return 1.0 - (1.0 - DISGUISED_SIZE) * disguise


def conditions_at(
    weather: Weather, now: float, attack: Botnet, world: World, scenario: Scenario, jitter: float
) -> Conditions:
    middle, usual_call = now + STEP_SECONDS / 2, world.physics.downstream
    if not scenario.fraud:
        attack = Botnet(0.0, 0.0)
    elif attack.size < 0.0:
        bots = weather.botnet
        size = bots.size * share_sent(bots.disguise)
        attack = Botnet(size * strength(bots, middle), bots.disguise)
    errors = USUAL_BANK_ERRORS if scenario.retries else 0.0

    if len(scenario.recording):
        honest = slower = 0.0
        for second in range(STEP_SECONDS):
            recorded = scenario.recording[world.recording_from + int(now) + second]
            honest, slower = honest + recorded.offered, slower + recorded.slower
        call = at_least(0.0, usual_call + slower / STEP_SECONDS)
        return Conditions(honest / STEP_SECONDS, 0.0, attack, call, math.inf, errors)

    sale = 1.0 + (weather.sale.size - 1.0) * strength(weather.sale, middle)
    level = at_least(0.1, 1.0 + world.drift * (weather.wander + _JITTER * jitter))
    bank, trouble = weather.bank, strength(weather.bank, middle)
    slowdown, capacity = 1.0, world.bank_headroom
    if bank.kind == Kind.SLOW:
        slowdown += (bank.size - 1.0) * trouble
    elif bank.kind == Kind.STALL:
        slowdown += (STALL_SLOWDOWN - 1.0) * trouble
    elif bank.kind == Kind.CONGESTED:
        capacity += (bank.size - capacity) * trouble
    elif bank.kind == Kind.FLAKY and scenario.retries:
        errors += bank.size * trouble
    return Conditions(
        world.rate * level * sale,
        at_least(0.0, 1.0 - 1.0 / sale),
        attack,
        usual_call * slowdown,
        world.rate * capacity,
        errors,
    )
