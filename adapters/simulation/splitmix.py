"""A counter-based generator (SplitMix64): any roll of any seed, with no state to carry.

The functions take numpy arrays here and scalars under numba, so both draw the same luck.
They overflow on purpose, which numpy warns of unless it is told not to.
Changing anything in this file changes every episode, and so breaks stored audit trails.
"""

from statistics import NormalDist
from typing import Any

import numpy as np

from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED

WORDS_PER_ROLL = 4
PIECE_BITS = 16
NORMAL_BITS = 12

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_ONE, _FIRST_SHIFT, _SECOND_SHIFT, _THIRD_SHIFT = map(np.uint64, (1, 30, 27, 31))
_TRAINING_RANGE = np.uint64(FIRST_TRAINING_SEED)

# Looking up a quantile is far cheaper than a logarithm, a root and a cosine.
NORMAL_QUANTILES = np.array(
    [NormalDist().inv_cdf((rank + 0.5) / 2**NORMAL_BITS) for rank in range(2**NORMAL_BITS)]
)


def word(key: Any, counter: Any) -> Any:
    """The 64 random bits at `counter` in the stream of `key`. Both are uint64."""
    bits = key + (counter + _ONE) * _GOLDEN
    bits = (bits ^ (bits >> _FIRST_SHIFT)) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> _SECOND_SHIFT)) * _SECOND_MULTIPLIER
    return bits ^ (bits >> _THIRD_SHIFT)


def dice_key(seed: Any) -> Any:
    return word(seed, np.uint64(0))


def policy_key(seed: Any) -> Any:
    return word(seed, np.uint64(1))


def following_seed(seed: Any) -> Any:
    return word(seed, np.uint64(2)) % _TRAINING_RANGE + _TRAINING_RANGE


def share_of_range(seed: Any, salt: Any) -> Any:
    """In [0, 1), and independent of the episode's dice."""
    return (word(word(seed, np.uint64(3)), salt) >> np.uint64(11)) * 2.0**-53


def uniform(piece: Any) -> Any:
    """Sixteen bits as the midpoint of their cell, so never exactly 0 or 1."""
    return (piece + 0.5) * (1.0 / 2**PIECE_BITS)


def normal(piece: Any) -> Any:
    return NORMAL_QUANTILES[piece >> (PIECE_BITS - NORMAL_BITS)]
