"""What is believed of the scores: the standard normal of no recording, times what was shown."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.fit.unknowns import CONTENTION, Score, Unknowns
from aepo.application.pipeline.fitted_site import even_normals

_STEPS = np.linspace(-3.0, 4.0, 101)
_GRID = np.stack(np.meshgrid(_STEPS, _STEPS, indexing="ij"), axis=-1).reshape(-1, 2)
_FIRST_PRECISION, _FIRST_SPEED_DOUBT, _OTHER_FORMS_DOUBT = 64.0, 0.07, 0.5


@dataclass(frozen=True)
class Belief:
    """What was shown is a normal distribution of `Unknowns.effects`, which may be flat."""

    unknowns: Unknowns
    precision: Floats
    pull: Floats
    """The precision times the middle."""

    @classmethod
    def near(cls, unknowns: Unknowns, scores: Floats) -> "Belief":
        """A first guess, which says nothing of contention."""
        precisions = np.full(len(scores), _FIRST_PRECISION) * (scores != 0)
        precisions[Score.SPEED] = _FIRST_SPEED_DOUBT**-2
        return cls(unknowns, np.diag(precisions), precisions * scores)

    def loosened(self) -> "Belief":
        """For another form of the model to start from."""
        variances = np.full(len(self.pull), _OTHER_FORMS_DOUBT**2)
        variances[[Score.SPEED, *CONTENTION]] = _FIRST_SPEED_DOUBT**2
        return self._blurred(variances)

    def with_doubt(self, speed: float) -> "Belief":
        """With that standard deviation added to the speed that was shown."""
        return self._blurred(speed**2 * (np.arange(len(self.pull)) == Score.SPEED))

    def _blurred(self, variances: Floats) -> "Belief":
        blurring = np.linalg.inv(np.eye(len(variances)) + self.precision * variances)
        return replace(self, precision=blurring @ self.precision, pull=blurring @ self.pull)

    @cached_property
    def middle(self) -> Floats:
        """It is the median in contention, whose effects have a long tail."""
        weights, effects, given, _ = self._on_grid(1.0)
        order = effects.sum(axis=1).argsort()
        rank = np.cumsum(weights[order])
        central = order[(rank > 0.4) & (rank - weights[order] < 0.6)]
        mean = weights[central] @ _GRID[central] / weights[central].sum()
        at = central[[np.square(_GRID[central] - mean).sum(axis=1).argmin()]]
        return np.insert(given(at)[0], CONTENTION[0], _GRID[at[0]])

    def drawn(self, count: int, seed: int, wider: float = 1.0) -> Floats:
        """`wider` is how many times less sure what was shown is taken to be."""
        random = np.random.default_rng([1, seed])
        weights, effects, given, root = self._on_grid(wider**-2)
        order = effects.sum(axis=1).argsort()
        places = (random.permutation(count) + 0.5) / count
        at = order[np.searchsorted(np.cumsum(weights[order]), places)]
        others = given(at) + even_normals(random, count, len(root)) @ root.T
        return np.insert(others, [CONTENTION[0]] * 2, _GRID[at], axis=1)

    def _on_grid(self, weight: float) -> tuple[Floats, Floats, Callable[[Ints], Floats], Floats]:
        """Each contention's chance and effects, and the other scores' middles and spread at it."""
        own = np.array(CONTENTION)
        rest = np.delete(np.arange(len(self.pull)), own)
        precision, pull = weight * self.precision, weight * self.pull
        effects, across = self.unknowns.slowdowns(_GRID), precision[np.ix_(own, rest)]
        covariance = np.linalg.inv(precision[np.ix_(rest, rest)] + np.eye(len(rest)))
        square = precision[np.ix_(own, own)] - across @ covariance @ across.T
        line = pull[own] - across @ covariance @ pull[rest]
        logarithms = (effects * (line - effects @ square / 2) - _GRID**2 / 2).sum(axis=1)
        chances = np.exp(logarithms - logarithms.max())

        def given(at: Ints) -> Floats:
            return np.asarray((pull[rest] - effects[at] @ across) @ covariance)

        return chances / chances.sum(), effects, given, np.linalg.cholesky(covariance)
