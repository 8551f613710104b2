"""Puts a live policy in charge of a simulated pipeline, for a backtest. It sees only the past."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import policy_for
from aepo.application.pipeline.advise.model import ModelOf
from aepo.application.pipeline.advise.observer import Observer
from aepo.application.pipeline.ports import UNATTENDED
from aepo.application.pipeline.simulation import Load, Trace
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline.control import Orders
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

    def advance(self, orders: Orders, until: int) -> tuple[float, float, float, int]:
        """Plays up to this second. Gives the lag, the produced and shed counts, and the size."""

    def trace(self) -> Trace: ...


SteppedRunOf = Callable[[Site, Load, int], SteppedRun]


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
        observer, policy = Observer(trials.site.best(), self.model_of), policy_for(goal)
        observer.see(Snapshot(0.0, load.first_lag, 0.0, 0.0, orders.consumers))
        seconds, calls_shown = len(load.offered), trials.timeline.downstream is not None
        for until in range(every, seconds, every):
            self.before_decision()
            lag, produced, shed, members = run.advance(orders, until)
            call = float(load.downstream[until - 1]) if calls_shown else None
            view = observer.see(Snapshot(float(until), lag, produced, shed, members, call))
            assert not isinstance(view, str)
            advice = policy.advise(view, worded=False)
            if not isinstance(advice, str):
                orders = Orders(advice.consumers, advice.admit)
        run.advance(orders, seconds)
        return run.trace()
