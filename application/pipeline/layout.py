"""How many partitions a recording has, and a site with another number of them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from aepo.application.recordings.history import History
from aepo.domain.pipeline.site import Site


def partitions_of(history: History) -> int | None:
    """Those of all its topics. `History.partitions` counts those of one number once."""
    return max(len(history.topic_partitions), history.partitions or 0) or None


def respread(
    shares: Sequence[float], topics: Sequence[int], partitions: int
) -> tuple[tuple[float, ...], tuple[int, ...]]:
    """Each topic keeps its traffic and its part of the partitions.

    A busy key lands on one partition however many there are, so what a partition gets beyond the
    usual stays together, and only the rest is spread anew.
    """
    if len(shares) == partitions:
        return tuple(shares), tuple(topics)
    if not 1 < len(topics) <= partitions:
        topics = (len(shares),)
    before = np.cumsum([0, *topics])
    spare = partitions - len(topics)
    after = np.rint(before / before[-1] * spare).astype(int) + np.arange(len(before))
    spread = []
    for (first, last), size in zip(pairwise(before), np.diff(after), strict=True):
        old = np.array(shares[first:last])
        beyond = np.maximum(old - np.median(old), 0.0)
        new = np.full(size, (old.sum() - beyond.sum()) / size)
        np.add.at(new, np.arange(len(old)) * size // len(old), beyond)
        spread += new.tolist()
    return tuple(spread), tuple(np.diff(after).tolist()) if len(topics) > 1 else ()


def with_partitions(site: Site, partitions: int) -> Site:
    """Nothing says where the busy keys would land, so they go to the members that own the most."""
    if partitions == len(site.shares):
        return site
    shares, topics = respread(site.shares, site.topics, partitions)
    edges = pairwise(np.cumsum([0, *(topics or (partitions,))]).tolist())
    worst = (it for first, last in edges for it in sorted(shares[first:last], reverse=True))
    return site._replace(shares=tuple(worst), topics=topics)
