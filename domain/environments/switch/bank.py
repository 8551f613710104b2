"""The bank behind the switch, and the two rails that go round it."""

from typing import NamedTuple

from aepo.domain.environments.switch.decisions import Rail, Retry
from aepo.domain.environments.switch.world import NEFT_BATCH_SECONDS
from aepo.domain.numbers import at_most, clamp

MOST_CONGESTION = 12.0
# The share of its calls that an utterly overloaded bank fails.
OVERLOAD_ERRORS = 0.5
# A flaky bank fails a call in this share of the usual time. An overloaded one takes all of it.
QUICK_FAILURE = 0.15
# By `Retry`: the most retries, the chance that what failed a call is still there for the next,
# and the pause before each, in usual calls.
RETRIES = (1, 0, 3, 3)
FAULT_LINGERS = (0.4, 0.0, 0.4, 0.0)
BACKOFF = (0.0, 0.0, 0.0, 0.25)
# By `Rail`: the shares of the payments that are moved.
TO_NEFT = (0.0, 0.35, 0.0, 0.35)
TO_RTGS = (0.0, 0.0, 0.25, 0.25)
# In fees, for each payment moved. NEFT's grows from the first to the second with the wait.
NEFT_PRICES = (0.05, 0.5)
RTGS_PRICE = 0.3


class Calls(NamedTuple):
    """What becomes of one payment that is sent to the bank."""

    errors: float
    """The share of first calls that fail."""
    made: float
    work: float
    """The time that they take, in whole calls."""
    pauses: float
    """In usual calls."""
    failed: float
    """The chance that the last call fails too."""


def calls_for(retry: Retry, own_errors: float, congestion: float) -> Calls:
    """A bank with no errors of its own is one in a task without retries, and never fails."""
    overload = OVERLOAD_ERRORS * (1.0 - 1.0 / congestion) if own_errors > 0.0 else 0.0
    errors = at_most(1.0, own_errors + (1.0 - own_errors) * overload)
    again = errors + (1.0 - errors) * FAULT_LINGERS[retry.value]
    retries, failed = 0.0, errors
    for _ in range(RETRIES[retry.value]):
        retries, failed = retries + failed, failed * again
    quick = (retries + failed) * own_errors / errors if errors > 0.0 else 0.0
    work = 1.0 + retries - (1.0 - QUICK_FAILURE) * quick
    return Calls(errors, 1.0 + retries, work, retries * BACKOFF[retry.value], failed)


def next_congestion(congestion: float, calls_per_s: float, capacity: float) -> float:
    """An overloaded bank slows down until it gets no more calls than it can take."""
    return clamp(congestion * calls_per_s / capacity, 1.0, MOST_CONGESTION)


def moved_share(rail: Rail) -> float:
    return TO_NEFT[rail.value] + TO_RTGS[rail.value]


def until_batch(first_batch_at: float, now: float) -> float:
    since = now + NEFT_BATCH_SECONDS - first_batch_at
    return NEFT_BATCH_SECONDS * (int(since / NEFT_BATCH_SECONDS) + 1) - since


def rail_price(rail: Rail, batch_in: float) -> float:
    """In fees, spread over all the payments."""
    neft = NEFT_PRICES[0] + (NEFT_PRICES[1] - NEFT_PRICES[0]) * batch_in / NEFT_BATCH_SECONDS
    return TO_NEFT[rail.value] * neft + TO_RTGS[rail.value] * RTGS_PRICE
