"""Turns sets of scores into a site's numbers, with their intervals and where each came from."""

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fit.speed import SpeedEvidence
from aepo.application.pipeline.fit.unknowns import FACTORS, Score, Unknowns
from aepo.application.pipeline.fitted_site import (
    LOWER_BOUND,
    UNITS,
    Draw,
    Estimate,
    FittedSite,
    Origin,
    Recorded,
    even_normals,
    interval,
    rounded,
)
from aepo.domain.pipeline.site import sustainable_rate

DRAWS = 24
_ASSUMED_START_DELAY, _START_DELAY_FACTOR = 10.0, 2.2
# The recording has shown a number once it has narrowed the belief to this share of its width.
_SHOWN = 0.7
_AT_THE_BOUND = 0.7


def scores_of(speed: SpeedEvidence, unknowns: Unknowns, count: int) -> Floats:
    """Beliefs, with speeds spread over the evidence. Most stay at a bound, so the median does."""
    others = even_normals(np.random.default_rng(1), count - 1, unknowns.count)
    middle = _AT_THE_BOUND if speed.source == LOWER_BOUND else 0.5
    places = (others[:, Score.SPEED].argsort().argsort() + 0.5) / (count - 1)
    ends = np.log(np.array([speed.low, speed.value, speed.high]) / unknowns.speed)
    others[:, Score.SPEED] = np.interp(places, (0.05, middle, 0.95), ends) / np.log(FACTORS[0])
    scores = np.vstack([np.zeros(unknowns.count), others])
    if speed.source == LOWER_BOUND:
        # The group did keep up, so where a draw has a busier member, its members are faster.
        best, *sites = unknowns.sites(scores)
        pods = max(round(speed.members / best.members_per_pod), 1)
        least, *rates = (sustainable_rate(it, pods, it.downstream) for it in (best, *sites))
        scores[1:, Score.SPEED] += np.log(np.maximum(least / np.array(rates), 1)) / np.log(
            FACTORS[0]
        )
    return scores


def drawn_site(
    unknowns: Unknowns, scores: Floats, start_delay: float | None, recorded: Recorded
) -> FittedSite:
    """The first scores are the best."""
    drawn = _draws(unknowns, scores, start_delay)
    sources = _sources(unknowns, scores, start_delay, recorded)
    columns = {name: np.array([draw.numbers[name] for draw in drawn]) for name in UNITS}
    return FittedSite(
        partitions=unknowns.partitions,
        shares=unknowns.shares,
        fitted_shares=unknowns.shares,
        estimates={
            name: Estimate(float(column[0]), *interval(column), sources[name])
            for name, column in columns.items()
        },
        draws=drawn,
        recorded=recorded,
    )


def _draws(unknowns: Unknowns, scores: Floats, start_delay: float | None) -> tuple[Draw, ...]:
    spread = np.append(0.0, even_normals(np.random.default_rng(2), len(scores) - 1, 1))
    delays = _ASSUMED_START_DELAY * _START_DELAY_FACTOR**spread
    if start_delay is not None:
        delays[:] = start_delay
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
    unknowns: Unknowns, scores: Floats, start_delay: float | None, recorded: Recorded
) -> dict[str, Origin]:
    narrowed = scores.std(axis=0) < _SHOWN
    narrowed[list(unknowns.unseen)] = False
    fewest, most = recorded.backlogged_consumers or (0, 0)
    split = bool(most and unknowns.downstream and narrowed[Score.DOWNSTREAM_ODDS])
    shown = {
        "concurrency": split,
        "downstream": unknowns.downstream > 0,
        "own": most > 0 and (split or not unknowns.downstream or unknowns.concurrency is not None),
        "crowding": unknowns.several_sizes,
        "coherence": unknowns.several_sizes,
        "start_delay": False,
        "rebalance": recorded.rescales > 0 and narrowed[Score.REBALANCE],
        "stagger": recorded.largest_rescale > 1 and narrowed[Score.STAGGER],
        "commit_interval": True,
        "skew": unknowns.shares is not None or most > fewest,
    }
    sources = {name: Origin.FITTED if shown[name] else Origin.ASSUMED for name in UNITS}
    stated = {"start_delay": start_delay, "concurrency": unknowns.concurrency}
    return sources | {name: Origin.GIVEN for name, value in stated.items() if value is not None}
