"""Where a pipeline is heading, if its group is asked for a given size now."""

import math
from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.queues import Cells, Group, State, flow, lag, regrouped
from aepo.domain.pipeline.site import Site, at_speed


class Situation(NamedTuple):
    """A pipeline at one moment. Times are in seconds, and rates in messages a second."""

    lag: float
    wait: float
    offered: float
    downstream: float
    members: int
    asked: int = 0
    """If it is above `members`, the others start in `starts_in`."""
    starts_in: float = 0.0
    paused_for: float = 0.0
    """What is left of a rebalance."""
    speed: float = 1.0
    """How fast consumers work, as a multiple of what the site says."""
    offered_trend: float = 0.0
    """What `offered` gains each second, for `trend_for`. So is `downstream_trend`."""
    downstream_trend: float = 0.0
    trend_for: float = 0.0
    relief: float = 1.0
    """How many times lighter the work is expected to be in a minute, as a surge passes."""


class Projection(NamedTuple):
    """A time is infinite if that doesn't happen."""

    lag: float
    """At the end. So are `wait` and `consumed`, which is a rate."""
    wait: float
    consumed: float
    longest_wait: float
    overdue: float
    """The wait beyond the limit, added up over the seconds."""
    breach_in: float
    drained_in: float


def offered_at(now: Situation, seconds: float) -> float:
    return at_least(0.0, now.offered + now.offered_trend * at_most(now.trend_for, seconds))


def downstream_at(now: Situation, seconds: float) -> float:
    later = now.downstream + now.downstream_trend * at_most(now.trend_for, seconds)
    return at_least(now.downstream / 4.0, later)


def _resumed(site: Site, now: Situation, queues: Cells, cells: Cells) -> State:
    partitions, queued = len(site.shares), 0.0
    for partition in range(partitions):
        cells[partition] = queues[partition]
        queued += queues[partition]
    asked = max(now.asked, now.members)
    cells[partitions], cells[partitions + 1] = now.starts_in, float(asked)
    group = Group(now.members, asked, int(asked > now.members), now.paused_for, 0)
    busy = float(min(now.members, partitions))
    return State(0.0, group, 0.0, 0.0, queued, at_least(0.0, now.lag - queued), busy, 0.0)


def project(
    site: Site,
    now: Situation,
    queues: Cells,
    size: int,
    admit: float,
    seconds: int,
    limit: float,
    cells: Cells,
) -> Projection:
    """`queues` has each partition's backlog, and is only read. `cells` is `cell_count` spare cells.

    The lag is taken to have arrived evenly over `now.wait`.
    """
    site = at_speed(site, now.speed)
    state = _resumed(site, now, queues, cells)
    wait = longest = now.wait
    overdue = consumed = 0.0
    breach_in, drained_in = 0.0 if wait > limit else math.inf, math.inf
    # The second in which the oldest waiting message came, and what came before and in it.
    came, before, within = 0.0, 0.0, offered_at(now, 0.5) * admit
    for _ in range(seconds):
        group = regrouped(state.group, size, state.time, site, cells)
        middle, queued = state.time + 0.5, state.queued
        produced = offered_at(now, middle) * admit
        state = flow(state, group, produced, 0.0, downstream_at(now, middle), site, cells)
        consumed, reached = queued + produced - state.queued, state.produced - lag(state)
        while before + within <= reached and came + 1.0 < state.time:
            came, before = came + 1.0, before + within
            within = offered_at(now, came + 0.5) * admit
        if lag(state) < 0.5:
            wait = 0.0
        elif reached < 0.0 < now.lag:
            wait = state.time - now.wait * reached / now.lag
        else:
            wait = state.time - came - (reached - before) / at_least(1e-9, within)
        longest = at_least(longest, wait)
        if wait > limit:
            overdue += wait - limit
            breach_in = at_most(breach_in, state.time)
        if state.queued > 0.5 + produced / 2.0:
            drained_in = math.inf
        else:
            drained_in = at_most(drained_in, state.time)
    return Projection(lag(state), wait, consumed, longest, overdue, breach_in, drained_in)
