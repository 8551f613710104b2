"""Keeps the model in step with a real pipeline, whose readings show only the total lag."""

from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.queues import Cells, Group, State, flow, lag, resized
from aepo.domain.pipeline.site import Site, at_speed


class Interval(NamedTuple):
    """What happened between two readings."""

    seconds: float
    produced: float
    downstream: float
    speed: float
    lag_before: float
    lag_after: float
    members_before: int
    members_after: int
    paused_for: float
    """What was left of a rebalance at the start."""


class Followed(NamedTuple):
    lag: float
    """What the model expected at the end."""
    paused_for: float
    busy: float
    """How many consumers' worth of work there was at the end."""


def _rescale(site: Site, queued: float, target: float, queues: Cells) -> None:
    """A surplus is taken from each queue in proportion. A shortfall goes mostly to long queues."""
    even = at_least(0.0, target - queued)
    factor = target / at_least(1e-9, queued + even * even / at_least(1e-9, target))
    for partition in range(len(site.shares)):
        added = even * even / at_least(1e-9, target) * site.shares[partition]
        queues[partition] = (queues[partition] + added) * factor


def follow(site: Site, past: Interval, queues: Cells, after: Cells) -> Followed:
    """Plays the interval from `queues`, and leaves in `after` queues that match the real lag.

    A change of size is taken to have come halfway through.
    """
    site, queued = at_speed(site, past.speed), 0.0
    for partition in range(len(site.shares)):
        after[partition] = queues[partition]
        queued += queues[partition]
    ticks = max(1, int(past.seconds + 0.5))
    # An interval that isn't whole seconds is played with as much more work in each.
    site = at_speed(site, past.seconds / ticks)
    members = past.members_before
    group = Group(members, members, 0, past.paused_for, 0)
    uncommitted = at_least(0.0, past.lag_before - queued)
    busy = float(min(members, len(site.shares)))
    state = State(0.0, group, 0.0, 0.0, queued, uncommitted, busy, 0.0)
    for second in range(ticks):
        members = past.members_after if second >= ticks // 2 else members
        group = resized(state.group, members, state.time, site)
        state = flow(state, group, past.produced / ticks, 0.0, past.downstream, site, after)
    _rescale(site, state.queued, past.lag_after - at_most(past.lag_after, state.uncommitted), after)
    paused_for = at_least(0.0, state.group.paused_until - past.seconds)
    return Followed(lag(state), paused_for, state.busy)
