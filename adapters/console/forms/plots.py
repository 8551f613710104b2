"""Series as the console's charts take them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aepo.application.arrays import Floats

MOST_POINTS = 50_000
_ROWS_IN_A_GAP = 5


def listed(values: Floats) -> list[float]:
    """With five digits of the largest, which is more than a chart shows, and any whole number."""
    top = float(np.fmax.reduce(np.abs(values, dtype=float), initial=1e-9))
    digits = max(0, 4 - int(np.floor(np.log10(top))))
    return list(np.round(values, digits).tolist())


def plotted(times: Floats, series: Mapping[str, Floats]) -> dict[str, Any]:
    """`x`, and `series` by name. A long gap breaks the lines, and thinning keeps the peaks."""
    starts = np.arange(0, len(times), -(-len(times) // MOST_POINTS))
    times, spacing = times[starts], np.diff(times[starts])
    usual = float(np.median(spacing)) if len(spacing) else 0.0
    gaps = np.flatnonzero(spacing > _ROWS_IN_A_GAP * (usual or np.inf)) + 1
    return {
        "x": np.insert(times, gaps, times[gaps - 1] + usual).round(3).tolist(),
        "series": {
            name: listed(np.insert(np.fmax.reduceat(values, starts), gaps, np.nan))
            for name, values in series.items()
            if np.isfinite(values).any()
        },
    }
