"""Live advice on the interpreted rules, and made-up rows to show it."""

import numpy as np
from pipelines import SITE, known, recording

from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import GroupAdvisor
from aepo.application.pipeline.simulation import Trace
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline import following, queues, stepping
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
        self._site, self._inputs = site, (load.offered.tolist(), load.downstream.tolist())
        self._cells = [0.0] * queues.cell_count(site)
        self._state = queues.start(site, consumers, load.first_lag, load.first_rate, self._cells)
        self._outputs = np.zeros((4, len(load.offered)))

    def advance(self, orders, until):
        self._state = state = stepping.advance(
            self._site, self._state, orders, until, *self._inputs, self._cells, *self._outputs
        )
        return queues.lag(state), state.produced, state.shed, state.group.members

    def trace(self):
        produced, lag, slowest, sizes = self._outputs
        return Trace(
            produced=produced,
            lag=lag,
            slowest_lag=slowest,
            consumers=sizes.astype(int),
            paging=np.zeros(len(lag), int),
            shed=self._state.shed,
        )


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
