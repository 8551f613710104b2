"""A mean and its 95% interval."""

import math
from typing import NamedTuple

from aepo.application.arrays import Floats

_Z = 1.959964
_T_BY_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def student_t(degrees: int) -> float:
    """The 97.5th percentile. From six degrees on, the series is right to three figures."""
    series = (
        _Z
        + (_Z**3 + _Z) / (4 * degrees)
        + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * degrees**2)
        + (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / (384 * degrees**3)
    )
    return _T_BY_DEGREES.get(degrees, series)


def estimate(samples: Floats, lowest: float = 0.0, highest: float = 1.0) -> Estimate:
    """One sample says nothing of the spread, so its interval is all that is possible."""
    mean, count = float(samples.mean()), len(samples)
    if count == 1:
        return Estimate(mean, lowest, highest)
    reach = student_t(count - 1) * float(samples.std(ddof=1)) / math.sqrt(count)
    return Estimate(mean, max(lowest, mean - reach), min(highest, mean + reach))
