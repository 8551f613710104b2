"""Plays a group: a second at a time, or many at once while every member keeps up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.group.membership import happen, next_start, regroup
from aepo.domain.pipeline.group.offsets import commit, log_ends
from aepo.domain.pipeline.group.polling import Second, commit_due, in_flight, work
from aepo.domain.pipeline.group.rebalancing import NOBODY
from aepo.domain.pipeline.group.state import (
    ALIVE,
    ASKED,
    BUSY,
    CALM,
    EVENT,
    EXPIRES_AT,
    HALF_A_MESSAGE,
    LAG,
    LOGGED,
    PERIOD,
    PRODUCED,
    REBALANCED_AT,
    SHED,
    STARTED,
    TIME,
    WAIT,
    Column,
    Group,
    busy,
    members,
    pods,
)
from aepo.domain.pipeline.site import Site, seconds_a_message


class Inputs(NamedTuple):
    offered: Sequence[float]
    """For each second. So is `downstream`."""
    downstream: Sequence[float]
    shares: Sequence[float]
    """Each partition's share of the messages, for one period after another."""
    share_ends: Sequence[float]
    """The second at which each period ends. The last is infinite."""
    events: Sequence[float]
    """A second, an `Event` and its subject for each, in the order of time."""
    long_steps: bool


class Outputs(NamedTuple):
    produced: Column
    """For the end of each second, as are those down to `busy`."""
    lag: Column
    wait: Column
    pods: Column
    members: Column
    busy: Column
    ends: Column
    """A row of the partitions' offsets at the start, and then one in `every` seconds."""
    commits: Column
    every: int
    """0 for no rows."""


def start(
    site: Site, group: Group, size: int, lags: Sequence[float], waits: Sequence[float], rate: float
) -> None:
    """Makes a new group a settled one of `size` pods, which has been getting `rate` a second."""
    numbers = group.numbers
    numbers[ASKED], numbers[STARTED], numbers[EXPIRES_AT] = size, size, math.inf
    for partition in range(len(group.end)):
        group.owner[partition] = NOBODY
    regroup(site, group, 0.0)
    numbers[REBALANCED_AT] = -1.0
    for partition in range(len(group.end)):
        handled = rate * site.shares[partition] * at_least(1.0, site.commit_interval)
        group.end[partition], group.oldest[partition] = lags[partition], -waits[partition]
        group.position[partition] = at_most(lags[partition], handled if size else 0.0)
        group.handed_over_at[partition], group.resumes_at[partition] = math.inf, -1.0
        numbers[LAG] += lags[partition]
        numbers[WAIT] = at_least(numbers[WAIT], waits[partition])
    numbers[BUSY] = at_most(numbers[ALIVE], rate * seconds_a_message(site, 1.0, site.downstream))


def tick(
    site: Site,
    group: Group,
    produced: float,
    shares: Sequence[float],
    first_share: int,
    downstream: float,
) -> None:
    """The next second. Partition `p` gets `shares[first_share + p]` of what is produced."""
    numbers, partitions = group.numbers, len(group.end)
    each = seconds_a_message(site, numbers[BUSY], downstream)
    regroup(site, group, each)
    log_ends(group)
    now = numbers[TIME] = numbers[TIME] + 1.0
    numbers[PRODUCED] += produced
    for partition in range(partitions):
        group.end[partition] += produced * shares[first_share + partition]
        if group.handed_over_at[partition] <= now:
            group.handed_over_at[partition] = math.inf
            commit(group, partition, group.position[partition])

    due = commit_due(site, now)
    second = Second(produced, first_share, each, due, in_flight(site, now, due, each))
    worked = 0.0
    calm = numbers[ALIVE] > 0 and numbers[EXPIRES_AT] == math.inf
    for member in range(min(int(numbers[ALIVE]), partitions)):
        worked += work(site, group, member, second, shares)

    lag, oldest = 0.0, now
    for partition in range(partitions):
        behind = group.end[partition] - group.committed[partition]
        if behind < HALF_A_MESSAGE:
            group.oldest[partition] = now
        lag, oldest = lag + behind, at_most(oldest, group.oldest[partition])
        calm &= group.position[partition] == group.end[partition] and not group.stuck[partition]
        calm &= group.in_hand[partition] == 0.0
    numbers[LAG], numbers[WAIT], numbers[BUSY] = lag, now - oldest, worked
    numbers[CALM] = calm and numbers[REBALANCED_AT] < now - 1.0


def _note(group: Group, out: Outputs) -> None:
    numbers, second = group.numbers, int(group.numbers[TIME]) - 1
    out.produced[second], out.lag[second] = numbers[PRODUCED], numbers[LAG]
    out.wait[second], out.busy[second] = numbers[WAIT], busy(group)
    out.pods[second], out.members[second] = pods(group), members(group)


def _glide(
    site: Site, group: Group, inputs: Inputs, admit: float, until: int, out: Outputs
) -> None:
    """What `tick` does to a calm group, on its totals, until a member would fall behind."""
    numbers, partitions = group.numbers, len(group.end)
    first_share, working = int(numbers[PERIOD]) * partitions, min(int(numbers[ALIVE]), partitions)
    most_of_a_member = most_of_a_partition = 0.0
    for member in range(working):
        owned = 0.0
        for place in range(int(group.first[member]), int(group.first[member + 1])):
            share = inputs.shares[first_share + int(group.order[place])]
            owned, most_of_a_partition = owned + share, at_least(most_of_a_partition, share)
        most_of_a_member = at_least(most_of_a_member, owned)

    before, began, committed_at = numbers[PRODUCED], numbers[TIME], group.committed_at[0]
    for second in range(int(began), until):
        produced, now = inputs.offered[second] * admit, second + 1.0
        each = seconds_a_message(site, numbers[BUSY], inputs.downstream[second])
        if produced * most_of_a_member * each > 1.0:
            numbers[CALM] = 0.0
            break
        lag, waited, due = numbers[LAG] + produced, numbers[WAIT] + 1.0, commit_due(site, now)
        if committed_at < due:
            committed_at, waited = now, in_flight(site, now, due, each)
            lag = produced * waited
        numbers[WAIT] = waited if lag * most_of_a_partition >= HALF_A_MESSAGE else 0.0
        numbers[TIME], numbers[LAG], numbers[BUSY] = now, lag, produced * each
        numbers[PRODUCED] += produced
        numbers[SHED] += inputs.offered[second] - produced
        _note(group, out)

    arrived, lag, oldest = numbers[PRODUCED] - before, numbers[LAG], numbers[TIME] - numbers[WAIT]
    for partition in range(partitions):
        share = inputs.shares[first_share + partition]
        end = group.end[partition] + arrived * share
        group.end[partition] = group.position[partition] = group.fetched[partition] = end
        if committed_at > began:
            group.committed[partition] = end - lag * share
        group.oldest[partition], group.committed_at[partition] = oldest, committed_at
    numbers[LOGGED] = 0.0


def advance(
    site: Site, group: Group, inputs: Inputs, admit: float, until: int, out: Outputs
) -> None:
    """Plays up to this second, letting in that share of what is offered."""
    numbers, events, partitions = group.numbers, inputs.events, len(group.end)
    while True:
        now = int(numbers[TIME])
        if out.every and now % out.every == 0:
            row = now // out.every * partitions
            for partition in range(partitions):
                out.ends[row + partition] = group.end[partition]
                out.commits[row + partition] = group.committed[partition]
        if now >= until:
            return
        event, period = int(numbers[EVENT]), int(numbers[PERIOD])
        while event < len(events) and events[event] <= now:
            happen(site, group, int(events[event + 1]), int(events[event + 2]))
            event += 3
        while inputs.share_ends[period] <= now:
            period += 1
        numbers[EVENT], numbers[PERIOD] = event, period

        stop = at_most(at_most(until, inputs.share_ends[period]), next_start(group))
        stop = at_most(stop, events[event]) if event < len(events) else stop
        stop = at_most(stop, now - now % out.every + out.every) if out.every else stop
        if numbers[CALM] and inputs.long_steps and stop > now:
            _glide(site, group, inputs, admit, math.ceil(stop), out)
        else:
            offered = inputs.offered[now]
            numbers[SHED] += offered - offered * admit
            shares_at = period * partitions
            tick(site, group, offered * admit, inputs.shares, shares_at, inputs.downstream[now])
            _note(group, out)
