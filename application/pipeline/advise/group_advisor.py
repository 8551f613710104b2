"""Follows one pipeline, and says after each snapshot how it stands and what to do."""

from aepo.application.diagnostics import Severity
from aepo.application.pipeline.advise.condition import has_backlog
from aepo.application.pipeline.advise.dry_run import DryRun
from aepo.application.pipeline.advise.forecasting import forecast
from aepo.application.pipeline.advise.goal import Goal, Policy
from aepo.application.pipeline.advise.incidents import Incidents, silence_in
from aepo.application.pipeline.advise.live_alerts import LiveAlerts
from aepo.application.pipeline.advise.model import ModelOf
from aepo.application.pipeline.advise.observer import Observer
from aepo.application.pipeline.advise.outlook import Condition, Outlook
from aepo.application.pipeline.advise.planning import Planner
from aepo.application.pipeline.advise.scoring import Scorer
from aepo.application.pipeline.advise.trust import Trust, leanings
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.recordings.stream.snapshot import Snapshot

WARM_UP_SECONDS = 3600.0
"""How much of the past to show a new GroupAdvisor, so that it finds the incident that is open.

The incident gets the `opened` that it had before, unless it says that it `may_be_older`. Then show
another GroupAdvisor a longer past, or keep the `opened` that you know.
"""


def policy_for(goal: Goal) -> Policy:
    if goal.policy:
        return goal.policy(goal)
    return DryRun(goal.runbook, goal.group) if goal.runbook else Planner(goal)


class GroupAdvisor:
    """The same snapshots give the same outlooks. With no site, it learns one as it goes."""

    def __init__(
        self,
        site: FittedSite | None,
        goal: Goal,
        model_of: ModelOf,
        alerts: LiveAlerts | None = None,
    ) -> None:
        self._alerts = alerts
        self._site, self._limit = site, goal.max_wait
        self._observer = Observer(site, model_of, goal)
        self._scorer, self._incidents = Scorer(), Incidents(goal.max_wait, self._observer.recent)
        self._policy, self._trust = policy_for(goal), Trust(site) if site else None

    def see(self, snapshot: Snapshot) -> Outlook:
        outlook = self._outlook(snapshot)
        if self._alerts is None:
            return outlook
        firing = self._alerts.see(snapshot)
        # Every line would repeat the list of a fleet's other rules.
        said = (it for it in self._alerts.diagnostics if it.severity is not Severity.INFO)
        return outlook._replace(alerts=firing, diagnostics=(*outlook.diagnostics, *said))

    def _outlook(self, snapshot: Snapshot) -> Outlook:
        view = self._observer.see(snapshot)
        if isinstance(view, str):
            return self._blank(snapshot, view)
        now, scorer, tracker = view.measures, self._scorer, self._observer.tracker
        silence = silence_in(snapshot, now.spacing)
        scorer.see(now)
        is_judged = not silence and view.state is not Condition.INACTIVE
        backlog = has_backlog(now, view.commit_interval)
        ahead = (
            scorer.best(now, forecast(view, self._limit), backlog=backlog) if is_judged else None
        )
        fits, diagnostics = None, list(snapshot.diagnostics)
        if self._trust and tracker:
            fits, doubts = self._trust.judge(view, tracker, scorer.record)
            diagnostics += doubts
        advice = self._policy.advise(view, worded=True) if is_judged else silence or view.unknown
        if isinstance(self._policy, DryRun):
            diagnostics += self._policy.diagnostics
        elif not isinstance(advice, str):
            diagnostics += (*advice.diagnostics, *leanings(self._site, view, advice))
        return Outlook(
            time=now.time,
            state=None if silence else view.state,
            lag=now.lag,
            wait_s=now.wait,
            produced_per_s=now.produced_per_s,
            consumed_per_s=now.consumed_per_s,
            consumers=now.consumers,
            forecast=ahead,
            advice=None if isinstance(advice, str) else advice,
            record=scorer.record,
            incident=self._incidents.see(view),
            site_fits=fits,
            abstentions=(advice,) if isinstance(advice, str) else (),
            diagnostics=tuple(diagnostics),
            snapshot=snapshot,
        )

    def _blank(self, snapshot: Snapshot, why: str) -> Outlook:
        return Outlook(
            time=snapshot.time,
            state=None,
            lag=snapshot.lag,
            # A first reading shows a wait only if the brokers have dated its backlog.
            wait_s=snapshot.wait if snapshot.lag and snapshot.wait else None,
            produced_per_s=None,
            consumed_per_s=None,
            consumers=self._observer.pods_in(snapshot),
            forecast=None,
            advice=None,
            record=self._scorer.record,
            incident=self._incidents.unread(snapshot),
            abstentions=(why,),
            diagnostics=snapshot.diagnostics,
        )
