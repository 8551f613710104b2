"""The breaker: open at first, then half-open until the lag allows it to close."""

from typing import NamedTuple

from aepo.domain.environments.rail.decisions import CIRCUIT_BREAKER, Routing


class BreakerRules(NamedTuple):
    open_steps: int = 5
    open_cost: float = 0.50
    open_drain: float = 500.0
    half_open_cost: float = 0.10
    half_open_drain: float = 250.0
    closes_below_lag: float = 2000.0
    closing_bonus: float = 0.05


class BreakerMove(NamedTuple):
    steps_tripped: int
    drain: float
    cost: float
    bonus: float


UNTOUCHED = BreakerMove(0, 0.0, 0.0, 0.0)


def move_breaker(
    steps_tripped: int, routing: Routing, lag: float, rules: BreakerRules
) -> BreakerMove:
    if routing != CIRCUIT_BREAKER:
        return UNTOUCHED
    if steps_tripped < rules.open_steps:
        return BreakerMove(steps_tripped + 1, rules.open_drain, rules.open_cost, 0.0)
    if lag < rules.closes_below_lag:
        return BreakerMove(0, 0.0, 0.0, rules.closing_bonus)
    return BreakerMove(steps_tripped + 1, rules.half_open_drain, rules.half_open_cost, 0.0)


def breaker_position(steps_tripped: int, rules: BreakerRules) -> str:
    if steps_tripped == 0:
        return "closed"
    return "open" if steps_tripped <= rules.open_steps else "half-open"
