"""What the recording under test shows of slow spells, and of what they cost."""

from dataclasses import replace

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.mismatch import Mismatch
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.stretches import stretches
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.domain.pipeline.site import Site

_SPAN_SECONDS = 10.0
_LEAST_SLOWDOWN, _EXPLAINED = 0.2, 0.5
_UNUSUAL_CALL, _UNUSUAL_SECONDS = 1.3, 20.0


def inferred_slowdowns(timeline: Timeline, site: FittedSite, simulator: Simulator) -> Floats:
    """For each second, how many times longer than usual a message took.

    Only a backlog shows it. Spells that are brief, or within the model's error, are left at 1.
    """
    step = max(1, round(_SPAN_SECONDS / timeline.spacing))
    rows = np.append(np.arange(step, len(timeline.rows) - 1, step), len(timeline.rows) - 1)
    ends = np.rint(timeline.rows[rows]).astype(np.int64)
    targets = np.where(timeline.backlogged[rows - 1], timeline.history.lag[rows], -1.0)
    fitted = site.as_fitted()
    found = simulator.slowdowns(fitted, timeline.load(0.0), timeline.sizes, ends, targets)

    # A long rebalance is no slowdown, so spans near one follow their neighbours.
    changes = np.append(0, np.cumsum(np.diff(timeline.sizes, prepend=timeline.sizes[0]) != 0))
    starts = np.append(0, ends[:-1])
    lately = np.maximum(starts - round(2 * fitted.rebalance + timeline.spacing), 0)
    settled = changes[ends] == changes[lately]
    if not settled.any():
        return np.ones(len(timeline.sizes))
    found = np.exp(np.interp(ends, ends[settled], np.log(found[settled])))
    kept = np.ones(len(found))
    for first, last in spans(found > 1.0 + max(_LEAST_SLOWDOWN, 2 * site.model_error)):
        if np.count_nonzero(settled[first:last]) >= 2:
            kept[first:last] = found[first:last]
    slowdowns, usual = np.repeat(kept, ends - starts), np.ones(len(timeline.sizes))

    def missed(factors: Floats) -> float:
        load = timeline.load(0.0)
        load = replace(load, downstream=factors * (fitted.downstream + fitted.own) - fitted.own)
        lag, _ = simulator.replay(fitted, load, timeline.sizes, slowest=False)
        return float(np.abs(timeline.at_rows(load.first_lag, lag) - timeline.history.lag).sum())

    # Noise in the lag looks like brief slowdowns too, but only real ones explain most of the miss.
    return slowdowns if missed(slowdowns) < _EXPLAINED * missed(usual) else usual


def with_call_share(site: Site, share: float) -> Site:
    """A site as fast as this one on a usual day, with that share of a message's time downstream."""
    scale = site.downstream / share / (site.downstream + site.own)
    return site._replace(
        concurrency=site.concurrency * scale,
        own=site.downstream / share - site.downstream,
        crowding=site.crowding * scale,
        coherence=site.coherence * scale,
    )


def call_share(timeline: Timeline, site: FittedSite, simulator: Simulator) -> float | None:
    """The share of a message's time that is spent downstream, if only this recording shows it."""
    fitted = site.as_fitted()
    edited = any(map(site.edited, ("concurrency", "own", "downstream")))
    if edited or not site.assumes("concurrency") or not fitted.downstream:
        return None
    slow = timeline.history.downstream[1:] > _UNUSUAL_CALL * fitted.downstream
    if np.diff(timeline.rows)[slow & timeline.flat_out].sum() < _UNUSUAL_SECONDS:
        return None
    parts = stretches([timeline], site.partitions)
    if not parts:
        return None
    mismatch = Mismatch(parts, fitted.downstream, simulator)
    mismatch.calibrate(None)
    shares = [percent / 100 for percent in range(1, 100)]
    return min(shares, key=lambda share: np.square(mismatch(with_call_share(fitted, share))).sum())
