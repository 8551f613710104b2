"""A group's state, inputs and outputs as arrays, for the domain's loops."""

from typing import Any

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.simulation import Load, Trace
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.group.state import SHED, column_lengths
from aepo.domain.pipeline.site import Site


def _flat(values: Any, length: int) -> Floats:
    """Compiled code trusts lengths, and is compiled anew for each kind of array."""
    return np.require(values, np.float64, ("C", "W")).reshape(length)


class Buffers:
    """`group`, `inputs` and `outputs` are the columns of the domain's records of those names."""

    def __init__(self, site: Site, load: Load, every: int = 0) -> None:
        self._partitions = partitions = len(site.shares)
        seconds, events = len(load.offered), load.events
        if site.topics and sum(site.topics) != partitions:
            raise ValueError("a site's topics must hold all its partitions")
        if len(events) and (events[events[:, 1] <= Event.FREE, 2] >= partitions).any():
            raise ValueError("an event names a partition that the site doesn't have")
        self.group = tuple(np.zeros(length) for length in column_lengths(site))

        shares = np.array([site.shares]) if load.shares is None else load.shares
        ends = np.append(() if load.share_ends is None else load.share_ends, np.inf)
        self.inputs = (
            _flat(load.offered, seconds),
            _flat(load.downstream, seconds),
            _flat(shares, len(ends) * partitions),
            ends,
            _flat(events, 3 * len(events)),
        )
        rows = seconds // every + 1 if every else 0
        self.outputs = (*np.empty((6, seconds)), *np.empty((2, rows * partitions)))

        self.first_rate = rate = load.first_rate
        lags = load.first_lag * shares[0] if load.first_lags is None else load.first_lags
        waits: Any = load.first_waits
        if waits is None:
            waits = (lags >= 0.5) * (load.first_lag / rate if rate else 0.0)
        self.first = _flat(lags, partitions), _flat(waits, partitions)

    def trace(self, paging: Ints) -> Trace:
        produced, lag, wait, pods, members, busy, ends, commits = self.outputs
        return Trace(
            produced=produced,
            lag=lag,
            wait=wait,
            consumers=pods.astype(np.int64),
            members=members.astype(np.int64),
            busy=busy,
            paging=paging,
            shed=float(self.group[-1][SHED]),
            ends=ends.reshape(-1, self._partitions),
            commits=commits.reshape(-1, self._partitions),
        )
