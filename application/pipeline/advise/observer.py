"""Turns one group's snapshots into what a policy sees, both live and in a backtest."""

from math import inf

from aepo.application.pipeline.advise.condition import ConditionJudge, calm_wait, has_backlog
from aepo.application.pipeline.advise.goal import Goal, View
from aepo.application.pipeline.advise.learning import SiteLearner
from aepo.application.pipeline.advise.measures import Measurer, Measures, Surges
from aepo.application.pipeline.advise.model import ModelOf
from aepo.application.pipeline.advise.obstacles import STALLED, Obstacle, obstacle_in
from aepo.application.pipeline.advise.outlook import Condition
from aepo.application.pipeline.advise.tracker import Tracker
from aepo.application.pipeline.fitted_site import LOWER_BOUND, MAX_PARTITIONS, FittedSite
from aepo.application.pipeline.incidents.window import RecentRows
from aepo.application.recordings.stream.snapshot import Snapshot

# Until a group's commits have been timed, they may be as rare as a Kafka Connect sink's.
_RAREST_COMMITS = 60.0
# A site that an earlier release stored says `backlog`, whether or not there was one.
_UNSHOWN = (LOWER_BOUND, "backlog")
INACTIVE = "The group has had no member and no commit since it was first seen."


def _proven(site: FittedSite) -> tuple[float, int] | None:
    """A rate and a size that kept up with it, where nothing more is known of the speed."""
    recorded = site.recorded
    if recorded and recorded.backlogged_consumers is None and site.speed_from in _UNSHOWN:
        return recorded.peak_rate, recorded.consumers[1]
    return None


def _surges(site: FittedSite | None) -> Surges:
    recorded = site.recorded if site else None
    return Surges(recorded.largest_rise, recorded.peak_rate) if recorded else Surges()


class Observer:
    def __init__(self, site: FittedSite | None, model_of: ModelOf, goal: Goal) -> None:
        """With no site, it learns one. The most consumers then stand in for unread partitions."""
        self._model_of, self._most_consumers = model_of, goal.max_consumers
        self._site = best = site.best() if site else None
        self._measurer = Measurer(best.members_per_pod if best else 1, _surges(site))
        self._judge, self._learner = ConditionJudge(), SiteLearner()
        self._partitions = len(best.shares) if best else None
        self._began, self._limit = inf, goal.max_wait
        self._obstacle: Obstacle | None = None
        self.recent = RecentRows(goal.max_wait)
        self.tracker = Tracker(best, model_of, _proven(site)) if best and site else None

    def see(self, snapshot: Snapshot) -> View | str:
        """The view, or a sentence that says why there is none."""
        lag, produced = snapshot.lag, snapshot.produced
        if lag is None or produced is None:
            return f"The {'lag' if lag is None else 'produced count'} wasn't read."
        partitions = len(snapshot.by_partition) or snapshot.partitions or self._partitions
        self._partitions = partitions
        now = self._measurer.read(snapshot, max(lag, 0.0), produced)
        self._began = min(self._began, now.time)
        is_kept = self.recent.add(snapshot, now.lag, produced)
        commits, timed = self._commits(snapshot, now)
        pause = (self._site or self._learner).rebalance
        state = self._judge.judge(now, commits, pause, timed=timed)
        if state is None:
            return "Rates need a second row."
        if snapshot.inactive:
            return View(now, Condition.INACTIVE, commits, partitions, None, INACTIVE, snapshot)
        if not has_backlog(now, commits):
            self._obstacle = None
        elif is_kept:
            self._obstacle = obstacle_in(self.recent.window(), self._limit)
        obstacle = self._obstacle
        if state is Condition.STALLED and now.consumers and not (obstacle and obstacle.why):
            obstacle = Obstacle(STALLED, stops_all=True)
        learns = obstacle is None and state is not Condition.STALLED and not snapshot.silent_s
        if self._site is None:
            self._learn(now, snapshot, state, learns=learns)
        if obstacle and obstacle.stuck:
            state = Condition.STALLED
        estimate = None
        if self.tracker and now.consumers is not None:
            estimate = self.tracker.see(now, snapshot, calm_wait(commits), learns=learns)
        unknown = "" if estimate else self._unknown(now)
        return View(now, state, commits, partitions, estimate, unknown, snapshot, obstacle)

    def pods_in(self, snapshot: Snapshot) -> int | None:
        return self._measurer.pods.count(snapshot)

    def _commits(self, snapshot: Snapshot, now: Measures) -> tuple[float, bool]:
        """Their interval, and whether that is known. Rows show only commits that are rarer."""
        seen = snapshot.commit_interval
        usual = (self._site or self._learner).commit_interval
        if seen is None and self._site is None and now.time - self._began < 2.5 * _RAREST_COMMITS:
            return _RAREST_COMMITS, False
        return (max(seen, usual) if seen and seen > 1.5 * now.spacing else usual), True

    def _learn(self, now: Measures, snapshot: Snapshot, state: Condition, *, learns: bool) -> None:
        tracker, learner = self.tracker, self._learner
        paused = self._judge.silent_for if state is Condition.REBALANCING else 0.0
        learner.time_silences(now, snapshot.commit_interval, paused)
        if partitions := min(self._partitions or self._most_consumers or 0, MAX_PARTITIONS):
            if tracker and len(tracker.model.site.shares) != partitions and not now.queues:
                tracker = self.tracker = None
            site = learner.see(now, partitions, tracker.busy if tracker else None, learns=learns)
            if site and tracker:
                tracker.change_to(site)
            elif site:
                self.tracker = Tracker(site, self._model_of)

    def _unknown(self, now: Measures) -> str:
        if now.consumers is None:
            return "The group's size wasn't read."
        if not (self._partitions or self._most_consumers):
            return "The partitions weren't read, so give --max-consumers to say how many can work."
        return "No backlog has shown yet how fast a consumer works."
