"""Turns the seed that a trainer gives into the seed of an episode."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aepo.application.arrays import Ints
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED, SEED_LIMIT, checked_seed
from aepo.domain.errors import InvalidInputError

UNSEEDED = -1

# Minari draws seeds of 64 bits, one more than an episode's seed has.
_GIVEN_SEED_LIMIT = 2**64


def _in_range(seeds: Any, training: bool) -> Any:
    return seeds % FIRST_TRAINING_SEED + FIRST_TRAINING_SEED if training else seeds % SEED_LIMIT


def episode_seed(seed: object, *, training: bool) -> int:
    """With `training`, it is one that no evaluation plays."""
    return int(_in_range(checked_seed(seed, _GIVEN_SEED_LIMIT), training))


def episode_seeds(seed: object, copies: int, *, training: bool) -> Ints:
    """One for each copy, as Gymnasium's vector environments read `seed`. None is UNSEEDED."""
    if seed is None:
        return np.full(copies, UNSEEDED)
    if not isinstance(seed, Sequence | np.ndarray):
        first = np.uint64(checked_seed(seed, _GIVEN_SEED_LIMIT - copies))
        in_turn = first + np.arange(copies, dtype=np.uint64)
        return np.array(_in_range(in_turn, training), dtype=np.int64)
    if len(seed) != copies:
        raise InvalidInputError(f"give one seed, or {copies}, not {len(seed)}")
    seeds = [UNSEEDED if each is None else episode_seed(each, training=training) for each in seed]
    return np.array(seeds, dtype=np.int64)
