"""The consumer lag: what adds to it, what drains it, and what it costs."""

from typing import NamedTuple

from aepo.domain.environments.rail.decisions import (
    CHALLENGE,
    FULL_VERIFY,
    THROTTLE,
    Decision,
    Routing,
)
from aepo.domain.numbers import at_least


class QueueRules(NamedTuple):
    full_verify_lag: float = 150.0
    skip_verify_lag: float = -100.0
    challenge_lag: float = 100.0
    relief_lag: float = 150.0
    reliefs_per_throttle: int = 2
    max_reliefs: int = 4
    warning_lag: float = 3000.0
    warning_cost: float = 0.10
    crash_lag: float = 4000.0


def checking_work(decision: Decision, rules: QueueRules) -> float:
    """Verifying and challenging both put messages on the queue."""
    verified = decision.crypto_verify == FULL_VERIFY
    challenged = decision.risk_decision == CHALLENGE
    verifying = rules.full_verify_lag if verified else rules.skip_verify_lag
    return verifying + (rules.challenge_lag if challenged else 0.0)


def next_lag(lag: float, net_inflow: float, reliefs: int, rules: QueueRules) -> float:
    relief = rules.relief_lag if reliefs > 0 else 0.0
    return at_least(0.0, lag + net_inflow - relief)


def next_reliefs(reliefs: int, routing: Routing, rules: QueueRules) -> int:
    """A step uses up one relief. Throttling then queues more, so it helps only later."""
    left = reliefs - 1 if reliefs > 0 else 0
    queued = left + rules.reliefs_per_throttle if routing == THROTTLE else left
    return queued if queued < rules.max_reliefs else rules.max_reliefs


def lag_cost(lag: float, rules: QueueRules) -> float:
    """Rises evenly from the warning line to the crash line."""
    if not rules.warning_lag < lag <= rules.crash_lag:
        return 0.0
    return rules.warning_cost / (rules.crash_lag - rules.warning_lag) * (lag - rules.warning_lag)
