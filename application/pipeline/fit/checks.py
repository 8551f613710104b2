"""How far a fit can be trusted: what it misses of its own recordings, and of a part held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fit.search import Search
from aepo.application.pipeline.fit.unknowns import Unknowns
from aepo.application.pipeline.fitted_site import HeldOut, rounded
from aepo.application.pipeline.mismatch import Mismatch
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.stretches import MIN_ROWS
from aepo.application.pipeline.timeline import Timeline

LEAST_MODEL_ERROR = 0.08
_HORIZON_SECONDS = 60.0
_RUNS = 12


def held_out(search: Search, speed: float, simulator: Simulator) -> HeldOut | None:
    """Fits the same form to the first two thirds, from `speed`, and tests it on the rest."""
    parts = search.mismatch.parts
    earlier = first_two_thirds(parts)
    if not speed or not sum(part.produced.sum() for part in earlier):
        return None
    unknowns = replace(search.unknowns, speed=speed)
    early = Search(unknowns, Mismatch(earlier, unknowns.site(np.zeros(unknowns.count)), simulator))
    scores = early.first().middle
    return _tested(parts, earlier, replayed(search.mismatch, unknowns, scores))


def replayed(mismatch: Mismatch, unknowns: Unknowns, scores: Floats) -> list[Floats]:
    """The lags at each part's rows, as the mean of a few runs."""
    runs = np.tile(scores, (_RUNS, 1))
    played = mismatch.replayed(unknowns.sites(runs), unknowns.delays(runs))
    return [part[:, 0].mean(axis=0) for part in played]


def first_two_thirds(parts: Sequence[Timeline]) -> list[Timeline]:
    left, earlier = sum(len(part.rows) for part in parts) * 2 // 3, []
    for part in parts:
        rows = min(left, len(part.rows))
        if rows < MIN_ROWS or part.rows[rows - 1] < MIN_ROWS:
            break
        earlier.append(part.part(0, rows - 1))
        left -= rows
    return earlier


def _tested(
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


def model_error(parts: Sequence[Timeline], replayed: Sequence[Floats]) -> float:
    """The share of the lag that even the best fit misses, and a floor for the unforeseen.

    It is taken by the minute, since where a row falls between two commits is only luck.
    """
    missed = total = 0.0
    for part, modelled in zip(parts, replayed, strict=True):
        firsts = np.arange(0, len(modelled), max(1, round(_HORIZON_SECONDS / part.spacing)))
        real, modelled = (np.add.reduceat(it, firsts) for it in (part.history.lag, modelled))
        missed, total = (
            missed + np.abs(modelled - real).sum(),
            total + np.fmax(real, modelled).sum(),
        )
    return round(float(np.hypot(LEAST_MODEL_ERROR, missed / max(total, 1e-9) / 2)), 3)
