"""The draws a step uses, and the arithmetic that turns them into quantities."""

from typing import NamedTuple


class Luck(NamedTuple):
    """One roll of the dice. Every step takes all of it, needed or not."""

    burst: float
    arrivals: float
    jitter: float
    spike: float
    entropy: float
    pool: float
    bank: float
    outage: float
    hostile: float
    risk: float
    card: float
    next_phase: float
    phase_length: float
    spare: float
    lag_noise: float
    latency_noise: float


class OpeningLuck(NamedTuple):
    """The draws made once an episode."""

    threat: float
    tier: float
    lag: float
    latency: float
    p99: float
    entropy: float
    pool: float
    bank: float
    time_of_day: float
