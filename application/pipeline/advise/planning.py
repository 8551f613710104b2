"""The planner in charge of one pipeline, whose owner may follow its advice or ignore it."""

from math import inf

from aepo.application.pipeline.advise.goal import Goal, View
from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.outlook import Condition, Recommendation
from aepo.application.pipeline.advise.reasons import reasons
from aepo.application.pipeline.runbooks import MAX_CONSUMERS
from aepo.domain.pipeline.scaling.planner import Limits, Standing, patience, settle
from aepo.domain.pipeline.site import Site

STALLED = "The consumers commit nothing, and more of them wouldn't mend that."


def is_overdue(site: Site, now: Measures, advised_at: float) -> bool:
    """Whether a size that was advised then would clearly have come by now."""
    return now.time - advised_at > 1.5 * site.start_delay + now.spacing


class Planner:
    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        self._standing: Standing | None = None
        self._raised_at = -inf

    def advise(self, view: View, *, worded: bool) -> Recommendation | str:
        if view.estimate is None:
            return view.unknown
        measures, (model, now, queues), goal = view.measures, view.estimate, self._goal
        if view.state is Condition.STALLED and now.members:
            return STALLED
        least, most = max(goal.min_consumers, 1), goal.max_consumers or MAX_CONSUMERS
        limits = Limits(goal.max_wait, least, most, goal.allow_shedding, measures.spacing)
        standing = self._standing or Standing(min(max(now.members, least), most))
        # Consumers that were advised count as on their way, until they are clearly overdue.
        starts_in = self._raised_at + model.site.start_delay - measures.time
        overdue = is_overdue(model.site, measures, self._raised_at)
        if standing.consumers > now.members:
            starts_in = model.site.start_delay if overdue else max(starts_in, 0.0)
            now = now._replace(asked=standing.consumers, starts_in=starts_in)
        wanted = model.plan(now, queues, limits)
        if wanted.admit < 1 and (now.offered_trend > 0 or now.downstream_trend > 0):
            # Nobody is turned away for a rise that is only expected.
            unrisen = model.plan(now._replace(trend_for=0.0), queues, limits)
            wanted = wanted._replace(admit=max(wanted.admit, unrisen.admit))
        elapsed = min(measures.elapsed, 2.0 * measures.spacing)
        self._standing = settled = settle(standing, wanted, elapsed, patience(model.site))
        if settled.consumers > standing.consumers:
            self._raised_at = measures.time
        said = reasons(model, now, queues, limits, wanted, settled) if worded else ()
        return Recommendation(settled.consumers, settled.admit, said)
