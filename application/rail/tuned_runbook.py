"""A runbook of five thresholds, tuned on training episodes of the priced rail's `mixed`."""

from aepo.domain.environments.rail import decisions
from aepo.domain.environments.rail.signals import Signals

REJECT_ABOVE_RISK = 80.0
CHALLENGE_ABOVE_RISK = 60.0
THROTTLE_ABOVE_LAG = 2200.0
BREAK_ABOVE_LAG = 2800.0
DEFER_ABOVE_P99 = 500.0


def follow_tuned_runbook(seen: Signals) -> decisions.Decision:
    risk = decisions.CHALLENGE if seen.risk_score > CHALLENGE_ABOVE_RISK else decisions.APPROVE
    routing = decisions.THROTTLE if seen.kafka_lag > THROTTLE_ABOVE_LAG else decisions.NORMAL
    is_slow = seen.bank_api_status > 0 and seen.rolling_p99 > DEFER_ABOVE_P99
    return decisions.Decision(
        decisions.REJECT if seen.risk_score > REJECT_ABOVE_RISK else risk,
        decisions.SKIP_VERIFY,
        decisions.CIRCUIT_BREAKER if seen.kafka_lag > BREAK_ABOVE_LAG else routing,
        decisions.FAIL_FAST,
        decisions.DEFERRED_ASYNC_FALLBACK if is_slow else decisions.STANDARD_SYNC,
        decisions.Priority(int(seen.merchant_tier)),
    )
