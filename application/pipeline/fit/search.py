"""Narrows a belief about the scores, by learning from runs whose scores are known.

A batch that ends a moment later moves a commit by a whole step, so the single run that matches best
is only the luckiest. Instead, many are played from scores around the belief, and a regression
learns to tell a run's scores from its errors. The recording is the run with no errors. How well the
regression tells the scores of runs that it didn't see is how sure the new belief is.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.pipeline.fit.belief import Belief
from aepo.application.pipeline.fit.unknowns import Score, Unknowns
from aepo.application.pipeline.mismatch import Mismatch, miss_of

_FEWEST_RUNS, _MOST_RUNS, _PARTITION_SECONDS = 28, 64, 4e6
_FIRST_SPEEDS = (-0.8, -0.4, -0.25, -0.12, 0.0, 0.15, 0.35, 0.6, 1.0)
_FIRST_UNEVENNESS = (-0.5, 0.4, 0.8, 1.1, 1.35, 1.6)
_LEAST_DOUBT = 0.025
"""Of the speed's score. No recording takes it away."""
_WIDER, _LONGEST_STEP = 2.0, 2.5
# What the model gets wrong in each error: a share of that error's spread, and at least so much.
_NOISE, _LEAST_NOISE = 0.8, 0.02
_UNLEARNED, _FAR = 0.85, 2.0


@dataclass(frozen=True)
class Search:
    unknowns: Unknowns
    mismatch: Mismatch

    def errors(self, scores: Floats, seed: int = 0) -> Floats:
        """For each row of scores."""
        unknowns = self.unknowns
        return self.mismatch.errors(unknowns.sites(scores), unknowns.delays(scores), seed)

    def first(self) -> Belief:
        """From the best of a few speeds, and of a few degrees of unevenness if that is sought."""
        sought = _FIRST_UNEVENNESS if Score.UNEVENNESS in self._free else (0.0,)
        starts = np.zeros((len(_FIRST_SPEEDS) * len(sought), self.unknowns.count))
        starts[:, [Score.SPEED, Score.UNEVENNESS]] = list(product(_FIRST_SPEEDS, sought))
        best = starts[np.abs(self.errors(starts)).mean(axis=(1, 2)).argmin()]
        return self.narrowed(Belief.near(self.unknowns, best), 3)

    def miss(self, belief: Belief) -> float:
        return miss_of(self.errors(self._tried(belief, self._runs // 2, 0, 1.0)))

    def narrowed(self, belief: Belief, rounds: int, first_round: int = 1, more: int = 1) -> Belief:
        """Each round starts from no recording again, and uses the last only to choose its runs."""
        free, runs = self._free, more * self._runs
        for number in range(first_round, first_round + rounds):
            scores = self._tried(belief, runs, number, _WIDER)
            errors = self.errors(scores, number).reshape(runs, -1)
            precision, pull = np.zeros_like(belief.precision), np.zeros_like(belief.pull)
            shown = _shown(self.unknowns.effects(scores)[:, free], errors)
            precision[np.ix_(free, free)], pull[free] = shown
            belief = Belief(self.unknowns, precision, pull).with_doubt(_LEAST_DOUBT)
        return belief

    def draws(self, belief: Belief, count: int) -> Floats:
        """The belief's middle, and others from it that replay the recording about as well."""
        scores = belief.drawn(2 * count, 0)
        scores = scores[_near(self.errors(self._seen(scores)))]
        by_speed = scores[scores[:, Score.SPEED].argsort()]
        places = (np.arange(count - 1) + 0.5) * len(scores) / (count - 1)
        chosen = np.random.default_rng(1).permutation(by_speed[places.astype(np.int64)])
        return np.vstack([belief.middle, chosen])

    def _tried(self, belief: Belief, count: int, seed: int, wider: float) -> Floats:
        """What the recording can't show stays in the middle, lest it explain noise."""
        return self._seen(belief.drawn(count, seed, wider))

    def _seen(self, scores: Floats) -> Floats:
        return np.where(np.isin(np.arange(scores.shape[1]), self._free), scores, 0.0)

    @cached_property
    def _free(self) -> Ints:
        return np.setdiff1d(np.arange(len(Score)), self.unknowns.unseen)

    @cached_property
    def _runs(self) -> int:
        seconds = sum(part.rows[-1] for part in self.mismatch.parts)
        afforded = int(_PARTITION_SECONDS / seconds / max(self.unknowns.partitions, 12))
        return max(min(afforded, _MOST_RUNS), _FEWEST_RUNS)


def _near(errors: Floats) -> Bools:
    """The runs that aren't far worse than most. No line fits those, and they are ruled out."""
    sizes = np.abs(errors).reshape(len(errors), -1).mean(axis=1)
    return np.asarray(sizes <= max(_FAR * np.quantile(sizes, 0.25), np.quantile(sizes, 0.6)))


def _shown(scores: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """What the recording alone says of the scores: a precision, and that times their middle."""
    centre = scores.mean(axis=0)
    whitening = np.linalg.inv(np.linalg.cholesky(np.cov(scores.T) + 1e-9 * np.eye(len(centre))))
    near = _near(errors)
    known, errors = (scores[near] - centre) @ whitening.T, errors[near]
    runs, usual, middle = len(known), errors.mean(axis=0), known.mean(axis=0)
    # An error that no run comes near is something that the model lacks, and counts for less.
    scale = np.sqrt(errors.var(axis=0) + (usual / 2) ** 2 + _LEAST_NOISE**2)
    signs = (errors - usual) / scale
    inverse = np.linalg.inv(signs @ signs.T + runs * _NOISE**2 * np.eye(runs))
    weights = signs.T @ (shares := inverse @ (known - middle))
    told = middle - (usual / scale) @ weights
    told *= _LONGEST_STEP / max(_LONGEST_STEP, np.abs(told).max())
    unseen_misses = shares / (np.diag(inverse) - 1 / (runs * _NOISE) ** 2)[:, None]
    doubt = unseen_misses.T @ unseen_misses / runs + _NOISE**2 * weights.T @ weights
    # The runs were themselves chosen near the last belief, and that is taken out again.
    variances, directions = np.linalg.eigh(doubt)
    learned = directions[:, variances < _UNLEARNED].T
    variances, back = variances[variances < _UNLEARNED], learned @ whitening
    precision = back.T * (1 / variances - 1) @ back
    return precision, back.T @ (learned @ told / variances) + precision @ centre
