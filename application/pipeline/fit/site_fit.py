"""Fits a site to recordings of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.fit import checks, refusals
from aepo.application.pipeline.fit.blind_spots import blind_spots
from aepo.application.pipeline.fit.draws import DRAWS, drawn_site, scores_of
from aepo.application.pipeline.fit.forms import best_form, completed
from aepo.application.pipeline.fit.search import Search
from aepo.application.pipeline.fit.speed import speed_without_backlog
from aepo.application.pipeline.fit.unknowns import Score, Unknowns
from aepo.application.pipeline.fitted_site import (
    MAX_PARTITIONS,
    FittedSite,
    Origin,
    Recorded,
    rounded,
)
from aepo.application.pipeline.layout import partitions_of
from aepo.application.pipeline.mismatch import Mismatch
from aepo.application.pipeline.settings import Value
from aepo.application.pipeline.shown.batches import batch_settings
from aepo.application.pipeline.shown.leaving import leaving_settings
from aepo.application.pipeline.shown.stated import stated_settings
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.stretches import MIN_ROWS, stretches
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History

_CALLS_VARY = 1.05
_TELLING_ROWS, _CLOSE_ROWS_SECONDS = 3, 30.0


@dataclass(frozen=True, kw_only=True)
class FitOverrides:
    """What the user knows. What is left out is read from the recordings, fitted or assumed."""

    partitions: int | None = None
    start_delay: float | None = None
    concurrency: float | None = None
    settings: tuple[tuple[str, Value], ...] = ()
    """The pairs that `read_settings` gives."""


def by_series(histories: Sequence[History]) -> list[list[History]]:
    """The recordings of each pipeline, to be fitted together."""
    groups: dict[frozenset[tuple[str, str]], list[History]] = {}
    for history in histories:
        groups.setdefault(frozenset(history.series.items()), []).append(history)
    return list(groups.values())


def fit(
    histories: Sequence[History],
    given: FitOverrides,
    simulator: Simulator,
    *,
    draws: int = DRAWS,
    progress: Callable[[float], None] = lambda _share: None,
) -> FittedSite:
    """One site from recordings of one pipeline. The same input gives the same site."""
    partitions, told = _partitions(histories, given), dict(given.settings)
    shown = stated_settings(histories)
    timelines = _timelines(histories, shown | told)
    shown |= leaving_settings(timelines)
    steps = batch_settings(timelines)
    if (known := shown | told).get(keys.STATIC):
        timelines = _timelines(histories, known)
    parts = _usable(histories, timelines, partitions)
    recorded, topics = _recorded(timelines, parts), _topics(histories, partitions)
    unknowns = _unknowns(timelines, partitions, recorded, given, completed(known, steps))
    unknowns = replace(unknowns, topics=tuple(topics.values()) if len(topics) > 1 else ())
    roughly = np.zeros(unknowns.count)

    if recorded.backlogged_consumers is None:
        speed = speed_without_backlog(timelines, unknowns.site(roughly))
        unknowns = replace(unknowns, speed=speed.value, members=speed.members)
        site = drawn_site(unknowns, scores_of(speed, unknowns, draws), given.start_delay, recorded)
        site = replace(site, speed_from=speed.source)
    else:
        unknowns = replace(unknowns, speed=_best_speed(parts, partitions))
        search = Search(unknowns, Mismatch(parts, unknowns.site(roughly), simulator))
        counted = any(
            it.members is not None and np.nanmax(it.members, initial=0) for it in histories
        )
        classic = counted and all(it.protocol != "consumer" for it in histories)
        protocols = keys.PROTOCOLS[: 2 if classic and keys.PROTOCOL not in known else 3]
        search, belief, chosen = best_form(
            search, known, steps, protocols, rescaled=recorded.rescales > 0
        )
        progress(0.6)
        unknowns, shown = search.unknowns, shown | chosen
        scores = search.draws(belief, draws)
        lags = checks.replayed(search.mismatch, unknowns, belief.middle)
        early_speed = _best_speed(checks.first_two_thirds(parts), partitions)
        site = replace(
            drawn_site(unknowns, scores, given.start_delay, recorded),
            model_error=checks.model_error(parts, lags),
            held_out=checks.held_out(search, early_speed, simulator),
        )
    progress(1.0)

    defaults = {name: setting.default for name, setting in keys.SETTINGS.items()}
    site = site.with_settings(defaults | dict(unknowns.settings), Origin.ASSUMED)
    site = site.with_settings(shown, Origin.FITTED).with_settings(told)
    site = replace(site, series=dict(histories[0].series), topics=topics)
    return replace(site, diagnostics=tuple(blind_spots(site, histories, timelines, parts)))


def _timelines(histories: Sequence[History], settings: keys.Settings) -> list[Timeline]:
    fields = keys.site_fields("eager", settings)
    lingering = fields["session_timeout"] * fields["leaves_silently"]
    timelines = [Timeline(it, fields["members_per_pod"], lingering) for it in histories]
    if not (timelines := [timeline for timeline in timelines if timeline.has_sizes]):
        raise refusals.CONSUMERS_UNKNOWN.error(recordings=", ".join(it.name for it in histories))
    return timelines


def _unknowns(
    timelines: Sequence[Timeline],
    partitions: int,
    recorded: Recorded,
    given: FitOverrides,
    settings: keys.Settings,
) -> Unknowns:
    fewest, most = recorded.backlogged_consumers or (0, 0)
    least, largest = recorded.consumers
    shares = _shares([timeline.history for timeline in timelines], partitions)
    downstream, per_pod = _usual_downstream(timelines), timelines[0].members_per_pod
    several_sizes = min(most * per_pod, partitions) > fewest * per_pod
    quickest, slowest = recorded.downstream or (0.0, 0.0)
    slow_calls = slowest > _CALLS_VARY * quickest and given.concurrency is None
    seen = {
        Score.CROWDING: several_sizes or recorded.rescales > 0,
        Score.COHERENCE: several_sizes or recorded.rescales > 0,
        Score.REBALANCE: recorded.rescales > 0,
        Score.STAGGER: recorded.largest_rescale > 1,
        Score.DELAY: recorded.rescales > 0,
        Score.DOWNSTREAM_ODDS: slow_calls,
        Score.UNEVENNESS: shares is None and most > 0 and not several_sizes,
    }
    interval = float(np.median([timeline.commit_interval for timeline in timelines]))
    return Unknowns(
        partitions=partitions,
        shares=shares,
        settings=settings,
        speed=1.0,
        members=min((fewest + most) / 2 * per_pod, partitions),
        fewest_and_most=(min(least * per_pod, partitions), min(largest * per_pod, partitions)),
        # Pods and offsets are scraped at different moments, so without the members it is longer.
        longest_delay=timelines[0].spacing * (1.1 if timelines[0].joining_delay is None else 0.6),
        downstream=downstream,
        commit_interval=float(settings.get(keys.COMMIT_INTERVAL, 1000 * interval)) / 1000,
        concurrency=given.concurrency,
        several_sizes=several_sizes,
        busy_partition=0 if seen[Score.UNEVENNESS] else None,
        even=shares is None and (several_sizes or not most),
        unseen=tuple(score for score, is_seen in seen.items() if not is_seen),
    )


def _partitions(histories: Sequence[History], given: FitOverrides) -> int:
    shown = set(filter(None, map(partitions_of, histories)))
    if given.partitions is None and not shown:
        raise refusals.PARTITIONS_UNKNOWN.error()
    if given.partitions is None and len(shown) > 1:
        raise refusals.PARTITIONS_DISAGREE.error(counts=sorted(shown))
    partitions = shown.pop() if given.partitions is None else given.partitions
    if not 1 <= partitions <= MAX_PARTITIONS:
        raise refusals.PARTITIONS_OUT_OF_RANGE.error(most=MAX_PARTITIONS, partitions=partitions)
    return partitions


def _usable(
    histories: Sequence[History], timelines: Sequence[Timeline], partitions: int
) -> list[Timeline]:
    names = ", ".join(history.name for history in histories)
    if not (parts := stretches(timelines, partitions)):
        raise refusals.TOO_SHORT.error(recordings=names, rows=MIN_ROWS)
    if not _best_speed(parts, partitions) or not any(part.produced.any() for part in parts):
        raise refusals.NO_TRAFFIC.error(recordings=names)
    return parts


def _topics(histories: Sequence[History], partitions: int) -> dict[str, int]:
    for history in histories:
        if len(history.topic_partitions) == partitions and history.topic_partitions[0].topic:
            return dict(Counter(it.topic or "" for it in history.topic_partitions))
    return {}


def _shares(histories: Sequence[History], partitions: int) -> tuple[float, ...] | None:
    counts = np.zeros(partitions)
    for history in histories:
        if history.ends is not None and history.ends.shape[1] == partitions:
            counts += np.nansum(np.diff(history.ends, axis=0), axis=0)
        elif history.shares is not None and len(history.shares) == partitions:
            counts += history.shares * history.produced[-1]
    return tuple(map(rounded, counts / counts.sum())) if counts.sum() > 0 else None


def _best_speed(parts: Sequence[Timeline], partitions: int) -> float:
    speeds: list[Floats] = [np.empty(0)]
    for part in parts:
        width = min(len(part.sizes), max(20, round(3 * part.spacing)))
        consumed = np.interp(part.clock, part.rows, part.history.consumed)
        worked = np.append(0, np.cumsum(np.clip(part.sizes * part.members_per_pod, 1, partitions)))
        speeds.append((consumed[width:] - consumed[:-width]) / (worked[width:] - worked[:-width]))
    moving = np.concatenate(speeds)
    moving = moving[moving > 0]
    return float(np.quantile(moving, 0.95)) if len(moving) else 0.0


def _usual_downstream(timelines: Sequence[Timeline]) -> float:
    known = [each.downstream for each in timelines if each.downstream is not None]
    return rounded(float(np.median(np.concatenate(known)))) if known else 0.0


def _telling_rows(parts: Sequence[Timeline]) -> list[Bools]:
    """A quick autoscaler leaves no size alone in a backlog. Close rows still show the speed."""
    held = [part.flat_out for part in parts]
    if sum(it.sum() for it in held) >= _TELLING_ROWS or any(
        it.history.busy is not None or it.spacing > _CLOSE_ROWS_SECONDS for it in parts
    ):
        return held
    return [it.worked_behind if np.ptp(it.row_sizes) > 1 else it.flat_out for it in parts]


def _recorded(timelines: Sequence[Timeline], parts: Sequence[Timeline]) -> Recorded:
    sizes = np.concatenate([timeline.sizes for timeline in timelines])
    jumps = np.concatenate([np.diff(part.sizes) for part in parts])
    rows = _telling_rows(parts)
    flat_out = np.concatenate([it.row_sizes[1:][own] for it, own in zip(parts, rows, strict=True)])
    calls = np.concatenate(
        [it.history.downstream[1:][own] for it, own in zip(parts, rows, strict=True)]
    )
    calls = calls[np.isfinite(calls)]
    shown = len(flat_out) >= _TELLING_ROWS
    quick, slow = np.quantile(calls, (0.05, 0.95)) if len(calls) else (0.0, 0.0)
    return Recorded(
        seconds=float(sum(len(timeline.sizes) for timeline in timelines)),
        consumers=(int(sizes.min()), int(sizes.max())),
        backlogged_consumers=(int(flat_out.min()), int(flat_out.max())) if shown else None,
        peak_rate=rounded(max(timeline.peak_rate() for timeline in timelines)),
        downstream=(rounded(quick), rounded(slow)) if shown and slow else None,
        rescales=int(np.count_nonzero(jumps)),
        largest_rescale=int(jumps.max(initial=0)),
        largest_rise=rounded(max(timeline.largest_rise() for timeline in timelines)),
    )
