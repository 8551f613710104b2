"""Puts a live policy in charge of a simulated pipeline, for a backtest. It sees only the past."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import policy_for
from aepo.application.pipeline.advise.model import ModelOf
from aepo.application.pipeline.advise.observer import Observer
from aepo.application.pipeline.ports import UNATTENDED
from aepo.application.pipeline.simulation import Load, Trace
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.stream.snapshot import PartitionReading, Snapshot
from aepo.domain.pipeline.control import Orders
from aepo.domain.pipeline.group import state
from aepo.domain.pipeline.group.state import Group
from aepo.domain.pipeline.monitoring.waits import TopicPartition, WaitClock
from aepo.domain.pipeline.site import Site

# A decision costs hundreds of simulated seconds, so a long recording gets fewer of them.
_DECISIONS, _DECISIONS_A_RUN = 200_000, 45_000
_FEWEST_RUNS = 5
_USUAL_SCRAPE = 15
FEWER_DECISIONS = Code(
    "fewer-decisions",
    "On so long a recording it decides every {every_s} s, though rows come every "
    "{spacing_s:figure} s.",
)
FEWER_RUNS = Code(
    "fewer-runs", "On so long a recording it is run {runs} times, so its intervals are rough."
)


class SteppedRun(Protocol):
    """One simulated run that can be stopped and given new orders."""

    @property
    def group(self) -> Group: ...

    def advance(self, orders: Orders, until: int) -> None:
        """Plays up to this second."""

    def trace(self) -> Trace: ...


SteppedRunOf = Callable[[Site, Load, int], SteppedRun]


class Scraper:
    """Reads a simulated group as its exporter would."""

    def __init__(self, group: Group, *, by_partition: bool) -> None:
        self._group, self._totals = group, WaitClock()
        count = len(group.end) if by_partition else 0
        self._names = [TopicPartition(None, number) for number in range(count)]

    def snapshot(self, asked: int, downstream: float | None) -> Snapshot:
        group = self._group
        partitions: tuple[PartitionReading, ...] = ()
        time, lag, produced, shed, wait = (
            float(read(group))
            for read in (state.time_of, state.lag, state.produced, state.shed, state.wait)
        )
        if self._names:
            waits = time - np.asarray(group.oldest)
            columns = (np.asarray(it).tolist() for it in (group.end, group.committed, waits))
            partitions = tuple(map(PartitionReading, self._names, *columns))
        else:
            wait = self._totals.see(time, produced, produced - lag)
        return Snapshot(
            time,
            lag,
            produced,
            shed,
            state.members(group),
            downstream,
            by_partition=partitions,
            wait=wait,
            replicas=state.pods(group),
            desired_replicas=asked,
        )


def _every(timeline: Timeline) -> int:
    """The seconds between decisions: the rows' own spacing, unless that makes too many."""
    spacing = max(round(timeline.spacing), 1)
    too_many = timeline.rows[-1] / spacing > _DECISIONS_A_RUN
    return max(spacing, _USUAL_SCRAPE) if too_many else spacing


@dataclass(frozen=True)
class NamedPolicy:
    """Takes a runbook's place in a backtest. The goal says which policy it is."""

    name: str
    goal: Goal
    model_of: ModelOf
    run_of: SteppedRunOf
    pages: tuple[str, ...] = ()
    before_run: Callable[[], None] = UNATTENDED.pause
    before_decision: Callable[[], None] = UNATTENDED.pause

    def runs(self, timeline: Timeline, wanted: int) -> int:
        afforded = int(_DECISIONS * _every(timeline) / timeline.rows[-1]) | 1
        return min(wanted, max(afforded, _FEWEST_RUNS))

    def economies(self, timeline: Timeline, wanted: int) -> tuple[Diagnostic, ...]:
        said = []
        if (every := _every(timeline)) > max(round(timeline.spacing), 1):
            said.append(FEWER_DECISIONS(every_s=every, spacing_s=timeline.spacing))
        if (runs := self.runs(timeline, wanted)) < wanted / 2:
            said.append(FEWER_RUNS(runs=runs))
        return tuple(said)

    def play(self, trials: Trials, site: Site, traffic: float) -> Trace:
        """`site` is how the pipeline behaves in this run. The policy knows only the fitted one."""
        self.before_run()
        goal, load, every = self.goal, trials.load(site, traffic), _every(trials.timeline)
        size = max(goal.min_consumers, trials.start_consumers)
        orders = Orders(min(size, goal.max_consumers or size))
        run = self.run_of(site, load, orders.consumers)
        observer, policy = Observer(trials.site, self.model_of, goal), policy_for(goal)
        scraper = Scraper(run.group, by_partition=trials.site.shares is not None)
        observer.see(scraper.snapshot(orders.consumers, None))
        seconds, calls_shown = len(load.offered), trials.timeline.downstream is not None
        for until in range(every, seconds, every):
            self.before_decision()
            run.advance(orders, until)
            call = float(load.downstream[until - 1]) if calls_shown else None
            view = observer.see(scraper.snapshot(orders.consumers, call))
            assert not isinstance(view, str)
            advice = policy.advise(view, worded=False)
            if not isinstance(advice, str):
                orders = Orders(advice.consumers, advice.admit)
        run.advance(orders, seconds)
        return run.trace()
