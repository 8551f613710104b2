"""Deals the partitions out to the members, and stops those that a rebalance stops."""

import math

from aepo.domain.numbers import at_least, at_most
from aepo.domain.pipeline.group.state import (
    ALIVE,
    CALM,
    COMMITS_FROM,
    MEMBERS,
    REBALANCED_AT,
    TIME,
    Group,
)
from aepo.domain.pipeline.site import Site, first_partition, pause_seconds

NOBODY = -1.0
# A member takes each step of a hand-over at a poll. After it has joined, a cooperative one gives
# partitions up, joins again, and on average is half-way to its next.
# Under KIP-848 there is one such step.
_COOPERATIVE_POLLS, _CONSUMER_POLLS = 2.5, 1.0
_EACH_POLL_SECONDS = 2.0


def _by_range(site: Site, group: Group, members: int) -> None:
    """Each topic by itself, in blocks."""
    before = 0
    for topic in range(max(1, len(site.topics))):
        size = site.topics[topic] if len(site.topics) else len(site.shares)
        member = 0
        for partition in range(size):
            member += partition >= first_partition(member + 1, members, size)
            group.order[before + partition] = member
        before += size


def _evenly(group: Group, members: int, sticky: bool) -> None:
    """All topics together. If `sticky`, a member keeps up to its part. The rest go round."""
    partitions, counts = len(group.owner), group.first
    each, with_one_more = partitions // members, partitions % members
    for member in range(members):
        counts[member] = each + (member < with_one_more)
    for partition in range(partitions):
        owner = int(group.owner[partition])
        keeps = sticky and 0 <= owner < members and counts[owner] > 0
        group.order[partition] = owner if keeps else NOBODY
        if keeps:
            counts[owner] -= 1
    member = 0
    for partition in range(partitions):
        if group.order[partition] == NOBODY:
            while counts[member] == 0:
                member = (member + 1) % members
            group.order[partition] = member
            counts[member] -= 1
            member = (member + 1) % members


def _list_by_member(group: Group, members: int) -> None:
    for member in range(members + 1):
        group.first[member] = 0.0
    if not members:
        return
    partitions = len(group.owner)
    for partition in range(partitions):
        group.first[int(group.owner[partition])] += 1
    for member in range(members):
        group.first[member + 1] += group.first[member]
    for partition in range(partitions - 1, -1, -1):
        owner = int(group.owner[partition])
        group.first[owner] -= 1
        group.order[int(group.first[owner])] = partition


def _next_batch(site: Site, group: Group, member: int) -> float:
    waiting = 0.0
    for place in range(int(group.first[member]), int(group.first[member + 1])):
        partition = int(group.order[place])
        waiting += group.end[partition] - group.position[partition]
    return at_most(site.max_poll_records, waiting)


def rebalance(site: Site, group: Group, members: int, message_seconds: float) -> None:
    """A member gives nothing up until its batch is done, so a backlog makes a rebalance longer.

    An eager one stops every partition until the slowest member is done. A cooperative one stops
    only those that move, but for several batches more. KIP-848 doesn't wait for the slowest.
    """
    numbers, partitions = group.numbers, len(group.owner)
    now, before, working = numbers[TIME], int(numbers[MEMBERS]), min(members, partitions)
    slowest = following = 0.0
    for member in range(min(before, partitions)):
        slowest = at_least(slowest, group.in_hand[member] * message_seconds)
        following = at_least(following, _next_batch(site, group, member) * message_seconds)
    # Until they are listed again, `order` holds the new owners.
    if working and site.even_assignor:
        _evenly(group, working, site.cooperative)
    elif working:
        _by_range(site, group, members)
    pause = pause_seconds(site, (members - before) // site.members_per_pod)
    polls = (_CONSUMER_POLLS if site.consumer_protocol else _COOPERATIVE_POLLS) * site.cooperative
    if site.cooperative and not site.consumer_protocol:
        # Members go on working while they join, but the brokers take no commit from them.
        numbers[COMMITS_FROM] = now + slowest + following
        slowest = at_least(slowest, numbers[REBALANCED_AT] - now)  # One waits for the last.
        if site.commit_interval > _EACH_POLL_SECONDS:  # A timer's commit isn't tried again.
            numbers[COMMITS_FROM] = (
                now + slowest + following * polls + at_most(pause, 2 * following)
            )
    for partition in range(partitions):
        old, new = group.owner[partition], group.order[partition] if working else NOBODY
        if site.cooperative and new == old:
            continue
        batch = group.in_hand[int(old)] * message_seconds if old != NOBODY else 0.0
        held = (batch if site.consumer_protocol else slowest) + following * polls
        if group.handed_over_at[partition] == math.inf:
            group.handed_over_at[partition] = now + batch
        group.resumes_at[partition] = at_least(group.resumes_at[partition], now + held + pause)
        group.owner[partition], group.fetched[partition] = new, -1.0
        numbers[REBALANCED_AT] = at_least(numbers[REBALANCED_AT], group.resumes_at[partition])
    for member in range(working, min(before, partitions)):
        group.in_hand[member] = 0.0
    _list_by_member(group, working)
    numbers[REBALANCED_AT] = at_least(numbers[REBALANCED_AT], numbers[COMMITS_FROM] - 1.0)
    numbers[MEMBERS], numbers[ALIVE], numbers[CALM] = members, members, 0.0
