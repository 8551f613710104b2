"""Sums up one method's training runs by their interquartile mean (IQM)."""

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.research.evaluation.statistics import Estimate

RESAMPLES = 10_000


def _middle_half(scores: Floats) -> Floats:
    """The mean along the last axis, without the lowest and highest quarters, rounded down."""
    cut = scores.shape[-1] // 4
    means: Floats = np.sort(scores)[..., cut : scores.shape[-1] - cut].mean(axis=-1)
    return means


def interquartile_mean(scores: Floats, generator: np.random.Generator) -> Estimate:
    """`scores` has a row for each run and a column for each task.

    The interval is a percentile bootstrap. Whole runs are resampled, since one run's scores on
    several tasks may rise and fall together.
    """
    picks = generator.integers(len(scores), size=(RESAMPLES, len(scores)))
    resampled = _middle_half(scores[picks].reshape(RESAMPLES, -1))
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Estimate(float(_middle_half(scores.ravel())), low, high)
