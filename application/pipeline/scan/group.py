"""Judges one group: what its recording shows, and then what its site says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aepo.application.diagnostics import Diagnostic
from aepo.application.pipeline.incidents import incidents_in
from aepo.application.pipeline.scan import codes
from aepo.application.pipeline.scan.evidence import MENDED_BY_PODS, Evidence, at_work, speed_of
from aepo.application.pipeline.scan.results import Advice, Chart, GroupScan, Status
from aepo.application.pipeline.scan.sizing import BUSIEST_SHARE, QUARTER_HOUR, Sizing, sustained
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.codes import WAIT_ESTIMATED
from aepo.application.recordings.history import History
from aepo.application.words import counted, duration, figure
from aepo.domain.pipeline.monitoring.causes import Cause
from aepo.domain.pipeline.monitoring.incidents import Pace
from aepo.domain.pipeline.monitoring.waits import is_breach
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.site import useful_pods

_CHANGES_OF_AN_AUTOSCALER = 3
_MORE_AT_WORK = 1.5
_POINTS = 120
_CAUSES = {
    Cause.TRAFFIC: " in a surge of traffic",
    Cause.SLOW_CONSUMERS: " when its members slowed down",
    Cause.HOT_PARTITION: " in a hot partition",
    Cause.STUCK_PARTITION: " in a stuck partition",
    Cause.CONSUMERS_LOST: " when it lost pods",
    Cause.REBALANCES: " in a run of rebalances",
    Cause.REPLAY: " after a replay",
}


def _keeps_changing(timeline: Timeline) -> bool:
    """A deploy that adds a pod for a moment is no autoscaler."""
    sizes = timeline.row_sizes
    is_moving = np.count_nonzero(np.diff(sizes)) >= _CHANGES_OF_AN_AUTOSCALER
    return bool(is_moving and np.mean(sizes == np.median(sizes)) < 0.85)


def _pods_now(timeline: Timeline) -> int:
    sizes = timeline.row_sizes
    return round(float(sizes.mean() if _keeps_changing(timeline) else np.median(sizes[-5:])))


def _chart(timeline: Timeline) -> Chart:
    history, rows = timeline.history, len(timeline.rows)
    firsts = np.arange(0, rows, -(-rows // _POINTS))
    rates = np.diff(history.produced) / np.diff(history.times)
    pods = timeline.row_sizes - timeline.pods_down if timeline.has_sizes else history.consumers
    columns = history.times, np.append(rates[0], rates), history.lag, history.waits, pods
    return Chart(*(np.fmax.reduceat(it.astype(np.float64), firsts) for it in columns))


def _measured_busy(history: History) -> float | None:
    if history.busy is None or (known := np.isfinite(history.busy)).sum() < 2:
        return None
    times, busy = history.times[known], history.busy[known]
    work = np.append(0.0, (busy[1:] * np.diff(times)).cumsum())
    return float(sustained(times, work, QUARTER_HOUR).max())


def _has_breached(history: History, limit: float) -> bool:
    pace = Pace(float(np.median(np.diff(history.times))), history.commit_interval or 0.0)
    return is_breach(float(history.waits.max()), limit, pace.resolution)


def as_recorded(histories: Sequence[History], limit: float, members_per_pod: int) -> GroupScan:
    """All that needs no model. A group that shows no trouble is `unknown` so far."""
    latest = max(histories, key=lambda it: it.times[-1])
    timeline = Timeline(latest, members_per_pod)
    said = [*(it for each in histories for it in each.diagnostics)]
    found = GroupScan(
        source=latest.name,
        series=latest.series,
        status=Status.UNKNOWN,
        reason="",
        max_wait_s=limit,
        consumers=_pods_now(timeline) if timeline.has_sizes else None,
        partitions=latest.partitions,
        diagnostics=(*said, *[WAIT_ESTIMATED()] * latest.wait_is_estimate),
        chart=_chart(timeline),
        timezone=latest.timezone,
    )
    if all(it.inactive for it in histories):
        return replace(
            found, status=Status.INACTIVE, reason="It has no member, and made no commit."
        )
    incidents = tuple(it for each in histories for it in incidents_in(each, limit))
    busy = max(filter(None, map(_measured_busy, histories)), default=None)
    longest = max(float(it.waits.max()) for it in histories)
    found = replace(found, incidents=incidents, longest_wait_s=longest, busy=busy)
    if any(_has_breached(it, limit) for it in histories):
        worst = max(incidents, key=lambda it: it.longest_wait_s, default=None)
        cause = worst.cause if worst else Cause.UNKNOWN
        is_hopeless = cause not in (*MENDED_BY_PODS, Cause.CONSUMERS_LOST)
        why = _CAUSES.get(cause, "") + ", which more pods won't mend" * is_hopeless
        return _at_risk(found, f"A message waited {duration(round(longest))}{why}.")
    if not any(it.produced[-1] or it.waits.any() for it in histories):
        return replace(found, status=Status.INACTIVE, reason="No message came for it.")
    return found


def _at_risk(group: GroupScan, reason: str) -> GroupScan:
    """The first reason stands."""
    if group.status is Status.AT_RISK:
        return group
    return replace(group, status=Status.AT_RISK, reason=reason)


def _if_too_busy(group: GroupScan) -> GroupScan:
    if (group.busy or 0.0) <= BUSIEST_SHARE:
        return group
    return _at_risk(group, f"Its busiest member works {group.busy:.0%} of the time.")


def unjudged(group: GroupScan, why: Diagnostic) -> GroupScan:
    group = _if_too_busy(group)
    reason = group.reason or why.message[:1].upper() + why.message[1:].rstrip(".") + "."
    return replace(group, reason=reason, diagnostics=(why, *group.diagnostics))


def _by_its_traffic_alone(group: GroupScan, sizing: Sizing, traffic: float) -> GroupScan:
    """With no speed, only pods that take nothing from the busiest member are surely spare."""
    group = _if_too_busy(group)
    now, site = group.consumers or 0, sizing.likely._replace(crowding=0.0, coherence=0.0)
    enough = (it for it in range(1, now) if sizing.capacity(site, it) >= sizing.capacity(site, now))
    least = next(enough, now)
    if group.status is Status.UNKNOWN and traffic <= 1 and least < now:
        reason = f"With {counted(least, 'pod')}, its busiest member would have no more to do."
        advice = Advice(least, len(site.shares))
        group = replace(group, status=Status.OVER_PROVISIONED, reason=reason, advice=advice)
    reason = group.reason or "It kept up, and nothing shows how much more it could take."
    return unjudged(replace(group, reason=reason), codes.SPEED_UNSEEN())


def judged(
    group: GroupScan, evidence: Evidence, sizing: Sizing, runbook: Runbook | None, traffic: float
) -> GroupScan:
    site, latest = evidence.site, max(evidence.timelines, key=lambda it: it.history.times[-1])
    now, most = max(group.consumers or 0, 1), max(int(latest.row_sizes.max()), 1)
    low, speed, high = speed_of(evidence, sizing.rate, now)
    said = [*group.diagnostics, *evidence.diagnostics]
    said += (
        it for it in site.diagnostics if it.code in ("partitions-assumed", "rows-too-far-apart")
    )
    group = replace(
        group,
        partitions=site.partitions,
        consumer_speed=speed,
        speed_from=site.speed_from,
        intervals={"consumer_speed": (low, high)},
        diagnostics=tuple(said),
    )
    is_fixed = runbook.least == runbook.most if runbook else not _keeps_changing(latest)
    if site.speed_is_lower_bound:
        return _by_its_traffic_alone(group, sizing, traffic if is_fixed else np.inf)
    group = _if_too_busy(replace(group, busy=min(max(group.busy or 0.0, sizing.busy()), 1.0)))
    headroom = sizing.headroom(runbook or (now if is_fixed else None))
    advice = sizing.advice(traffic, now if is_fixed else most)
    has_held = group.status is not Status.AT_RISK and is_fixed and traffic <= 1 <= headroom
    if has_held and (
        advice is None or advice.consumers > now or advice.partitions > site.partitions
    ):
        advice = Advice(now, site.partitions)  # Doubt alone adds no pod to a size that held.
    said += _doubts(evidence, sizing, advice, traffic, is_unseen=not (is_fixed or runbook))
    bounds = headroom * low / speed, headroom * high / speed
    group = replace(
        group,
        headroom=headroom,
        advice=advice,
        intervals={**group.intervals, "headroom": bounds},
        diagnostics=tuple(said),
    )
    return _with_status(group, traffic, is_fixed=is_fixed)


def _doubts(
    evidence: Evidence, sizing: Sizing, advice: Advice | None, traffic: float, *, is_unseen: bool
) -> list[Diagnostic]:
    site = evidence.site
    said = [codes.SPEED_FROM_CPU()] * (site.speed_from == "cpu")
    said += [codes.SCALED_UNSEEN()] * is_unseen + [codes.NO_SIZE_HELPS()] * (advice is None)
    backlogged = site.recorded.backlogged_consumers if site.recorded else None
    pods = min(backlogged[1], useful_pods(sizing.likely)) if backlogged else 0
    seen = max(at_work(site, sizing.rate), pods * sizing.likely.members_per_pod)
    if advice and (needed := traffic * at_work(site, sizing.rate)) > _MORE_AT_WORK * seen:
        said.append(codes.CONTENTION_UNSEEN(needed=needed, seen=seen))
    return said


def _with_status(group: GroupScan, traffic: float, *, is_fixed: bool) -> GroupScan:
    now, advice, headroom = group.consumers or 0, group.advice, group.headroom or 0.0
    takes = f"It passes its limit at {figure(headroom)} times the recorded traffic."
    if headroom < traffic:
        return _at_risk(group, takes)
    if advice is None or (is_fixed and advice.consumers > now):
        return _at_risk(group, f"{takes} That leaves too little to spare.")
    if group.status is Status.AT_RISK:
        return group
    if advice.consumers < now and advice.partitions == group.partitions:
        reason = f"It would keep its limit with {advice.consumers:,} of its {counted(now, 'pod')}."
        return replace(group, status=Status.OVER_PROVISIONED, reason=reason)
    return replace(group, status=Status.OK, reason=takes)
