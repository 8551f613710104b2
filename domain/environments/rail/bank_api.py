"""The bank's API, a Markov chain. No rule tells down from degraded."""

from enum import IntEnum
from typing import NamedTuple

from aepo.domain.environments.rail.chance import Luck


class BankStatus(IntEnum):
    HEALTHY = 0
    DEGRADED = 1
    DOWN = 2


HEALTHY, DEGRADED, DOWN = BankStatus


class BankHabits(NamedTuple):
    """Chances per step. `down_share` is the part of its troubled steps that it is down."""

    degrades: float = 0.0
    recovers: float = 1.0
    down_share: float = 0.0


def next_status(status: BankStatus, habits: BankHabits, luck: Luck) -> BankStatus:
    trouble_chance = 1.0 - habits.recovers if status != HEALTHY else habits.degrades
    trouble = DOWN if luck.outage < habits.down_share else DEGRADED
    return trouble if luck.bank < trouble_chance else HEALTHY


def status_signal(status: BankStatus) -> float:
    """The member's number. numba cannot turn an IntEnum into a float."""
    return 0.0 if status == HEALTHY else 2.0 if status == DOWN else 1.0
