"""The planner in charge of one group, whose owner may follow its advice or ignore it."""

from functools import partial
from math import inf, isclose

import numpy as np

from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.advise.condition import calm_wait, has_backlog
from aepo.application.pipeline.advise.goal import Estimate, Goal, View
from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.outlook import Recommendation
from aepo.application.pipeline.advise.reasons import Needs, reasons
from aepo.application.pipeline.runbooks import MAX_CONSUMERS
from aepo.domain.pipeline.scaling.planner import (
    AIM,
    Limits,
    Plan,
    Standing,
    fewest_that_keep_up,
    headroom,
    patience,
    plan,
    settle,
)
from aepo.domain.pipeline.scaling.projection import Situation
from aepo.domain.pipeline.site import Site

# What a calm group needs is worked out again once anything has moved by this share.
_MOVED = 0.04
# Traffic has surged once it is this many times the usual.
_SURGED, _LONGEST_RISE_SECONDS = 1.25, 60.0
_SLOWED = 1.25
# A group that has surges is never shrunk so far that it works more than this between them.
_BUSIEST_AT_REST = 0.85
OUT_OF_REACH = Code(
    "limit-out-of-reach",
    "The limit of {max_wait_s:g} s can't be held if traffic rises to {surge_per_s:figure} a second,"
    " as it has before: no size that is allowed keeps up with that.",
)
WILL_BE_PASSED = Code(
    "limit-will-be-passed",
    "The limit of {max_wait_s:g} s can't be held now: at best the wait reaches {wait_s:figure} s.",
)


def is_overdue(site: Site, now: Measures, advised_at: float) -> bool:
    """Whether a size that was advised then would clearly have come by now."""
    return now.time - advised_at > 1.5 * site.start_delay + now.spacing


def refusal(view: View) -> str:
    """Why no size is advised. Whatever else is wrong, more traffic may still call for more pods."""
    obstacle, offered = view.obstacle, view.measures.offered
    if obstacle and obstacle.why:
        surged = offered.value > _SURGED * offered.usual and not obstacle.stops_all
        if not (surged and view.estimate):
            return obstacle.why
    return view.unknown


class Planner:
    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        self._standing: Standing | None = None
        self._raised_at = -inf
        self._needs: Needs | None = None
        self._needs_of: tuple[object, tuple[float, ...]] = (None, ())

    def advise(self, view: View, *, worded: bool) -> Recommendation | str:
        if (why := refusal(view)) or view.estimate is None:
            self._standing = None
            return why
        measures, estimate = view.measures, _without_obstacle(view, view.estimate)
        site, limits = estimate.model.site, self._limits(view)
        size = max(estimate.situation.pods, view.snapshot.desired_replicas or 0)
        standing = self._standing or Standing(min(max(size, limits.least), limits.most))
        now = self._with_those_to_come(estimate, measures, max(standing.consumers, size))
        now = _to_its_usual_height(now, measures)
        needs = self._needs_now(estimate, now, measures, limits)
        backlog = has_backlog(measures, view.commit_interval) and now.wait > 0
        if estimate.speed_is_bound and not backlog:  # It may well keep up with far more.
            most = max(min(size, limits.most), limits.least)
            needs = needs._replace(first=min(needs.first, most), ready=min(needs.ready, most))
            wanted = Plan(needs.ready, 1.0, now.wait, 0.0)
        else:
            wanted = self._plan(estimate, now, needs, limits, backlog=backlog)
        if view.obstacle and view.obstacle.why and wanted.consumers <= size:
            self._standing = None
            return view.obstacle.why
        # A rebalance costs most in a backlog, so that is no time to give up pods.
        is_pressed = backlog and (now.asked > now.pods or now.wait > limits.max_wait / 4.0)
        elapsed = min(measures.elapsed, 2.0 * measures.spacing)
        elapsed = 0.0 if view.obstacle or is_pressed else elapsed
        self._standing = settled = settle(standing, wanted, elapsed, patience(site))
        if settled.consumers > standing.consumers:
            self._raised_at = measures.time
        if not worded:
            return Recommendation(settled.consumers, settled.admit, ())
        said = reasons(estimate, now, limits, needs, wanted, settled)
        if view.obstacle and view.obstacle.why:
            said = (*said, view.obstacle.why)
        doubts = _doubts(estimate, needs, wanted, limits)
        return Recommendation(settled.consumers, settled.admit, said, (), doubts)

    def _limits(self, view: View) -> Limits:
        goal, spacing = self._goal, view.measures.spacing
        least, most = max(goal.min_consumers, 1), goal.max_consumers or MAX_CONSUMERS
        # No size shortens the wait for a commit.
        max_wait = max(goal.max_wait, calm_wait(view.commit_interval) / AIM)
        return Limits(max_wait, least, most, goal.allow_shedding, spacing, spacing / 2.0)

    def _with_those_to_come(self, estimate: Estimate, measures: Measures, asked: int) -> Situation:
        """Pods that were advised count as on their way, until they are clearly overdue."""
        site, now = estimate.model.site, estimate.situation
        if asked <= now.pods:
            return now
        starts_in = self._raised_at + measures.spacing / 2.0 + site.start_delay - measures.time
        overdue = is_overdue(site, measures, self._raised_at)
        return now._replace(
            asked=asked, starts_in=site.start_delay if overdue else max(starts_in, 0.0)
        )

    def _needs_now(self, estimate: Estimate, now: Situation, it: Measures, limits: Limits) -> Needs:
        model, surge = estimate.model, max(it.surges.level_from(it.offered.usual), now.offered)
        ahead = (now.offered + now.offered_trend * now.trend_for) / now.relief
        call = now.downstream + now.downstream_trend * now.trend_for
        figures = (
            now.offered,
            ahead,
            surge,
            call,
            now.speed,
            now.pods,
            limits.every,
            limits.max_wait,
        )
        known, before = self._needs_of
        if (
            self._needs
            and known is model
            and all(map(partial(isclose, rel_tol=_MOVED), figures, before))
        ):
            return self._needs
        first = ready = fewest_that_keep_up(model.site, now, limits)
        can_be_held = True
        if surge > (1.0 + _MOVED) * now.offered:
            none, site, unslowed = (
                np.zeros(len(model.site.shares)),
                model.site,
                _unslowed(model.site, now),
            )
            ready, can_be_held = headroom(
                site, unslowed, surge, limits, partial(model.project, none, none)
            )
            at_rest = unslowed._replace(offered=it.offered.usual / _BUSIEST_AT_REST, trend_for=0.0)
            ready = max(ready, min(fewest_that_keep_up(site, at_rest, limits), now.pods))
        self._needs, self._needs_of = (
            Needs(first, max(first, ready), surge, can_be_held),
            (model, figures),
        )
        return self._needs

    def _plan(
        self, estimate: Estimate, now: Situation, needs: Needs, limits: Limits, *, backlog: bool
    ) -> Plan:
        if not backlog and needs.ready == now.pods >= now.asked and now.offered_trend <= 0:
            return Plan(now.pods, 1.0, now.wait, 0.0)
        if needs.ready > needs.first or now.offered_trend > 0 or backlog:
            # To wait and see would only make the rebalance dearer.
            limits = limits._replace(least=needs.ready)
        site, project = estimate.model.site, estimate.project
        wanted = plan(site, now, needs.ready, limits, project)
        if wanted.admit < 1 and (now.offered_trend > 0 or now.downstream_trend > 0):
            # Nobody is turned away for a rise that is only expected.
            unrisen = plan(site, now._replace(trend_for=0.0), wanted.consumers, limits, project)
            wanted = wanted._replace(admit=max(wanted.admit, unrisen.admit))
        return wanted


def _unslowed(site: Site, now: Situation) -> Situation:
    """Headroom is for one trouble at a time, and not for a surge on top of a slowdown."""
    call = site.downstream if now.downstream > _SLOWED * site.downstream else now.downstream
    return now._replace(speed=1.0 if now.speed * _SLOWED < 1 else now.speed, downstream=call)


def _to_its_usual_height(now: Situation, measures: Measures) -> Situation:
    """A surge is met in one step, since each further one is a rebalance in a deeper backlog."""
    usual = measures.offered.usual
    height, seen = (
        measures.surges.level_from(usual),
        measures.produced_per_s / (measures.admitted or 1.0),
    )
    if now.offered_trend <= 0 or now.offered < _SURGED * usual or seen >= height:
        return now
    offered = min(now.offered, height)
    seconds = min((height - offered) / now.offered_trend, _LONGEST_RISE_SECONDS)
    return now._replace(offered=offered, trend_for=seconds)


def _without_obstacle(view: View, estimate: Estimate) -> Estimate:
    """A backlog that more pods wouldn't mend is left out of the plan."""
    if view.obstacle is None:
        return estimate
    standing = view.obstacle.standing
    fits = standing is not None and len(standing) == len(estimate.lags)
    kept = ~standing if fits and standing is not None else np.zeros(len(estimate.lags))
    lags, waits = estimate.lags * kept, estimate.waits * kept
    now = estimate.situation._replace(lag=float(lags.sum()), wait=float(waits.max()))
    return estimate._replace(situation=now, lags=lags, waits=waits)


def _doubts(
    estimate: Estimate, needs: Needs, wanted: Plan, limits: Limits
) -> tuple[Diagnostic, ...]:
    limit = limits.max_wait
    if estimate.situation.wait <= limit < wanted.longest_wait:
        return (WILL_BE_PASSED(max_wait_s=limit, wait_s=round(wanted.longest_wait)),)
    if not (needs.can_be_held or estimate.speed_is_bound):
        return (OUT_OF_REACH(max_wait_s=limit, surge_per_s=round(needs.surge)),)
    return ()
