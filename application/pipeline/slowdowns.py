"""What the recording under test shows of slow spells, and of what they cost."""

from dataclasses import replace

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.mismatch import Mismatch
from aepo.application.pipeline.simulation import Load, Simulator
from aepo.application.pipeline.stretches import stretches
from aepo.application.pipeline.timeline import Timeline, spans
from aepo.domain.pipeline.site import Site, seconds_a_message, throughput

MAX_SLOWDOWN = 1024.0
_SPAN_SECONDS = 10.0
_LEAST_SLOWDOWN, _EXPLAINED = 0.2, 0.5
_UNUSUAL_CALL, _UNUSUAL_SECONDS = 1.3, 20.0


def inferred_slowdowns(
    timeline: Timeline, site: FittedSite, load: Load, simulator: Simulator
) -> Floats:
    """For each second, how many times longer than usual a message took.

    Only a backlog shows it. Spells that are brief, or within the model's error, are left at 1.
    """
    fitted, usual = site.as_fitted(), np.ones(len(timeline.sizes))
    rows, consumed = timeline.rows, timeline.history.consumed
    capacity = {
        size: throughput(fitted, size, fitted.downstream) for size in set(timeline.row_sizes)
    }
    could = np.cumsum(np.append(0.0, np.diff(rows) * [*map(capacity.get, timeline.row_sizes[1:])]))
    # Commits come in steps of a batch, so a span must hold a few.
    batch = fitted.max_poll_records * seconds_a_message(fitted, 1.0, fitted.downstream)
    reach = round(max(_SPAN_SECONDS, 4 * batch, 2 * fitted.commit_interval) / timeline.spacing / 2)
    found, behind = np.ones(len(rows) - 1), timeline.backlogged.copy()
    if (waits := timeline.partition_waits) is not None:
        behind &= np.mean(waits[1:] > timeline.calm_wait, axis=1) > 0.6
    for first, last in spans(behind):
        steady = first + np.flatnonzero(timeline.size_held[first:last])
        if len(steady) < 2:
            continue
        at = np.arange(len(steady))
        before, after = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(steady))
        able, did = (np.append(0.0, np.cumsum(np.diff(it)[steady])) for it in (could, consumed))
        able, did = able[after] - able[before], did[after] - did[before]
        slower = np.maximum(able, 1e-9) / np.maximum(did, np.maximum(able, 1e-9) / MAX_SLOWDOWN)
        # A long rebalance is no slowdown, so rows near one follow their neighbours.
        found[first:last] = np.exp(np.interp(np.arange(first, last), steady, np.log(slower)))
    kept = np.ones(len(found))
    for first, last in spans(found > 1.0 + max(_LEAST_SLOWDOWN, 2 * site.model_error)):
        if last - first >= 2:
            # The backlog took a while to show.
            unseen = timeline.calm_wait / (1 - 1 / found[first]) / timeline.spacing
            kept[max(first - max(1, round(unseen)), 0) : last] = found[first]
            kept[first:last] = found[first:last]
    if not (kept > 1).any():
        return usual
    slowdowns = kept[np.clip(np.searchsorted(rows, timeline.clock[1:] - 0.5) - 1, 0, len(kept) - 1)]

    def missed(factors: Floats) -> float:
        slowed = replace(load, downstream=factors * (fitted.downstream + fitted.own) - fitted.own)
        lag = simulator.replay(fitted, slowed, timeline.sizes).lag
        return float(np.abs(timeline.at_rows(load.first_lag, lag) - timeline.history.lag).sum())

    # Members with nothing to do look slow too, but only real slowdowns explain most of the miss.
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
    mismatch = Mismatch(parts, fitted, simulator)

    def cost(percent: int) -> float:
        tried = with_call_share(fitted, percent / 100)
        return float(np.abs(mismatch.errors([tried] * 6, np.zeros(6))).sum())

    roughly = min(range(5, 100, 10), key=cost)
    return min(range(roughly - 4, roughly + 5), key=cost) / 100
