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
from aepo.domain.pipeline.scaling.autoscaler import delay_polls, next_poll, watches_cpu
from aepo.domain.pipeline.scaling.hpa import SYNC_SECONDS
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, next_orders
from aepo.domain.pipeline.site import Site, seconds_a_message

# A poll's phase goes round this many times as a sync's goes round once, so runs meet every pair.
_TURNS = 7.0
# metrics-server's samples each cover this long, and have a phase of their own too.
_CPU_WINDOW, _CPU_TURNS = 15, 11.0


def _cpu_sample(site: Site, inputs: Inputs, out: Outputs, now: int) -> tuple[int, float]:
    """The pods that have a sample, and the messages a second that all handled during it."""
    last = now - int(site.phase * _CPU_TURNS % 1.0 * _CPU_WINDOW)
    if last <= _CPU_WINDOW:
        return -1, math.nan
    handled = 0.0
    for second in range(last - _CPU_WINDOW, last):
        working = out.busy[second] * out.pods[second] * site.members_per_pod
        handled += working / seconds_a_message(site, working, inputs.downstream[second])
    return int(out.pods[last - _CPU_WINDOW - 1]), handled / _CPU_WINDOW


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
    site's `phase` of its interval. Nor have KEDA's polls to do with the autoscaler's syncs. Rates
    are taken since the last reading that wasn't only a poll.
    """
    period = SYNC_SECONDS if runbook.autoscaled else runbook.every
    seconds, first = len(inputs.offered), int(site.phase * min(period, SYNC_SECONDS))
    orders = first_orders(runbook, pods(group), memory)
    if runbook.autoscaled:
        delay_polls(runbook.autoscaler, site.phase * _TURNS % 1.0, memory)
    now, since, due = 0, 0, float(first)
    produced_before, lag_before, handled_before = 0.0, lag(group), handled(group)
    on_cpu = runbook.autoscaled and watches_cpu(runbook.autoscaler)
    while True:
        poll = first + next_poll(runbook.autoscaler, memory) if runbook.autoscaled else due
        until = min(seconds, -int(-min(due, poll) // 1))
        advance(site, group, inputs, orders.admit, until, out)
        for second in range(now, until):
            paging[second] = orders.paging
        if until == seconds:
            return
        elapsed, arrived = until - since, produced(group) - produced_before
        sampled, sampled_handled = _cpu_sample(site, inputs, out, until if on_cpu else 0)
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
            sampled,
            sampled_handled,
        )
        asked, orders = orders.consumers, next_orders(runbook, reading, orders, memory)
        if orders.consumers != asked:
            ask(site, group, orders.consumers)
        now = until
        if until >= due:
            since, due = until, max(due + period, until + 0.5)
            produced_before, lag_before, handled_before = (
                produced(group),
                lag(group),
                handled(group),
            )
