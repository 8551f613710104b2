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
    """The messages that a consumer works on at once."""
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


def message_seconds(site: Site, busy: float, downstream: float) -> float:
    """Gunther's law. Consumers that wait on a slow call are out of each other's way meanwhile."""
    alone = downstream + site.own
    others = at_least(0.0, busy - 1.0) * (site.downstream + site.own) / alone
    return alone + others * (site.crowding + site.coherence * (others + 1.0))


def throughput(site: Site, consumers: int, downstream: float) -> float:
    """Messages a second, while every partition has a backlog."""
    busy = float(min(consumers, len(site.shares)))
    return busy * site.concurrency / message_seconds(site, busy, downstream)


def first_partition(member: int, members: int, partitions: int) -> int:
    """Kafka's range assignor. A member owns those from its first up to the next member's first."""
    return member * (partitions // members) + min(member, partitions % members)


def sustainable_rate(site: Site, consumers: int, downstream: float) -> float:
    """The most messages a second with which even the busiest consumer keeps up."""
    partitions, largest = len(site.shares), 0.0
    for member in range(min(consumers, partitions)):
        share = 0.0
        first = first_partition(member, consumers, partitions)
        for partition in range(first, first_partition(member + 1, consumers, partitions)):
            share += site.shares[partition]
        largest = at_least(largest, share)
    if largest == 0.0:
        return 0.0
    return site.concurrency / message_seconds(site, 1.0 / largest, downstream) / largest


def pause_seconds(site: Site, joining: int) -> float:
    """A rebalance waits for the last of those who join. Those who leave go together."""
    return site.rebalance * (1.0 + site.stagger * math.log2(max(joining, 1)))
