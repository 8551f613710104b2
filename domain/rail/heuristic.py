"""A cautious operator's runbook: the baseline to beat."""

from collections.abc import Callable

from aepo.domain.rail.decisions import (
    Decision,
    Priority,
    RetryPolicy,
    RiskDecision,
    Routing,
    Settlement,
    Verification,
)
from aepo.domain.rail.signals import Signals

REJECT_ABOVE_RISK = 80.0
THROTTLE_ABOVE_LAG = 3000.0
DEFER_ABOVE_P99 = 600.0


def follow_runbook(seen: Signals) -> Decision:
    risky = seen.risk_score > REJECT_ABOVE_RISK
    slow = seen.rolling_p99 > DEFER_ABOVE_P99
    return Decision(
        RiskDecision.REJECT if risky else RiskDecision.APPROVE,
        Verification.FULL_VERIFY if risky else Verification.SKIP_VERIFY,
        Routing.THROTTLE if seen.kafka_lag > THROTTLE_ABOVE_LAG else Routing.NORMAL,
        RetryPolicy.EXPONENTIAL_BACKOFF,
        Settlement.DEFERRED_ASYNC_FALLBACK if slow else Settlement.STANDARD_SYNC,
        Priority.BALANCED,
    )


def runbook_for(_task: object) -> Callable[[Signals], Decision]:
    """The same on every task, and it remembers nothing."""
    return follow_runbook
