"""A second of one member's work: it commits, fetches and takes a batch, and works through it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.group.offsets import commit
from aepo.domain.pipeline.group.state import COMMITS_FROM, TIME, Group
from aepo.domain.pipeline.site import Site

_NOTHING = 1e-9


class Second(NamedTuple):
    """What is the same for every member."""

    produced: float
    first_share: int
    """Where this second's shares begin, among those of all periods."""
    message_seconds: float
    commit_due: float
    """The last time that the commit interval came round."""
    in_flight: float
    """The seconds' worth of messages that a member who keeps up leaves out of a commit."""


def commit_due(site: Site, now: float) -> float:
    """Members' timers start together at a rebalance, so they commit at about the same time."""
    interval = site.commit_interval
    if interval <= 1.0:
        return now - interval / 2.0
    phase = 7.0 * site.phase
    return (math.floor(now / interval + phase) - phase) * interval


def in_flight(site: Site, now: float, due: float, message_seconds: float) -> float:
    return at_most(1.0, now - due + message_seconds * site.concurrency + site.poll)


def _is_read(group: Group, partition: int) -> bool:
    return not group.stuck[partition] and group.resumes_at[partition] < group.numbers[TIME] - 0.5


def _take_in_turns(site: Site, group: Group, first: int, last: int, batch: float) -> float:
    """All that was fetched for one partition is handed out before any of the next."""
    taken, skipped = 0.0, int(site.phase * (last - first))
    for place in range(first + skipped, last + skipped):
        partition = int(group.order[place if place < last else place - last + first])
        more = at_most(batch - taken, group.fetched[partition] - group.position[partition])
        if more > 0.0:
            group.position[partition] += more
            taken += more
    return taken


def _take_batch(
    site: Site, group: Group, first: int, last: int, waiting: float, least: float
) -> float:
    """Polls and fetches that would take under `least` messages are merged, to bound the cost.

    A Java member fetches again once it has handed everything out. librdkafka fetches ahead into
    one queue, so after what waited when it got a partition, messages come in their own order.
    """
    batch = site.max_poll_records * math.ceil(least / site.max_poll_records)
    holds = False
    for place in range(first, last):
        partition = int(group.order[place])
        holds |= group.fetched[partition] > group.position[partition] + _NOTHING
    most = site.fetch_records if site.prefetches else at_least(site.fetch_records, least)
    for place in range(first, last):
        partition = int(group.order[place])
        fetches = group.fetched[partition] < 0.0 if site.prefetches else not holds
        if fetches and _is_read(group, partition):
            ahead = group.position[partition] + most
            group.fetched[partition] = at_most(group.end[partition], ahead)
    taken = _take_in_turns(site, group, first, last, batch)
    if not site.prefetches or taken >= batch or waiting - taken < _NOTHING:
        return taken
    share = at_most(1.0, (batch - taken) / (waiting - taken))
    for place in range(first, last):
        partition = int(group.order[place])
        if _is_read(group, partition):
            group.position[partition] += share * (group.end[partition] - group.position[partition])
    return taken + share * (waiting - taken)


def _keep_up(group: Group, member: int, second: Second, shares: Sequence[float], due: bool) -> None:
    """It handles all that waits. A commit leaves out what has only just come."""
    now = group.numbers[TIME]
    for place in range(int(group.first[member]), int(group.first[member + 1])):
        partition = int(group.order[place])
        done, end = group.position[partition], group.end[partition]
        commits = due and group.handed_over_at[partition] == math.inf
        if _is_read(group, partition):
            group.position[partition] = group.fetched[partition] = end
            just_come = second.produced * shares[second.first_share + partition] * second.in_flight
            if commits and end - just_come >= done:
                group.committed[partition] = end - just_come
                group.oldest[partition], commits = now - second.in_flight, False
        if commits:
            commit(group, partition, done)
    if due:
        group.committed_at[member] = now


def work(site: Site, group: Group, member: int, second: Second, shares: Sequence[float]) -> float:
    """Returns the share of the second that it worked. It commits only between polls."""
    now, each, left = group.numbers[TIME], second.message_seconds, 1.0
    first, last = int(group.first[member]), int(group.first[member + 1])
    due = group.committed_at[member] < second.commit_due and group.numbers[COMMITS_FROM] <= now
    while group.in_hand[member] * each < left - _NOTHING:
        left -= group.in_hand[member] * each
        group.in_hand[member] = waiting = 0.0
        for place in range(first, last):
            partition = int(group.order[place])
            if _is_read(group, partition):
                waiting += group.end[partition] - group.position[partition]
        if waiting * each <= left:
            _keep_up(group, member, second, shares, due)
            return 1.0 - left + waiting * each
        if due:
            group.committed_at[member] = now
            for place in range(first, last):
                partition = int(group.order[place])
                if group.handed_over_at[partition] == math.inf:
                    commit(group, partition, group.position[partition])
        taken = _take_batch(site, group, first, last, waiting, left / each)
        # `each` holds a full batch's share of a poll's cost, so a short batch pays the rest.
        short = at_least(0.0, 1.0 - taken / site.max_poll_records)
        group.in_hand[member] = taken + short * site.poll / each
    group.in_hand[member] = at_least(0.0, group.in_hand[member] - left / each)
    return 1.0
