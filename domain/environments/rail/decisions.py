"""The six decisions made on every payment."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple


class RiskDecision(IntEnum):
    APPROVE = 0
    REJECT = 1
    CHALLENGE = 2


class Verification(IntEnum):
    FULL_VERIFY = 0
    SKIP_VERIFY = 1


class Routing(IntEnum):
    NORMAL = 0
    THROTTLE = 1
    CIRCUIT_BREAKER = 2


class RetryPolicy(IntEnum):
    FAIL_FAST = 0
    EXPONENTIAL_BACKOFF = 1


class Settlement(IntEnum):
    STANDARD_SYNC = 0
    DEFERRED_ASYNC_FALLBACK = 1


class Priority(IntEnum):
    UPI = 0
    CREDIT = 1
    BALANCED = 2


# Python 3.11 finds a global several times faster than an enum's attribute.
APPROVE, REJECT, CHALLENGE = RiskDecision
FULL_VERIFY, SKIP_VERIFY = Verification
NORMAL, THROTTLE, CIRCUIT_BREAKER = Routing
FAIL_FAST, EXPONENTIAL_BACKOFF = RetryPolicy
STANDARD_SYNC, DEFERRED_ASYNC_FALLBACK = Settlement
UPI, CREDIT, BALANCED = Priority


class Decision(NamedTuple):
    risk_decision: RiskDecision
    crypto_verify: Verification
    infra_routing: Routing
    db_retry_policy: RetryPolicy
    settlement_policy: Settlement
    app_priority: Priority


OPTIONS: tuple[type[IntEnum], ...] = tuple(Decision.__annotations__.values())
OPTION_COUNTS = tuple(len(options) for options in OPTIONS)

# The last decision varies fastest, as in a row-major array of shape OPTION_COUNTS.
ALL_DECISIONS = tuple(Decision._make(choices) for choices in product(*OPTIONS))
DECISION_BY_NUMBERS: dict[tuple[int, ...], Decision] = {each: each for each in ALL_DECISIONS}


def label(option: IntEnum) -> str:
    """The name the manual uses, such as SkipVerify."""
    return option.name if option is Priority.UPI else option.name.title().replace("_", "")
