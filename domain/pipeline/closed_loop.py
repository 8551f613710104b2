"""A runbook in charge of a group."""

import math
from collections.abc import MutableSequence

from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.group.membership import ask
from aepo.domain.pipeline.group.state import (
    Column,
    Group,
    handled,
    lag,
    partitions_with_lag,
    pods,
    produced,
    wait,
)
from aepo.domain.pipeline.group.stepping import Inputs, Outputs, advance
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, next_orders
from aepo.domain.pipeline.site import Site


def run(
    site: Site,
    runbook: Runbook,
    group: Group,
    inputs: Inputs,
    first_rate: float,
    memory: Column,
    out: Outputs,
    paging: MutableSequence[int],
) -> None:
    """Plays all the inputs' seconds on a group that has been started. `paging` is an output too.

    The runbook's clock has nothing to do with the traffic's, so its first reading comes at the
    site's `phase` of its interval.
    """
    seconds, first = len(inputs.offered), int(site.phase * min(runbook.every, 15.0))
    orders = first_orders(runbook, pods(group), memory)
    now, due, produced_before, lag_before = 0, float(first), 0.0, lag(group)
    handled_before = handled(group)
    while True:
        until = min(seconds, -int(-due // 1))
        advance(site, group, inputs, orders.admit, until, out)
        for second in range(now, until):
            paging[second] = orders.paging
        if until == seconds:
            return
        elapsed, arrived = until - now, produced(group) - produced_before
        reading = Reading(
            float(until - first),
            lag(group),
            wait(group),
            arrived / elapsed if until > first else first_rate,
            (arrived - lag(group) + lag_before) / elapsed if until > first else first_rate,
            pods(group) * site.members_per_pod,
            inputs.downstream[until],
            len(site.shares),
            partitions_with_lag(group),
            pods(group),
            (handled(group) - handled_before) / elapsed if until > first else first_rate,
            math.nan,
            group.end,
            group.committed,
        )
        asked, orders = orders.consumers, next_orders(runbook, reading, orders, memory)
        if orders.consumers != asked:
            ask(site, group, orders.consumers)
        now, produced_before, lag_before = until, produced(group), lag(group)
        due, handled_before = max(due + runbook.every, until + 0.5), handled(group)
