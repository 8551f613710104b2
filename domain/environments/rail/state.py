"""The rail's true state. It is immutable, so a what-if needs no copy."""

from typing import NamedTuple

from aepo.domain.environments.rail.bank_api import BankStatus, status_signal
from aepo.domain.environments.rail.diurnal import ClockHand
from aepo.domain.environments.rail.phases import Schedule
from aepo.domain.environments.rail.signals import Signals


class Gateway(NamedTuple):
    """What the decisions move."""

    lag: float
    reliefs: int
    breaker_steps: int
    latency: float
    p99: float
    backlog: float
    deferral_streak: int


class World(NamedTuple):
    """What the gateway finds around it, and the payment that waits for a decision."""

    schedule: Schedule
    clock: ClockHand
    threat: float
    enterprise: bool
    entropy: float
    pool: float
    bank: BankStatus
    card: bool
    risk: float


class Rail(NamedTuple):
    step: int
    gateway: Gateway
    world: World


def true_signals(rail: Rail) -> Signals:
    _, gateway, world = rail
    return Signals(
        1.0 if world.card else 0.0,
        world.risk,
        world.threat,
        world.entropy,
        gateway.lag,
        gateway.latency,
        gateway.p99,
        world.pool,
        status_signal(world.bank),
        1.0 if world.enterprise else 0.0,
    )
