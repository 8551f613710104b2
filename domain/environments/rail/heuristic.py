"""A cautious operator's runbook: the baseline to beat."""

from collections.abc import Callable

from aepo.domain.environments.rail.decisions import (
    APPROVE,
    BALANCED,
    DEFERRED_ASYNC_FALLBACK,
    EXPONENTIAL_BACKOFF,
    FULL_VERIFY,
    NORMAL,
    REJECT,
    SKIP_VERIFY,
    STANDARD_SYNC,
    THROTTLE,
    Decision,
)
from aepo.domain.environments.rail.signals import Signals

REJECT_ABOVE_RISK = 80.0
THROTTLE_ABOVE_LAG = 3000.0
DEFER_ABOVE_P99 = 600.0


def follow_runbook(seen: Signals) -> Decision:
    risky = seen.risk_score > REJECT_ABOVE_RISK
    slow = seen.rolling_p99 > DEFER_ABOVE_P99
    return Decision(
        REJECT if risky else APPROVE,
        FULL_VERIFY if risky else SKIP_VERIFY,
        THROTTLE if seen.kafka_lag > THROTTLE_ABOVE_LAG else NORMAL,
        EXPONENTIAL_BACKOFF,
        DEFERRED_ASYNC_FALLBACK if slow else STANDARD_SYNC,
        BALANCED,
    )


def runbook_for(_task: object) -> Callable[[Signals], Decision]:
    """The same on every task, and it remembers nothing."""
    return follow_runbook
