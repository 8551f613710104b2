"""Why an incident came about. `unknown` is better than a wrong cause."""

from enum import StrEnum
from typing import NamedTuple

LEAST_STANDSTILL = 40.0
HOT = 1.25
"""A partition is hot once its share is this many times what it was."""
# A backlog in more than this share of the partitions is the whole group's.
_BROAD = 0.75
_MUCH_OF_THE_TIME, _ALL_AT_ONCE = 0.4, 0.8
_REVERSALS = 2


class Cause(StrEnum):
    TRAFFIC = "traffic"
    SLOW_CONSUMERS = "slow-consumers"
    HOT_PARTITION = "hot-partition"
    STUCK_PARTITION = "stuck-partition"
    CONSUMERS_LOST = "consumers-lost"
    REBALANCES = "rebalances"
    REPLAY = "replay"
    UNKNOWN = "unknown"


class Rates(NamedTuple):
    """Messages a second, in the partitions that fell behind."""

    before: float
    """What came, and was handled, before the trouble. NaN if that wasn't seen."""
    produced: float
    consumed: float


class Skew(NamedTuple):
    """Of the partition that fell furthest behind, as shares of its topic's messages."""

    before: float
    share: float
    even: float
    alone: bool
    """Whether few others rose with it."""


class Signs(NamedTuple):
    """What the readings show from when the wait began to rise until the lag peaked.

    NaN is what wasn't recorded. It fails every comparison.
    """

    readings: int
    growth: float
    """Of the lag."""
    at_once: float
    """The share of that growth that came between two readings."""
    rewound: float
    """The offsets by which commits went back."""
    stuck_for: float
    """0 if no partition was stuck."""
    longest_wait: float
    behind: float
    """The share of the partitions that fell behind."""
    rates: Rates
    skew: Skew
    pods_down: float
    """The share of the readings with fewer pods ready than before. So with `members_down`."""
    members_down: float
    lingering: bool
    """Whether there were more members than before, as when the dead haven't yet been missed."""
    reversals: int
    """How often the number of members turned from falling to rising, or back."""
    silent: float
    """The share of the readings in which the whole group committed nothing."""
    slowdown: float
    """The downstream call's time, as a multiple of what it was."""
    busy: float


def is_stuck(stood: float, others_waited: float) -> bool:
    """A commit that stands still may only be waiting its turn, but then its neighbours wait too."""
    return stood >= max(LEAST_STANDSTILL, 2.0 * others_waited)


def is_flapping(reversals: int) -> bool:
    return reversals >= _REVERSALS


def _rise(rates: Rates) -> float:
    """The share of the shortfall that more traffic explains. The rest is less work done."""
    return (rates.produced - rates.before) / max(rates.produced - rates.consumed, 1e-9)


def _surged(rates: Rates) -> bool:
    return rates.produced > 1.1 * rates.before and _rise(rates) >= 0.65


def _is_hot(signs: Signs) -> bool:
    before, share, even, alone = signs.skew
    if signs.rates.before >= 0.0:
        return alone and share >= HOT * max(before, even) and _surged(signs.rates)
    return signs.behind < _BROAD and share >= 2.0 * even


def _lost_or_rebalancing(signs: Signs) -> Cause | None:
    if signs.pods_down >= _MUCH_OF_THE_TIME:
        return Cause.CONSUMERS_LOST
    flapping, fewer = is_flapping(signs.reversals), signs.members_down >= _MUCH_OF_THE_TIME
    if not (flapping or fewer):
        return None
    if signs.pods_down >= 0.0:
        restarting = flapping and signs.pods_down >= _MUCH_OF_THE_TIME / 2.0
        if restarting or not (flapping or signs.silent >= 0.5):
            return Cause.CONSUMERS_LOST
        return Cause.REBALANCES
    # With no count of pods, a crash loop leaves some partitions alone, and a rebalance none.
    if not flapping or signs.lingering or signs.behind < _BROAD:
        return Cause.CONSUMERS_LOST
    is_plain = signs.silent >= 0.25 or signs.reversals > _REVERSALS
    return Cause.REBALANCES if is_plain else Cause.UNKNOWN


def _is_slow(signs: Signs) -> bool:
    rates = signs.rates
    if not (rates.consumed <= 0.95 * rates.before and _rise(rates) <= 0.4):
        return False
    if signs.slowdown >= 1.25:
        return True
    is_working = signs.silent < 0.35 and rates.consumed > 0.1 * rates.before
    if signs.readings < 3 or not is_working or (signs.behind >= _BROAD and signs.busy < 0.6):
        return False
    # In totals, a small shortfall may as well be one partition's.
    return signs.behind >= 0.0 or rates.consumed <= 0.7 * rates.before


def cause_of(signs: Signs) -> Cause:
    if signs.rewound > 0.5 * max(signs.growth, 1.0):
        return Cause.REPLAY
    is_hot, surged = _is_hot(signs), _surged(signs.rates)
    if not surged and (cause := _lost_or_rebalancing(signs)):
        return cause
    if signs.stuck_for > 0.5 * signs.longest_wait and not (is_hot and surged):
        return Cause.STUCK_PARTITION
    if is_hot:
        return Cause.HOT_PARTITION
    if surged:
        # Totals count what a rewind brings back as traffic that came all at once.
        is_sudden = signs.at_once > _ALL_AT_ONCE and not signs.behind >= 0.0
        return Cause.UNKNOWN if is_sudden else Cause.TRAFFIC
    return Cause.SLOW_CONSUMERS if _is_slow(signs) else Cause.UNKNOWN
