"""The site by which a group is sized, and what it says of a member's speed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.diagnostics import Diagnostic
from aepo.application.pipeline.backtest.replay_error import LARGEST_FAIR_ERROR, replay_error
from aepo.application.pipeline.fitted_site import FittedSite, interval
from aepo.application.pipeline.scan import codes
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.history import History
from aepo.domain.pipeline.monitoring.causes import Cause
from aepo.domain.pipeline.monitoring.incidents import Incident
from aepo.domain.pipeline.site import seconds_a_message, useful_members

MENDED_BY_PODS = (Cause.TRAFFIC, Cause.SLOW_CONSUMERS, Cause.HOT_PARTITION, Cause.UNKNOWN)
_FEWEST_ROWS = 12
# A pool that the members share has been seen to give out at four fifths of what they were timed at.
_CONTENTION_UNSEEN = 0.72


class Evidence(NamedTuple):
    site: FittedSite
    timelines: list[Timeline]
    """What it was fitted to."""
    diagnostics: tuple[Diagnostic, ...]


def _outside(history: History, incidents: Sequence[Incident]) -> list[History]:
    """An incident lasts from when its wait began to climb until that is calm again."""
    if not incidents:
        return [history]
    times, kept = history.times, np.ones(len(history.times), np.bool_)
    for first, after in spans(history.waits > Timeline(history).calm_wait):
        if any(
            it.opened <= times[after - 1] and times[first] <= (it.closed or np.inf)
            for it in incidents
        ):
            kept[max(first - 2, 0) : after + 1] = False
    return [history.rows(a, b - 1) for a, b in spans(kept) if b - a >= _FEWEST_ROWS]


def _replays_well(history: History, site: FittedSite, simulator: Simulator) -> bool:
    trials = Trials(history, site, simulator)
    if not trials.timeline.has_sizes:
        return True
    replayed = trials.summary(trials.replayed(trials.sites(2)[0]))
    recorded = float(history.lag.max()), float(history.lag.mean()), float(history.waits.max())
    return replay_error(trials, recorded, replayed[:3]) <= LARGEST_FAIR_ERROR


def evidence_in(
    histories: Sequence[History],
    incidents: Sequence[Incident],
    fit: Callable[[Sequence[History]], FittedSite],
    simulator: Simulator,
) -> Evidence:
    """A stuck partition or a crash says nothing of the size that a group needs, so it is cut out.

    So is every incident, if the site that they give can't replay them.
    """
    unmended = [it for it in incidents if it.cause not in MENDED_BY_PODS]
    for left_out in (unmended, incidents) if len(unmended) < len(incidents) else (unmended,):
        if not (parts := [part for it in histories for part in _outside(it, left_out)]):
            break
        site = fit(parts)
        if site.speed_from != "backlog" or all(_replays_well(it, site, simulator) for it in parts):
            timelines = [Timeline(it, site.best().members_per_pod) for it in parts]
            said = (codes.INCIDENTS_LEFT_OUT(incidents=len(left_out)),) * bool(left_out)
            return Evidence(site, [it for it in timelines if it.has_sizes], said)
    raise (codes.ONLY_INCIDENTS if incidents else codes.NOT_REPLAYED).error()


def _messages_in_an_offset(timelines: Sequence[Timeline]) -> float:
    """Transactions' markers take offsets too."""
    messages = offsets = 0.0
    for timeline in timelines:
        if (handled := timeline.history.handled_per_s) is not None:
            known = np.isfinite(handled[1:]) & timeline.size_held
            messages += float((handled[1:] * np.diff(timeline.rows))[known].sum())
            offsets += float(np.diff(timeline.history.consumed)[known].sum())
    return messages / offsets if 0 < messages < 0.95 * offsets else 1.0


def at_work(site: FittedSite, rate: float) -> float:
    """How many members this traffic keeps at work at once."""
    likely, members = site.best(), 1.0
    for _ in range(3):
        members = max(rate * seconds_a_message(likely, members, likely.downstream), 1.0)
    return members


def speed_of(evidence: Evidence, rate: float, pods: int) -> tuple[float, float, float]:
    """Messages a second for one member: the least, the likeliest and the most.

    The least is for all the members flat out, which a healthy group has never shown.
    """
    site, likely = evidence.site, evidence.site.best()
    members = float(min(pods * likely.members_per_pod, useful_members(likely)))
    working = members if site.speed_from == "backlog" else min(at_work(site, rate), members)
    speeds = np.array(
        [1 / seconds_a_message(it, working, it.downstream) for it in site.plausible()]
    )
    low, high = interval(speeds)
    if site.speed_from == "busy":
        low *= max(working / members, _CONTENTION_UNSEEN)
    share = _messages_in_an_offset(evidence.timelines)
    return low * share, float(speeds[0]) * share, high * share
