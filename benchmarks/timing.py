"""Compares two pieces of work fairly on a machine whose speed drifts."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

ROUNDS = 41


class Comparison(NamedTuple):
    seconds: float
    baseline_seconds: float
    speed_ratio: float


def compare(
    ours: Callable[[], object],
    baseline: Callable[[], object],
    clock: Callable[[], float] = time.perf_counter,
    rounds: int = ROUNDS,
) -> Comparison:
    """Medians of short alternating rounds, after one to warm up."""

    def timed(work: Callable[[], object]) -> float:
        started = clock()
        work()
        return clock() - started

    pairs = [(timed(ours), timed(baseline)) for _ in range(rounds + 1)][1:]
    return Comparison(
        median(mine for mine, _ in pairs),
        median(other for _, other in pairs),
        median(other / mine for mine, other in pairs),
    )
