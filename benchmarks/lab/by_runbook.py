"""Puts a runbook file in charge, through the same rules that a backtest applies."""

from bisect import bisect_right
from pathlib import Path

import numpy as np
from in_charge import InCharge
from rows import Sight

from aepo.adapters.manifests.runbook_file import read_runbook
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling.runbook import first_orders, memory_cells, next_orders


class ByRunbook(InCharge):
    def __init__(self, path: Path, consumers: int) -> None:
        self._runbook = read_runbook(path).runbook
        self._memory = [0.0] * memory_cells(self._runbook)
        self.every = self._runbook.every
        self.orders = first_orders(self._runbook, consumers, self._memory)
        self._times, self._produced, self._consumed = [0.0], [0], 0
        self._pages = 0

    def look(self, sight: Sight, bank_seconds: float) -> None:
        produced, consumed = sum(sight.offsets.ends), sum(sight.offsets.commits)
        elapsed = sight.time - self._times[-1] or self.every  # The first look ends no interval.
        self._times.append(sight.time)
        self._produced.append(produced)
        lags = sight.offsets.lags
        reading = Reading(
            time=sight.time,
            lag=sum(lags),
            wait=sight.time - self._when_produced(consumed),
            produced=(produced - self._produced[-2]) / elapsed,
            consumed=(consumed - self._consumed) / elapsed,
            consumers=sight.members,
            downstream=bank_seconds,
            partitions=len(lags),
            partitions_with_lag=sum(lag > 0 for lag in lags),
        )
        self._consumed = consumed
        paging = self.orders.paging
        self.orders = next_orders(self._runbook, reading, self.orders, self._memory)
        self._pages += (self.orders.paging & ~paging).bit_count()

    def outcomes(self) -> dict[str, float]:
        return {"pages": self._pages}

    def _when_produced(self, count: int) -> float:
        after = bisect_right(self._produced, count)
        if after == len(self._times):
            return self._times[-1]
        around = slice(after - 1, after + 1)
        return float(np.interp(count, self._produced[around], self._times[around]))
