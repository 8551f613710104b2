"""The database connection pool, in per cent in use."""

from typing import NamedTuple

from aepo.domain.environments.rail.decisions import EXPONENTIAL_BACKOFF, RetryPolicy
from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.numbers import clamp


class PoolRules(NamedTuple):
    saturated_above: float = 80.0
    idle_below: float = 20.0
    backoff_delay_ms: float = 100.0
    backoff_bonus: float = 0.03
    idle_backoff_cost: float = 0.10
    pull: float = 0.4
    wobble: float = 15.0


def backs_off_when_saturated(pool: float, retry: RetryPolicy, rules: PoolRules) -> bool:
    return retry == EXPONENTIAL_BACKOFF and pool > rules.saturated_above


def idle_backoff_cost(pool: float, retry: RetryPolicy, rules: PoolRules) -> float:
    """Waiting is wasted when connections are free."""
    if retry == EXPONENTIAL_BACKOFF and pool < rules.idle_below:
        return rules.idle_backoff_cost
    return 0.0


def next_pool(pool: float, target: float, draw: float, rules: PoolRules) -> float:
    drifted = pool + rules.pull * (target - pool) + rules.wobble * (2.0 * draw - 1.0)
    return clamp(drifted, 0.0, FULL_SCALE.db_connection_pool)
