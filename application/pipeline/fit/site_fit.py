"""Fits a site to recordings of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fit import refusals
from aepo.application.pipeline.fit.blind_spots import blind_spots
from aepo.application.pipeline.fit.search import Search, Solver
from aepo.application.pipeline.fit.unknowns import FACTORS, Score, Unknowns
from aepo.application.pipeline.fitted_site import (
    MAX_PARTITIONS,
    UNITS,
    Draw,
    Estimate,
    FittedSite,
    HeldOut,
    Origin,
    Recorded,
    even_normals,
    interval,
    rounded,
)
from aepo.application.pipeline.mismatch import Mismatch
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.stretches import MIN_ROWS, stretches
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History

DRAWS = 24
_ASSUMED_START_DELAY, _START_DELAY_FACTOR = 10.0, 2.2
_UNSEEN_HEADROOM = 8.0
_LEAST_MODEL_ERROR = 0.1
_HORIZON_SECONDS = 60.0
# The recording has shown a number once it has narrowed the belief to this share of its width.
_SHOWN = 0.7
# The share of the error that may be left. Uneven shares bring many more numbers to fit.
_CLEARLY_BETTER = {"even": 0.8, "cooperative": 0.95}


@dataclass(frozen=True, kw_only=True)
class FitOverrides:
    """What the user knows. What is left out is read from the recordings, fitted or assumed."""

    partitions: int | None = None
    start_delay: float | None = None
    concurrency: float | None = None
    cooperative: bool | None = None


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
    solve: Solver,
    *,
    draws: int = DRAWS,
    progress: Callable[[float], None] = lambda _share: None,
) -> FittedSite:
    """One site from recordings of one pipeline. The same input gives the same site."""
    partitions = _partitions(histories, given)
    timelines = [timeline for timeline in map(Timeline, histories) if timeline.has_sizes]
    parts = _usable(histories, timelines, partitions)
    shares = _shares(histories, partitions)

    def search(parts: Sequence[Timeline], form: Unknowns) -> tuple[Search, Floats]:
        unknowns = replace(form, speed=_best_speed(parts, partitions))
        searching = Search(unknowns, Mismatch(parts, unknowns.downstream, simulator), solve)
        return searching, searching.best()

    recorded = _recorded(timelines, parts)
    fewest, most = recorded.backlogged_consumers or (0, 0)
    simplest = Unknowns(
        partitions=partitions,
        shares=shares,
        speed=1.0,
        downstream=_usual_downstream(timelines),
        # Between commits the wait climbs from nothing to the interval, so it is seldom far lower.
        longest_commit_interval=4 * float(np.quantile(np.hstack([p.waits for p in parts]), 0.25)),
        concurrency=given.concurrency,
        cooperative=bool(given.cooperative),
        even=shares is None and most > fewest,
        unseen=(
            *(() if min(most, partitions) > fewest else (Score.CROWDING, Score.COHERENCE)),
            *(() if recorded.rescales else (Score.REBALANCE, Score.STAGGER)),
        ),
    )
    # A richer form always fits a little better, by explaining noise. It must do so clearly.
    chosen, best = search(parts, simplest)
    richer = {"even": simplest.even, "cooperative": given.cooperative is None and recorded.rescales}
    for switch in (switch for switch, is_open in richer.items() if is_open):
        form = chosen.unknowns
        form = replace(form, even=False) if switch == "even" else replace(form, cooperative=True)
        other, its_best = search(parts, form)
        if other.typical_error(its_best) < _CLEARLY_BETTER[switch] * chosen.typical_error(best):
            chosen, best = other, its_best
    found = [best]
    for scores in chosen.others(best, draws - 1):
        found.append(scores)
        progress(len(found) / (draws + 1))
    all_scores = np.array(found)
    if recorded.backlogged_consumers is None:
        all_scores = _with_unseen_headroom(all_scores)

    held_out = None
    if len(earlier := _first_two_thirds(parts)) and sum(part.produced.sum() for part in earlier):
        early, scores = search(earlier, chosen.unknowns)
        held_out = _held_out(parts, earlier, chosen.mismatch.lags(early.unknowns.site(scores)))
    progress(1.0)

    drawn = _draws(chosen.unknowns, all_scores, given)
    sources = _sources(chosen.unknowns, all_scores, given, recorded)
    columns = {name: np.array([draw.numbers[name] for draw in drawn]) for name in UNITS}
    site = FittedSite(
        series=dict(histories[0].series),
        partitions=partitions,
        shares=shares,
        cooperative=chosen.unknowns.cooperative,
        estimates={
            name: Estimate(float(column[0]), *interval(column), sources[name])
            for name, column in columns.items()
        },
        draws=drawn,
        model_error=_model_error(parts, chosen.mismatch.lags(chosen.unknowns.site(best))),
        recorded=recorded,
        held_out=held_out,
    )
    return replace(site, diagnostics=tuple(blind_spots(site, histories, parts)))


def _partitions(histories: Sequence[History], given: FitOverrides) -> int:
    shown = {history.partitions for history in histories if history.partitions}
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
    if not timelines:
        raise refusals.CONSUMERS_UNKNOWN.error(recordings=names)
    if not (parts := stretches(timelines, partitions)):
        raise refusals.TOO_SHORT.error(recordings=names, rows=MIN_ROWS)
    if not _best_speed(parts, partitions) or not any(part.produced.any() for part in parts):
        raise refusals.NO_TRAFFIC.error(recordings=names)
    return parts


def _shares(histories: Sequence[History], partitions: int) -> tuple[float, ...] | None:
    counts = np.zeros(partitions)
    for history in histories:
        if history.shares is not None and len(history.shares) == partitions:
            counts += history.shares * history.produced[-1]
    return tuple(map(rounded, counts / counts.sum())) if counts.sum() > 0 else None


def _best_speed(parts: Sequence[Timeline], partitions: int) -> float:
    speeds = []
    for part in parts:
        width = min(len(part.sizes), max(20, round(3 * part.spacing)))
        consumed = np.interp(part.clock, part.rows, part.history.consumed)
        worked = np.append(0, np.cumsum(np.clip(part.sizes, 1, partitions)))
        speeds.append((consumed[width:] - consumed[:-width]) / (worked[width:] - worked[:-width]))
    moving = np.concatenate(speeds)
    moving = moving[moving > 0]
    return float(np.quantile(moving, 0.95)) if len(moving) else 0.0


def _usual_downstream(timelines: Sequence[Timeline]) -> float:
    known = [each.downstream for each in timelines if each.downstream is not None]
    return rounded(float(np.median(np.concatenate(known)))) if known else 0.0


def _recorded(timelines: Sequence[Timeline], parts: Sequence[Timeline]) -> Recorded:
    sizes = np.concatenate([timeline.sizes for timeline in timelines])
    jumps = np.concatenate([np.diff(part.sizes) for part in parts])
    flat_out = np.concatenate([part.row_sizes[1:][part.flat_out] for part in parts])
    calls = np.concatenate([part.history.downstream[1:][part.flat_out] for part in parts])
    calls = calls[np.isfinite(calls)]
    shown = len(flat_out) >= 3
    quick, slow = np.quantile(calls, (0.05, 0.95)) if len(calls) else (0.0, 0.0)
    return Recorded(
        seconds=float(sum(len(timeline.sizes) for timeline in timelines)),
        consumers=(int(sizes.min()), int(sizes.max())),
        backlogged_consumers=(int(flat_out.min()), int(flat_out.max())) if shown else None,
        peak_rate=rounded(max(timeline.peak_rate() for timeline in timelines)),
        downstream=(rounded(quick), rounded(slow)) if shown and slow else None,
        rescales=int(np.count_nonzero(jumps)),
        largest_rescale=int(jumps.max(initial=0)),
    )


def _with_unseen_headroom(scores: Floats) -> Floats:
    """A group that always kept up may be barely fast enough, or many times faster."""
    places = np.append(0.5, np.linspace(0.0, 1.0, len(scores) - 1))
    headroom = places * np.log(_UNSEEN_HEADROOM) / np.log(FACTORS[Score.SPEED])
    widened = scores.copy()
    widened[:, Score.SPEED] = scores[:, Score.SPEED].min() + headroom
    widened[1:] = widened[1 + np.argsort(np.argsort(scores[1:, Score.SPEED]))]
    return widened


def _draws(unknowns: Unknowns, scores: Floats, given: FitOverrides) -> tuple[Draw, ...]:
    spread = np.append(0.0, even_normals(np.random.default_rng(2), len(scores) - 1, 1))
    delays = _ASSUMED_START_DELAY * _START_DELAY_FACTOR**spread
    if given.start_delay is not None:
        delays[:] = given.start_delay
    return tuple(
        Draw(
            {
                name: rounded(value)
                for name, value in {**draw.numbers, "start_delay": delay}.items()
            },
            tuple(round(heat, 2) for heat in draw.heat),
        )
        for draw, delay in zip(map(unknowns.draw, scores), delays, strict=True)
    )


def _sources(
    unknowns: Unknowns, scores: Floats, given: FitOverrides, recorded: Recorded
) -> dict[str, Origin]:
    narrowed = scores.std(axis=0) < _SHOWN
    fewest, most = recorded.backlogged_consumers or (0, 0)
    several_sizes = Score.CROWDING not in unknowns.unseen
    split = bool(most and unknowns.downstream and narrowed[Score.DOWNSTREAM_ODDS])
    shown = {
        "concurrency": split,
        "downstream": unknowns.downstream > 0,
        "own": most > 0 and (split or not unknowns.downstream or given.concurrency is not None),
        "crowding": several_sizes,
        "coherence": several_sizes,
        "start_delay": False,
        "rebalance": recorded.rescales > 0 and narrowed[Score.REBALANCE],
        "stagger": recorded.largest_rescale > 1 and narrowed[Score.STAGGER],
        "commit_interval": narrowed[Score.COMMIT_INTERVAL] or unknowns.longest_commit_interval < 1,
        "skew": unknowns.shares is not None or most > fewest,
    }
    sources = {name: Origin.FITTED if shown[name] else Origin.ASSUMED for name in UNITS}
    stated = {"start_delay": given.start_delay, "concurrency": given.concurrency}
    return sources | {name: Origin.GIVEN for name, value in stated.items() if value is not None}


def _first_two_thirds(parts: Sequence[Timeline]) -> list[Timeline]:
    left, earlier = sum(len(part.rows) for part in parts) * 2 // 3, []
    for part in parts:
        rows = min(left, len(part.rows))
        if rows < MIN_ROWS or part.rows[rows - 1] < MIN_ROWS:
            break
        earlier.append(part.part(0, rows - 1))
        left -= rows
    return earlier


def _held_out(
    parts: Sequence[Timeline], earlier: Sequence[Timeline], replayed: Sequence[Floats]
) -> HeldOut:
    firsts = [len(part.rows) - 1 for part in earlier] + [0] * (len(parts) - len(earlier))
    later = [
        (part.rows[first:], part.history.lag[first:], lag[first:])
        for part, lag, first in zip(parts, replayed, firsts, strict=True)
        if first < len(part.rows) - 1
    ]
    lengths = [times[-1] - times[0] for times, _, _ in later]
    horizon = min(max(_HORIZON_SECONDS, parts[0].spacing), max(lengths))

    def changes(times: Floats, lag: Floats) -> Floats:
        starts = times + horizon <= times[-1] + 1e-6
        return np.asarray(np.interp(times[starts] + horizon, times, lag) - lag[starts])

    real = np.concatenate([changes(times, lag) for times, lag, _ in later])
    modelled = np.concatenate([changes(times, lag) for times, _, lag in later])
    return HeldOut(
        seconds=rounded(sum(lengths)),
        horizon_s=rounded(horizon),
        error=rounded(np.abs(modelled - real).mean()),
        no_change_error=rounded(np.abs(real).mean()),
        recorded_peak_lag=float(round(max(lag.max() for _, lag, _ in later))),
        replayed_peak_lag=float(round(max(lag.max() for _, _, lag in later))),
    )


def _model_error(parts: Sequence[Timeline], replayed: Sequence[Floats]) -> float:
    """The share of the lag that even the best fit misses, and a floor for the unforeseen."""
    recorded, modelled = (
        np.concatenate([part.history.lag for part in parts]),
        np.concatenate(replayed),
    )
    missed = np.abs(modelled - recorded).sum() / max(recorded.sum(), modelled.sum(), 1e-9)
    return round(float(np.hypot(_LEAST_MODEL_ERROR, missed)), 3)
