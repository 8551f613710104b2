"""Names for the arrays that cross ports. The first axis is the episode."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Features = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def by_decision(mask: Bools, option_counts: Sequence[int]) -> list[Bools]:
    """Cuts an action mask, or a batch of them, into one for each decision."""
    ends = accumulate(option_counts)
    return [mask[..., end - count : end] for end, count in zip(ends, option_counts, strict=True)]
