"""The solver port, on SciPy."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares

from aepo.application.arrays import Floats

_NUDGE = 1e-3


def solve_least_squares(residuals: Callable[[Floats], Floats], start: Floats, steps: int) -> Floats:
    # SciPy's first step is as long as the start is far from zero, so that is made to be 1.
    origin = start - 1.0 / np.sqrt(len(start))

    def shifted(at: Floats) -> Floats:
        return residuals(origin + at)

    def slopes(at: Floats) -> Floats:
        # SciPy's own nudge is so small that it sees only the kinks where a queue empties.
        here, nudges = shifted(at), _NUDGE * np.eye(len(at))
        return np.column_stack([shifted(at + nudge) - here for nudge in nudges]) / _NUDGE

    found = least_squares(shifted, start - origin, slopes, max_nfev=steps, ftol=1e-3)
    return np.asarray(origin + found.x)
