"""Live advice on the interpreted rules, and made-up rows to show it."""

import numpy as np
from pipelines import SITE, known, recording

from aepo.adapters.simulation.pipeline.buffers import Buffers
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import GroupAdvisor
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline import following
from aepo.domain.pipeline.group import membership, state, stepping
from aepo.domain.pipeline.monitoring.waits import MARKERS_IN_A_GROUP, CommitInterval, WaitClock
from aepo.domain.pipeline.scaling import projection

FITTED = known()


class PlainModel:
    def __init__(self, site):
        self.site = site

    def follow(self, past, before, arrived, after):
        queues = before.tolist(), arrived.tolist(), after.tolist()
        followed = following.follow(self.site, state.new_group(self.site), past, *queues)
        return followed, np.array(queues[2])

    def project(self, lags, waits, now, trial):
        group = state.new_group(self.site)
        return projection.project(self.site, group, now, lags.tolist(), waits.tolist(), trial)


class PlainSteppedRun:
    def __init__(self, site, load, consumers):
        self._site, self._buffers = site, (buffers := Buffers(site, load))
        self.group, self._out = state.Group(*buffers.group), stepping.Outputs(*buffers.outputs, 0)
        self._inputs = stepping.Inputs(*buffers.inputs, long_steps=True)
        stepping.start(site, self.group, consumers, *buffers.first, buffers.first_rate)

    def advance(self, orders, until):
        group = self.group
        membership.ask(self._site, group, orders.consumers)
        stepping.advance(self._site, group, self._inputs, orders.admit, until, self._out)

    def trace(self):
        return self._buffers.trace(np.zeros(len(self._out.lag), int))


def rows_of(rates, sizes, site=SITE, spacing=15, downstream=None):
    history = recording(rates, sizes, site, downstream, spacing)
    columns = (history.times - history.times[0], history.lag, history.produced)
    return [
        Snapshot(time, lag, produced, 0.0, int(size), call, len(site.shares))
        for time, lag, produced, size, call in zip(
            *(each.tolist() for each in (*columns, history.consumers, history.downstream)),
            strict=True,
        )
    ]


def with_waits(rows):
    """As a stream's assembler gives them."""
    clock, commits, consumed = (
        WaitClock(rows[0].partitions or MARKERS_IN_A_GROUP),
        CommitInterval(),
        None,
    )
    for row in rows:
        if row.lag is None or row.wait is not None:
            yield row
            continue
        before, consumed = consumed, row.produced - row.lag
        wait = clock.see(row.time, row.produced, consumed)
        commits.see(row.time, committed=before is not None and consumed > before, waiting=wait > 0)
        yield row._replace(wait=wait, commit_interval=commits.seconds)


def advised(rows, site=FITTED, max_wait=20.0, **goal):
    advisor = GroupAdvisor(site, Goal(max_wait, **goal), PlainModel)
    return [advisor.see(row) for row in with_waits(rows)]
