"""The numbers that make one pipeline differ from another, and what follows from them alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.numbers import at_least


class Site(NamedTuple):
    """Every time is in seconds."""

    shares: Sequence[float]
    """Each partition's share of the messages. They add up to 1."""
    concurrency: float
    """The messages that a member works on at once."""
    downstream: float
    """What a message's call downstream usually takes."""
    own: float
    """What the rest of a message's work takes while no other consumer is busy."""
    crowding: float = 0.0
    """What each other busy consumer adds to a message."""
    coherence: float = 0.0
    """What each pair of busy consumers adds, as when they make each other retry."""
    start_delay: float = 0.0
    """From asking for a consumer until it has started."""
    rebalance: float = 0.0
    """The pause when one consumer joins, or any leave."""
    stagger: float = 0.0
    """The share of that pause that is added each time the number who join doubles."""
    commit_interval: float = 0.0
    cooperative: bool = False
    """Whether a rebalance pauses only the partitions that move."""
    topics: Sequence[int] = ()
    """How many of the partitions each topic has, in their order. It may be empty for one topic."""
    consumer_protocol: bool = False
    """KIP-848, which is cooperative too. A partition that moves waits only for its own member."""
    even_assignor: bool = False
    """Whether all topics are dealt out together, and not each by itself in ranges."""
    members_per_pod: int = 1
    max_poll_records: float = 1.0
    fetch_records: float = 1.0
    """The most messages of one partition in a fetch."""
    poll: float = 0.0
    """What a poll takes beyond its messages, such as a flush or a commit."""
    prefetches: bool = True
    """As librdkafka does. A Java member takes its partitions in turns."""
    leaves_silently: bool = False
    """Whether a pod that is removed says nothing, as with static members and Kafka Streams."""
    session_timeout: float = 45.0
    phase: float = 0.0
    """From 0 to 1: where the clocks of commits and the runbook start, and which turn is first."""


def at_speed(site: Site, speed: float) -> Site:
    return Site(site.shares, site.concurrency * speed, *site[2:])


def message_seconds(site: Site, busy: float, downstream: float) -> float:
    """Gunther's law. Consumers that wait on a slow call are out of each other's way meanwhile."""
    alone = downstream + site.own
    others = at_least(0.0, busy - 1.0) * (site.downstream + site.own) / alone
    return alone + others * (site.crowding + site.coherence * (others + 1.0))


def seconds_a_message(site: Site, busy: float, downstream: float) -> float:
    """Of one member's time, while its batches are full."""
    each = message_seconds(site, busy, downstream) / site.concurrency
    return each + site.poll / site.max_poll_records


def _speed(site: Site, busy: float, downstream: float, members: float) -> float:
    polling = site.poll * site.concurrency / site.max_poll_records
    return members * site.concurrency / (message_seconds(site, busy, downstream) + polling)


def useful_members(site: Site) -> int:
    """Any more would own no partition."""
    if site.even_assignor or not len(site.topics):
        return len(site.shares)
    most = 0
    for topic in range(len(site.topics)):
        most = max(most, site.topics[topic])
    return most


def useful_pods(site: Site) -> int:
    return -(-useful_members(site) // site.members_per_pod)


def throughput(site: Site, pods: int, downstream: float) -> float:
    """Messages a second, while every partition has a backlog."""
    busy = float(min(pods * site.members_per_pod, useful_members(site)))
    return _speed(site, busy, downstream, busy)


def first_partition(member: int, members: int, partitions: int) -> int:
    """Kafka's range assignor. A member owns those from its first up to the next member's first."""
    return member * (partitions // members) + min(member, partitions % members)


def _share_of(site: Site, member: int, members: int) -> float:
    share, before = 0.0, 0
    if site.even_assignor:
        for partition in range(member, len(site.shares), members):
            share += site.shares[partition]
        return share
    for topic in range(max(1, len(site.topics))):
        size = site.topics[topic] if len(site.topics) else len(site.shares)
        first = first_partition(member, members, size)
        for partition in range(first, first_partition(member + 1, members, size)):
            share += site.shares[before + partition]
        before += size
    return share


def sustainable_rate(site: Site, pods: int, downstream: float) -> float:
    """The most messages a second with which even the busiest member keeps up."""
    members, largest = pods * site.members_per_pod, 0.0
    for member in range(min(members, len(site.shares))):
        largest = at_least(largest, _share_of(site, member, members))
    if largest == 0.0:
        return 0.0
    return _speed(site, 1.0 / largest, downstream, 1.0) / largest


def pause_seconds(site: Site, joining: int) -> float:
    """A rebalance waits for the last of those who join. Those who leave go together."""
    return site.rebalance * (1.0 + site.stagger * math.log2(max(joining, 1)))
