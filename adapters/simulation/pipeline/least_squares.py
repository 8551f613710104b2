"""The solver port: Gauss-Newton within a trust region. SciPy's is a fifth of the install."""

from collections.abc import Callable

import numpy as np

from aepo.application.arrays import Floats

_NUDGE = 1e-3  # A smaller one would see only the kinks where a queue empties.
_LEAST_GAIN = 1e-3
_NEGLIGIBLE = 1e-8


def solve_least_squares(residuals: Callable[[Floats], Floats], start: Floats, steps: int) -> Floats:
    """It tries at most `steps` points, of which the start is one."""
    at, errors, radius, slopes = start, residuals(start), 1.0, None
    for _ in range(steps - 1):
        if slopes is None:
            nudged = [residuals(at + nudge) for nudge in _NUDGE * np.eye(len(at))]
            slopes = (np.column_stack(nudged) - errors[:, None]) / _NUDGE
        if np.abs(slopes.T @ errors).max() < _NEGLIGIBLE or radius < _NEGLIGIBLE:
            break
        step = _best_step(slopes, errors, radius)
        tried, cost, length = residuals(at + step), errors @ errors, float(np.linalg.norm(step))
        gain, promised = cost - tried @ tried, cost - np.sum((errors + slopes @ step) ** 2)
        if not gain > promised / 4:
            radius = length / 4
        elif gain > promised * 3 / 4 and length > 0.95 * radius:
            radius *= 2
        if gain > 0:
            at, errors, slopes = at + step, tried, None
        if promised / 4 < gain < _LEAST_GAIN * cost:
            break
    return at


def _best_step(slopes: Floats, errors: Floats, radius: float) -> Floats:
    """The least damped step that stays within the radius."""
    left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
    pull = sizes * (left.T @ errors)
    enough = float(np.linalg.norm(pull)) / radius
    too_little = enough * 1e-14
    for _ in range(30):
        damping = (too_little * enough) ** 0.5
        if np.linalg.norm(pull / (sizes**2 + damping)) > radius:
            too_little = damping
        else:
            enough = damping
    return np.asarray(-right.T @ (pull / (sizes**2 + enough)))
