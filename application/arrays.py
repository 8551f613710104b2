"""Names for the arrays that cross ports. The first axis is the episode."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Features = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
