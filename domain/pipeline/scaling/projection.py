"""Where a group is heading, if it is asked for a given size now."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.group.membership import ask
from aepo.domain.pipeline.group.state import (
    ALIVE,
    CALM,
    REBALANCED_AT,
    STARTS,
    Group,
    lag,
    wait,
)
from aepo.domain.pipeline.group.stepping import start, tick
from aepo.domain.pipeline.site import Site, at_speed


class Situation(NamedTuple):
    """A group at one moment. Times are in seconds, and rates in messages a second."""

    lag: float
    wait: float
    offered: float
    downstream: float
    pods: int
    asked: int = 0
    """If it is above `pods`, the others start in `starts_in`."""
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


class Trial(NamedTuple):
    """What is done, and for how long its result is watched."""

    size: int
    seconds: int
    limit: float
    admit: float = 1.0
    after: float = 0.0
    """The seconds until the size is asked for."""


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


def _take_up_turns(site: Site, group: Group, member: int) -> None:
    """Its oldest partition is the next in turn, and on average half a batch is already done."""
    first, last = int(group.first[member]), int(group.first[member + 1])
    for place in range(first + 1, last):
        partition, at = group.order[place], place
        while at > first and group.oldest[int(group.order[at - 1])] > group.oldest[int(partition)]:
            group.order[at] = group.order[at - 1]
            at -= 1
        group.order[at] = partition
    waiting = 0.0
    for place in range(first, last):
        waiting += group.end[int(group.order[place])] - group.position[int(group.order[place])]
    done = at_most(site.max_poll_records, waiting / 2.0) / 2.0
    for place in range(first, last):
        owned = int(group.order[place])
        more = at_most(done, group.end[owned] - group.position[owned])
        group.position[owned] += more
        done -= more


def _resume(
    site: Site, group: Group, now: Situation, lags: Sequence[float], waits: Sequence[float]
) -> None:
    start(site, group, now.pods, lags, waits, now.offered)
    if not site.prefetches:
        for member in range(min(int(group.numbers[ALIVE]), len(group.end))):
            _take_up_turns(site, group, member)
    if now.paused_for > 0.0 and not site.cooperative:
        group.numbers[REBALANCED_AT] = now.paused_for
        for partition in range(len(group.end)):
            group.resumes_at[partition] = now.paused_for
    if now.asked > now.pods:
        ask(site, group, now.asked)
        group.start_times[0] = now.starts_in


def _handled(group: Group) -> float:
    total = 0.0
    for partition in range(len(group.end)):
        total += group.position[partition] - group.in_hand[partition]
    return total


def project(
    site: Site,
    group: Group,
    now: Situation,
    lags: Sequence[float],
    waits: Sequence[float],
    trial: Trial,
) -> Projection:
    """`group` is a new one to play with. `lags` and `waits` are each partition's."""
    site = at_speed(site, now.speed)
    _resume(site, group, now, lags, waits)
    longest, overdue, drained_in = wait(group), 0.0, math.inf
    breach_in = 0.0 if longest > trial.limit else math.inf
    halfway, before, asks_at = trial.seconds // 2, 0.0, int(trial.after)
    for second in range(trial.seconds):
        if second == asks_at:
            ask(site, group, trial.size)
        if second == halfway:
            before = _handled(group)
        produced = offered_at(now, second + 0.5) * trial.admit
        tick(site, group, produced, site.shares, 0, downstream_at(now, second + 0.5))
        longest = at_least(longest, wait(group))
        if wait(group) > trial.limit:
            overdue += wait(group) - trial.limit
            breach_in = at_most(breach_in, second + 1.0)
        drained_in = at_most(drained_in, second + 1.0) if group.numbers[CALM] else math.inf
        changes_end = at_least(drained_in, at_least(now.trend_for, trial.after))
        if second > changes_end + site.commit_interval and not group.numbers[STARTS]:
            held = site.commit_interval / 2.0  # Nothing more will happen.
            return Projection(
                produced * held, held, produced, longest, overdue, breach_in, drained_in
            )
    consumed = (_handled(group) - before) / (trial.seconds - halfway)
    return Projection(lag(group), wait(group), consumed, longest, overdue, breach_in, drained_in)
