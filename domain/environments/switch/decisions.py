"""The eight decisions. Option 0 of each is what a switch does when nobody is in charge."""

from enum import IntEnum
from typing import NamedTuple

STEP_SECONDS = 15
# On a topic with more partitions than this, a move of one is a move of several consumers.
PARTITIONS_PER_NOTCH = 48


class Resize(IntEnum):
    KEEP = 0
    ADD_1 = 1
    ADD_2 = 2
    ADD_3 = 3
    ADD_4 = 4
    DOUBLE = 5
    ONE_PER_PARTITION = 6
    REMOVE_1 = 7
    REMOVE_2 = 8
    REMOVE_3 = 9
    REMOVE_4 = 10
    HALVE = 11


class Admit(IntEnum):
    ALL = 0
    PERCENT_90 = 1
    PERCENT_75 = 2
    PERCENT_60 = 3
    PERCENT_40 = 4
    PERCENT_15 = 5


class Above(IntEnum):
    """A cut in the risk score, which runs from 0 to 100."""

    NEVER = 0
    RISK_80 = 1
    RISK_60 = 2
    RISK_40 = 3
    RISK_20 = 4


class Retry(IntEnum):
    """What the switch does when a call to the bank fails."""

    ONCE = 0
    NEVER = 1
    THRICE = 2
    THRICE_WITH_BACKOFF = 3


class Shards(IntEnum):
    ONE = 0
    TWO = 1
    FOUR = 2


class Challenge(IntEnum):
    OFF = 0
    LIGHT = 1
    STRICT = 2


class Rail(IntEnum):
    """Where the payments that are eligible for another rail go."""

    UPI = 0
    NEFT = 1
    RTGS = 2
    NEFT_AND_RTGS = 3


class Decisions(NamedTuple):
    consumers: Resize = Resize.KEEP
    admit: Admit = Admit.ALL
    verify: Above = Above.NEVER
    refuse: Above = Above.NEVER
    retry: Retry = Retry.ONCE
    shards: Shards = Shards.ONE
    challenge: Challenge = Challenge.OFF
    rail: Rail = Rail.UPI


NOTHING = Decisions()
ADMITTED = (1.0, 0.9, 0.75, 0.6, 0.4, 0.15)
RISK_CUTS = (100.0, 80.0, 60.0, 40.0, 20.0)
SHARD_COUNTS = (1.0, 2.0, 4.0)
_NOTCHES = (0, 1, 2, 3, 4, 0, 0, -1, -2, -3, -4, 0)
_RESIZES = tuple(Resize)


def size_after(move: Resize, asked: int, partitions: int) -> int:
    """A move counts from the size last asked for, and ends from 1 to the partitions."""
    if move == Resize.KEEP:
        return asked
    size = asked + _NOTCHES[move.value] * (1 + (partitions - 1) // PARTITIONS_PER_NOTCH)
    if move == Resize.DOUBLE:
        size = 2 * asked
    elif move == Resize.ONE_PER_PARTITION:
        size = partitions
    elif move == Resize.HALVE:
        size = (asked + 1) // 2
    return max(1, min(size, partitions))


def move_towards(wanted: int, asked: int, partitions: int) -> Resize:
    """The move that comes nearest. Of two as near, the one that leaves more consumers."""
    best, least_miss = Resize.KEEP, abs(asked - wanted - 0.25)
    if wanted != asked:
        for move in _RESIZES:
            miss = abs(size_after(move, asked, partitions) - wanted - 0.25)
            if miss < least_miss:
                best, least_miss = move, miss
    return best


def admit_nearest(share: float) -> Admit:
    return min(Admit, key=lambda option: abs(ADMITTED[option] - share))


def obeyed(given: Decisions, held: Decisions, holding: int) -> Decisions:
    """`holding` has a bit for each decision, in order, that is held whatever is given."""
    if holding == 0:
        return given
    return Decisions(
        held.consumers if holding & 1 else given.consumers,
        held.admit if holding & 2 else given.admit,
        held.verify if holding & 4 else given.verify,
        held.refuse if holding & 8 else given.refuse,
        held.retry if holding & 16 else given.retry,
        held.shards if holding & 32 else given.shards,
        held.challenge if holding & 64 else given.challenge,
        held.rail if holding & 128 else given.rail,
    )
