"""Turns one pipeline's snapshots into what a policy sees, both live and in a backtest."""

from aepo.application.pipeline.advise.condition import ConditionJudge
from aepo.application.pipeline.advise.goal import View
from aepo.application.pipeline.advise.learning import SiteLearner
from aepo.application.pipeline.advise.measures import Measurer, Measures, Row
from aepo.application.pipeline.advise.model import ModelOf
from aepo.application.pipeline.advise.outlook import Condition
from aepo.application.pipeline.advise.tracker import Tracker
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline.site import Site

_MOST_PARTITIONS = 4096


class Observer:
    def __init__(
        self, site: Site | None, model_of: ModelOf, most_consumers: int | None = None
    ) -> None:
        """With no site, it learns one. `most_consumers` then stands in for unread partitions."""
        self._model_of, self._most_consumers = model_of, most_consumers
        self._measurer, self._judge = Measurer(), ConditionJudge()
        self._learner = SiteLearner()
        self._site = site
        self._partitions = len(site.shares) if site else None
        self.tracker = Tracker(model_of(site)) if site else None

    def see(self, snapshot: Snapshot) -> View | str:
        """The view, or a sentence that says why there is none."""
        lag, produced = snapshot.lag, snapshot.produced
        if lag is None or produced is None:
            return f"The {'lag' if lag is None else 'produced count'} wasn't read."
        partitions = self._partitions = snapshot.partitions or self._partitions
        row = Row(snapshot.time, max(lag, 0.0), produced)
        now = self._measurer.read(
            row, snapshot.shed, snapshot.consumers, snapshot.downstream, partitions
        )
        judge, timing = self._judge, self._site or self._learner
        state = judge.judge(now, timing.commit_interval, timing.rebalance)
        if state is None:
            return "Rates need a second row."
        if self._site is None:
            self._learn(now, state)
        commits = max(timing.commit_interval, judge.usual_silence)
        estimate = None
        if self.tracker and now.consumers is not None:
            estimate = self.tracker.see(now, stalled=state is Condition.STALLED)
        unknown = "" if estimate else self._unknown(now)
        return View(now, state, commits, partitions, estimate, unknown, snapshot)

    def _learn(self, now: Measures, state: Condition) -> None:
        judge, tracker = self._judge, self.tracker
        paused = judge.silent_for if state is Condition.REBALANCING else 0.0
        self._learner.time_silences(now, judge.usual_silence, paused)
        if partitions := min(self._partitions or self._most_consumers or 0, _MOST_PARTITIONS):
            if tracker and len(tracker.model.site.shares) != partitions:
                tracker = self.tracker = None
            site = self._learner.see(now, partitions, tracker.busy if tracker else None)
            if site and tracker:
                tracker.change_to(self._model_of(site))
            elif site:
                self.tracker = Tracker(self._model_of(site))

    def _unknown(self, now: Measures) -> str:
        if now.consumers is None:
            return "The group's size wasn't read."
        if not (self._partitions or self._most_consumers):
            return "The partitions weren't read, so give --max-consumers to say how many can work."
        return "No backlog has shown yet how fast a consumer works."
