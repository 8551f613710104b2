"""A runbook in charge of a pipeline. Inputs and outputs have a value for each second."""

import math
from collections.abc import MutableSequence, Sequence

from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.queues import Cells, lag, partitions_with_lag, slowest_lag, start, tick
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, next_orders
from aepo.domain.pipeline.site import Site


def wait_seconds(produced: Sequence[float], now: int, behind: float, first_rate: float) -> float:
    """How long before second `now` the produced count last stood `behind` messages lower.

    Before the start, messages are taken to have come at `first_rate`.
    """
    consumed = produced[now] - behind
    if consumed >= produced[now]:
        return 0.0
    if consumed < 0.0:
        return now - consumed / first_rate if first_rate > 0.0 else float(now)
    low, high = 0, now
    while high - low > 1:
        middle = (low + high) // 2
        if produced[middle] <= consumed:
            low = middle
        else:
            high = middle
    return now - low - (consumed - produced[low]) / (produced[high] - produced[low])


def run(
    site: Site,
    runbook: Runbook,
    consumers: int,
    first_lag: float,
    first_rate: float,
    offered: Sequence[float],
    downstream: Sequence[float],
    cells: Cells,
    memory: Cells,
    produced: MutableSequence[float],
    lags: MutableSequence[float],
    slowest_lags: MutableSequence[float],
    sizes: MutableSequence[int],
    paging: MutableSequence[int],
) -> float:
    """Returns the messages shed. `slowest_lags` may be empty.

    `produced` gets the count at the start and then at the end of each second, so it is one longer.
    """
    orders = first_orders(runbook, consumers, memory)
    state = read = start(site, orders.consumers, first_lag, first_rate, cells)
    produced[0], due = 0.0, 0.0
    for second in range(len(offered)):
        if state.time >= due:
            elapsed = state.time - read.time
            arrived = state.produced - read.produced
            reading = Reading(
                state.time,
                lag(state),
                wait_seconds(produced, second, lag(state), first_rate),
                arrived / elapsed if second else first_rate,
                (arrived - lag(state) + lag(read)) / elapsed if second else first_rate,
                state.group.members,
                downstream[second],
                len(site.shares),
                partitions_with_lag(state, site, cells),
                state.group.members,
                (arrived - state.queued + read.queued) / elapsed if second else first_rate,
                math.nan,
                offered[:0],
                offered[:0],
            )
            orders = next_orders(runbook, reading, orders, memory)
            read, due = state, due + runbook.every
        state = tick(state, orders, offered[second], downstream[second], site, cells)
        produced[second + 1], lags[second] = state.produced, lag(state)
        sizes[second], paging[second] = state.group.members, orders.paging
        if len(slowest_lags):
            slowest_lags[second] = slowest_lag(state, site, cells)
    return state.shed
