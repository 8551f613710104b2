"""Live advice on the interpreted rules, and made-up rows to show it."""

import numpy as np
from pipelines import SITE, known, recording

from aepo.adapters.simulation.pipeline.buffers import Buffers
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import GroupAdvisor
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline import following, queues
from aepo.domain.pipeline.group import membership, state, stepping
from aepo.domain.pipeline.scaling import planner, projection

FITTED = known()


class PlainModel:
    def __init__(self, site):
        self.site, self._cells = site, [0.0] * queues.cell_count(site)

    def follow(self, past, backlogs):
        after = [0.0] * len(backlogs)
        return following.follow(self.site, past, list(map(float, backlogs)), after), np.array(after)

    def project(self, now, backlogs, size, seconds, limit):
        backlogs = list(map(float, backlogs))
        return projection.project(self.site, now, backlogs, size, 1.0, seconds, limit, self._cells)

    def plan(self, now, backlogs, limits):
        return planner.plan(self.site, now, list(map(float, backlogs)), limits, self._cells)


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
        return state.lag(group), state.produced(group), state.shed(group), state.pods(group)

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


def advised(rows, site=FITTED, max_wait=20.0, **goal):
    advisor = GroupAdvisor(site, Goal(max_wait, **goal), PlainModel)
    return [advisor.see(row) for row in rows]
