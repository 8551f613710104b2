"""Changes to the system, whoever makes them, and how it is set once they have taken effect."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from aepo.domain.environments.on_call.world.system import System

WHOLE = -1
"""In place of a service, for what is set at the edge or on a dependency."""


class Key(StrEnum):
    """What can be set. Those that a manifest shows have its names."""

    LEAST = "minReplicaCount"
    MOST = "maxReplicaCount"
    THRESHOLD = "lagThreshold"
    WINDOW = "scaleDown.stabilizationWindowSeconds"
    MEMORY = "memory"
    BATCH = "max.poll.records"
    POLL_INTERVAL = "max.poll.interval.ms"
    RETRIES = "retries"
    SCALE = "scale"
    RESTART = "restart"
    RESET_OFFSETS = "reset_offsets"
    DEAD_LETTER = "dead_letter"
    ROLLED_BACK = "rollback"
    SHED = "shed"
    BLOCK = "block"
    LIMIT = "limit"
    SPREAD = "spread"
    VERIFY = "verify"
    REROUTE = "reroute"
    DATABASE_DOWN = "failover"
    RENEWED = "renew_certificate"


class Order(NamedTuple):
    step: int
    """When it takes effect."""
    key: Key
    service: int = WHOLE
    value: float = 1.0
    name: str = ""
    """The network, merchant, change or partition that it is about."""


class Settings:
    """The last order on each thing, as of a step. Of two for one step, the later given stands."""

    def __init__(self, system: System, orders: Iterable[Order], step: int) -> None:
        self._system = system
        given = sorted((each for each in orders if each.step <= step), key=lambda each: each.step)
        self._last = {(each.key, each.service, each.name): each for each in given}

    def last(self, key: Key, service: int = WHOLE, name: str = "") -> Order | None:
        return self._last.get((key, service, name))

    def value(self, key: Key, service: int = WHOLE, name: str = "") -> float:
        order = self._last.get((key, service, name))
        return order.value if order else usual_value(self._system, key, service)

    def names(self, key: Key, service: int = WHOLE) -> list[str]:
        """Those for which it is switched on."""
        orders = self._last.values()
        return [o.name for o in orders if o.key is key and o.service == service and o.value]


def usual_value(system: System, key: Key, place: int) -> float:
    if place == WHOLE:
        return 0.0
    service = system.services[place]
    match key:
        case Key.LEAST:
            return service.pods
        case Key.MOST:
            return service.most
        case Key.THRESHOLD:
            return round(10 * system.rate / service.pods, -1)
        case Key.WINDOW:
            return 300.0
        case Key.MEMORY:
            return service.memory_limit
        case Key.BATCH:
            return service.batch
        case Key.POLL_INTERVAL:
            return 1000 * service.poll_interval
        case Key.RETRIES:
            return 3.0
    return 0.0
