"""Which seeds are whose, so that training never meets an episode it is graded on."""

from numbers import Integral

import numpy as np

from aepo.application.arrays import Ints
from aepo.domain.errors import InvalidInputError

# Evaluation stays below this. Training, and any episode nobody seeded, stays in the equally
# large range above it, which JavaScript's numbers still hold exactly.
FIRST_TRAINING_SEED = 2**52
SEED_LIMIT = 2**63


def checked_seed(seed: object, limit: int = SEED_LIMIT) -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) < limit:
        raise InvalidInputError(f"seed must be a whole number from 0 to {limit - 1}, not {seed!r}")
    return int(seed)


def training_seeds(generator: np.random.Generator, count: int) -> Ints:
    return generator.integers(FIRST_TRAINING_SEED, 2 * FIRST_TRAINING_SEED, count)
