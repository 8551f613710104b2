"""Finds the scores that explain some stretches best, and others that explain them about as well."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.pipeline.fit.unknowns import Score, Unknowns
from aepo.application.pipeline.fitted_site import even_normals
from aepo.application.pipeline.mismatch import Mismatch

_PATTERNS = 4
_MOST_FREE_HEATS = 24
# A batch that ends a moment later moves a commit by a whole step. So slopes are taken across a
# score's whole doubt, and never across less than this.
_LEAST_SPEED_NUDGE, _LEAST_NUDGE, _MOST_NUDGE = 0.02, 0.15, 0.6
_LONGEST_STEP = 1.5
_LEAST_GAIN = 0.3
ROUGHLY = (Score.SPEED, Score.REBALANCE, Score.DELAY)
"""The scores that must move before two forms of the model can be compared."""


class Found(NamedTuple):
    scores: Floats
    errors: Floats


@dataclass(frozen=True)
class Search:
    unknowns: Unknowns
    mismatch: Mismatch

    def at(self, scores: Floats) -> Found:
        site, delay = self.unknowns.site(scores), self.unknowns.delay(scores)
        return Found(scores, self.mismatch.errors(site, delay))

    def cost(self, found: Found) -> float:
        misfit, own = self.mismatch.scaled(found.errors), found.scores[: len(Score)]
        return float(misfit @ misfit + own @ own)

    def first(self) -> Found:
        """Nothing says which partitions are the busy ones, so several patterns are tried."""
        random = np.random.default_rng(0)
        self.mismatch.calibrate(None)
        patterns = 1 if self.unknowns.shares or self.unknowns.even else _PATTERNS
        beliefs = random.normal(size=(patterns, self.unknowns.count))
        beliefs[:, : None if patterns == 1 else len(Score)] = 0.0
        if patterns > 1:  # Each has one busy partition, in another place.
            beliefs /= 2
            places = np.arange(patterns) * (self.unknowns.count - len(Score)) // patterns
            beliefs[np.arange(patterns), len(Score) + places] = 2.0
        found = []
        for belief in beliefs:
            starts = np.tile(belief, (9, 1))
            starts[:, Score.SPEED] = (-0.8, -0.4, -0.25, -0.12, 0.0, 0.15, 0.35, 0.6, 1.0)
            starts[:, Score.UNEVENNESS] = float(patterns > 1)
            found.append(
                self.improved(min(map(self.at, starts), key=self.cost), 3 + 3 * (patterns > 1))
            )
        return min(found, key=self.cost)

    def best(self, start: Found) -> Found:
        for steps in (3, 5):
            self.mismatch.calibrate(start.errors)
            start = self.improved(start, steps)
        return start

    def improved(self, found: Found, steps: int, only: tuple[Score, ...] = ()) -> Found:
        """Gauss-Newton steps, for as long as they gain."""
        free = self._free(only)
        nudges = np.where(np.flatnonzero(free) == Score.SPEED, 0.05, _MOST_NUDGE)
        for _ in range(steps):
            slopes = self._slopes(found.scores, free, nudges)
            curvature = slopes.T @ slopes + np.eye(len(nudges))
            belief = np.where(np.flatnonzero(free) < len(Score), found.scores[free], 0.0)
            step = np.zeros(len(free))
            pull = slopes.T @ self.mismatch.scaled(found.errors) + belief
            step[free] = -np.linalg.solve(curvature, pull)
            step *= _LONGEST_STEP / max(_LONGEST_STEP, np.abs(step).max())
            tried = min((self.at(found.scores + step * it) for it in (1, 0.5, 0.2)), key=self.cost)
            if (gain := self.cost(found) - self.cost(tried)) > 0:
                found = tried
            if gain < _LEAST_GAIN and nudges.max() < _MOST_NUDGE:
                break
            nudges = self._nudges(free, curvature)
        return found

    def others(self, best: Found, count: int) -> Floats:
        """Where the fit would have gone with resampled minutes, and from other beliefs.

        What the recording shows stays put. What it doesn't show follows the belief, and so spreads.
        It follows from the slopes at the best scores, with no further run.
        """
        random, free = np.random.default_rng(1), self._free()
        nudges = np.where(
            np.flatnonzero(free) == Score.SPEED, 1.5 * _LEAST_SPEED_NUDGE, _MOST_NUDGE
        )
        slopes, misfit = self._slopes(best.scores, free, nudges), self.mismatch.scaled(best.errors)
        beliefs = even_normals(random, count, self.unknowns.count)
        moves = np.empty((count, len(nudges)))
        for move, belief in zip(moves, beliefs[:, free], strict=True):
            weights = self.mismatch.resampled(random)
            weighed = slopes * weights[:, None]
            noisy = misfit * weights + 0.7 * random.normal(size=len(misfit))
            curvature = weighed.T @ weighed + np.eye(len(move))
            move[:] = np.linalg.solve(curvature, belief - weighed.T @ noisy)
        beliefs[:, free] = best.scores[free] + moves - moves.mean(axis=0)
        return beliefs

    def _free(self, only: tuple[Score, ...] = ()) -> Bools:
        unknowns = self.unknowns
        free = np.full(unknowns.count, not only)
        free[len(Score) :] &= unknowns.count - len(Score) <= _MOST_FREE_HEATS and not unknowns.even
        free[list(only)] = True
        free[list(unknowns.unseen)] = False
        return free

    def _nudges(self, free: Bools, curvature: Floats) -> Floats:
        least = np.where(np.flatnonzero(free) == Score.SPEED, _LEAST_SPEED_NUDGE, _LEAST_NUDGE)
        return np.asarray(np.clip(np.diag(curvature) ** -0.5, least, 0.9 * _MOST_NUDGE))

    def _slopes(self, scores: Floats, free: Bools, nudges: Floats) -> Floats:
        def misfit(move: Floats) -> Floats:
            return self.mismatch.scaled(self.at(scores + move).errors)

        moves = np.eye(len(scores))[free] * nudges[:, None]
        return np.column_stack([misfit(move) - misfit(-move) for move in moves]) / (2 * nudges)
