"""When an alert fires: Prometheus' pending and firing states, for each series by itself."""

import math
from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

from aepo.domain.promql.machine.program import ABSENT


class AlertState(NamedTuple):
    fires: bool
    held_since: float
    """Infinite unless it is pending or firing."""
    gone_since: float
    """Infinite unless only `keep_firing_for` keeps it firing."""


def inactive() -> AlertState:
    return AlertState(False, math.inf, math.inf)


def next_state(
    state: AlertState, holds: bool, now: float, hold: float, keep_firing: float
) -> AlertState:
    """`hold` is the rule's `for`."""
    if holds:
        since = min(state.held_since, now)
        return AlertState(now - since >= hold, since, math.inf)
    gone = min(state.gone_since, now)
    if state.fires and now - gone < keep_firing:
        return AlertState(True, state.held_since, gone)
    return inactive()


def firing(
    values: Sequence[float],
    failures: Sequence[int],
    at: Sequence[float],
    hold: float,
    keep_firing: float,
    fires: MutableSequence[int],
) -> None:
    """`values` and `fires` have a row for each of `at`. A failed evaluation changes nothing."""
    width = len(values) // max(len(at), 1)
    for series in range(width):
        state = inactive()
        for moment in range(len(at)):
            if not failures[moment]:
                holds = values[moment * width + series] != ABSENT
                state = next_state(state, holds, at[moment], hold, keep_firing)
            fires[moment * width + series] = state.fires
