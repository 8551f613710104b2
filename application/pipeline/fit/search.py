"""Finds the scores that explain some stretches best, and others that explain them about as well."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fit.unknowns import Score, Unknowns
from aepo.application.pipeline.fitted_site import even_normals
from aepo.application.pipeline.mismatch import Mismatch

Solver = Callable[[Callable[[Floats], Floats], Floats, int], Floats]
"""From the residuals, a start and a number of steps, to where their squares add up to least."""

_PATTERNS = 6
_MOST_FREE_HEATS = 24


@dataclass(frozen=True)
class Search:
    unknowns: Unknowns
    mismatch: Mismatch
    solve: Solver

    def cost(self, scores: Floats) -> float:
        misfit = self.mismatch(self.unknowns.site(scores))
        return float(misfit @ misfit + scores[: len(Score)] @ scores[: len(Score)])

    def typical_error(self, scores: Floats) -> float:
        return self.mismatch.typical_error(self.unknowns.site(scores))

    def best(self) -> Floats:
        """Nothing says which partitions are the busy ones, so several patterns are tried."""
        random = np.random.default_rng(0)
        self.mismatch.calibrate(None)
        patterns = 1 if self.unknowns.shares or self.unknowns.even else _PATTERNS
        beliefs = random.normal(size=(patterns, self.unknowns.count))
        beliefs[:, : None if patterns == 1 else len(Score)] = 0.0
        found = []
        for at, belief in enumerate(beliefs):
            starts = np.tile(belief, (7, 1))
            starts[:, Score.SPEED] = np.linspace(-1.0, 1.0, len(starts))
            starts[:, Score.UNEVENNESS] = at % 2
            found.append(self._nearest(min(starts, key=self.cost), belief, 1.0, 12))
        at = min(range(len(found)), key=lambda at: self.cost(found[at]))
        scores = found[at]
        for _ in range(2):
            self.mismatch.calibrate(self.unknowns.site(scores))
            scores = self._nearest(scores, beliefs[at], 1.0, 20)
        return scores

    def others(self, best: Floats, count: int) -> Iterator[Floats]:
        """Refits, each to resampled minutes and from other beliefs.

        What the recording shows stays put. What it doesn't show follows the belief, and so spreads.
        """
        random = np.random.default_rng(1)
        for belief in even_normals(random, count, self.unknowns.count):
            weights = self.mismatch.resampled(random)
            yield self._nearest(best, belief, weights, 10)

    def _nearest(
        self, start: Floats, belief: Floats, weights: Floats | float, steps: int
    ) -> Floats:
        unknowns = self.unknowns
        free = np.ones(unknowns.count, np.bool_)
        free[list(unknowns.unseen)] = False
        free[len(Score) :] = unknowns.count - len(Score) <= _MOST_FREE_HEATS and not unknowns.even

        def scores(moving: Floats) -> Floats:
            whole = belief.copy()
            whole[free] = moving
            return whole

        def residuals(moving: Floats) -> Floats:
            misfit = self.mismatch(unknowns.site(scores(moving)))
            return np.append(misfit * weights, moving - belief[free])

        return scores(self.solve(residuals, start[free], steps))
