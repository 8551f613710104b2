"""What will happen to a pipeline if nothing is done."""

from math import hypot, inf, isfinite, sqrt

from aepo.application.pipeline.advise.condition import has_backlog
from aepo.application.pipeline.advise.goal import Estimate, View
from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.outlook import Condition, Forecast
from aepo.domain.pipeline.scaling.planner import spare_capacity
from aepo.domain.pipeline.scaling.projection import Projection, Situation, Trial, offered_at

HORIZON_SECONDS = 60
# Times are played this far, carried on in a straight line after that, and not given beyond a day.
_PLAYED_SECONDS, _FURTHEST_SECONDS = 300, 86_400.0
_DOUBT = 0.3


def forecast(view: View, limit: float) -> Forecast:
    estimate, now = view.estimate, view.measures
    backlog, stuck = has_backlog(now, view.commit_interval), view.state is Condition.STALLED
    if estimate and not (stuck or (view.obstacle and view.obstacle.why)):
        situation = estimate.situation
        spare = spare_capacity(estimate.model.site, situation, situation.pods)
        if backlog or not (spare > 1.0 + _DOUBT or estimate.speed_is_bound):
            return _by_model(estimate, now, limit)
    return _straight_ahead(now, limit, backlog=backlog, stuck=stuck)


def _as_expected(now: Situation, measures: Measures, *, calls: bool) -> Situation:
    """Traffic, and the call's time, move evenly to where they are expected in a minute."""
    offered, call = measures.offered, measures.downstream if calls else None
    return now._replace(
        offered_trend=measures.admitted * (offered.in_a_minute() - offered.value) / 60.0,
        downstream_trend=(call.in_a_minute() - call.value) / 60.0 if call else 0.0,
        trend_for=60.0,
    )


def _by_model(estimate: Estimate, measures: Measures, limit: float) -> Forecast:
    """The lag allows for a surge to pass. The times and the interval's top don't count on it."""
    model, now, share = estimate.model, estimate.situation, measures.admitted
    lasting = now._replace(offered=share * now.offered, offered_trend=share * now.offered_trend)
    expected = _as_expected(lasting, measures, calls=bool(model.site.downstream))

    def after(seconds: int, situation: Situation, more: float = 0.0) -> Projection:
        situation = situation._replace(offered=max(situation.offered + more, 0.0))
        return estimate.project(situation, Trial(now.pods, seconds, limit))

    doubt = hypot(_DOUBT * now.offered, 1.645 * measures.offered.error)
    lag = after(HORIZON_SECONDS, expected).lag
    # A slow call may recover halfway through the minute, and the latest surge may come back.
    offered, call = measures.offered, measures.downstream
    if call and model.site.downstream:
        expected = expected._replace(downstream=(now.downstream + min(call.usual, call.value)) / 2)
    low = after(HORIZON_SECONDS, expected._replace(downstream_trend=0.0), -doubt)
    high = after(HORIZON_SECONDS, lasting, max(doubt, offered.peak - offered.value))
    uncommitted = now.offered * model.site.commit_interval / 2.0
    jitter = 0.6 * uncommitted + 2.0 * sqrt(lag + 1.0)
    far, played = high, HORIZON_SECONDS
    if high.drained_in > 1:
        far = after(played, lasting)
    if not isfinite(far.drained_in):
        far, played = after(_PLAYED_SECONDS, lasting), _PLAYED_SECONDS
    return Forecast(
        float(HORIZON_SECONDS),
        lag,
        (max(min(low.lag, lag) - jitter, 0.0), max(high.lag, lag) + jitter),
        *_times(far, played, offered_at(lasting, inf), limit),
    )


def _times(
    far: Projection, played: int, offered: float, limit: float
) -> tuple[float | None, float | None]:
    breach_in, drained_in, net = far.breach_in, far.drained_in, offered - far.consumed
    if not isfinite(drained_in):
        if net > 0 and not isfinite(breach_in):
            breach_in = played + (limit - far.wait) * offered / net
        elif net < 0:
            drained_in = played + far.lag / -net
    return (
        breach_in if breach_in < _FURTHEST_SECONDS else None,
        (drained_in if drained_in > 1 else 0.0) if drained_in < _FURTHEST_SECONDS else None,
    )


def _straight_ahead(now: Measures, limit: float, *, backlog: bool, stuck: bool) -> Forecast:
    """With no model: a group with a backlog goes on at its rate, and any other keeps up."""
    offered = now.produced_per_s
    consumed = now.consumed_per_s if backlog else offered
    lag = max(now.lag + (offered - consumed) * HORIZON_SECONDS, 0.0)
    doubt = _DOUBT * max(offered, consumed) * HORIZON_SECONDS if backlog else 0.6 * now.lag
    doubt += 2.0 * sqrt(lag + 1.0)
    breach_in = 0.0 if now.wait > limit else inf
    if backlog and (stuck or not consumed):
        breach_in = max(limit - now.wait, 0.0)
    here = Projection(now.lag, now.wait, consumed, now.wait, 0.0, breach_in, inf if backlog else 0)
    interval = (max(lag - doubt, 0.0), lag + doubt)
    breach, drained = _times(here, 0, offered, limit)
    return Forecast(float(HORIZON_SECONDS), lag, interval, breach, None if stuck else drained)
