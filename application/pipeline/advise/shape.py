"""Gives a site the partitions, shares and pods that the readings show now."""

from itertools import groupby
from math import exp

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.advise.measures import Measures
from aepo.domain.pipeline.site import Site

_MEMORY_SECONDS = 30.0
# The shares are taken afresh once one is off by this much, beyond what chance would do.
_OFF, _CHANCE = 0.2, 4.0


class Shape:
    def __init__(self) -> None:
        self._counts: Floats = np.empty(0)
        self._shares: Floats = np.empty(0)
        self._site: Site | None = None

    def of(self, site: Site, now: Measures) -> Site:
        """The very same site for as long as it holds."""
        if site.members_per_pod != now.members_per_pod:
            site = site._replace(members_per_pod=now.members_per_pod)
        if (queues := now.queues) is None:
            return site
        if (count := len(queues.names)) != len(site.shares):
            sizes = tuple(len(list(it)) for _, it in groupby(name.topic for name in queues.names))
            site = site._replace(shares=(1.0 / count,) * count, topics=sizes if site.topics else ())
        if queues.arrived is None or len(self._counts) != count:
            self._counts = np.zeros(count)
        if queues.arrived is None:
            return site
        self._counts = exp(-now.elapsed / _MEMORY_SECONDS) * self._counts + queues.arrived
        if site is not self._site:
            self._site, self._shares = site, np.array(site.shares)
        total = float(self._counts.sum())
        expected = np.maximum(self._shares, 1.0 / count) * total
        off = np.abs(self._counts - self._shares * total)
        if (off > _OFF * expected + _CHANCE * np.sqrt(expected + 1.0)).any():
            return site._replace(shares=tuple((self._counts / total).tolist()))
        return site
