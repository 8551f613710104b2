"""The random source port, on the counter-based generator."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from aepo.adapters.python import splitmix
from aepo.application.arrays import Ints
from aepo.domain.task import NORMALS_PER_ROLL

# A whole classic episode in one call to numpy.
_ROLLS_PER_PAGE = 104


def _as_words(seed: int) -> Any:
    return np.array([seed], dtype=np.uint64)


class SeededDice:
    def __init__(self, seed: int) -> None:
        self._key = splitmix.dice_key(_as_words(seed))
        self._page: tuple[int, list[list[float]]] = (-1, [])

    def roll(self, number: int) -> Sequence[float]:
        wanted, line = divmod(number, _ROLLS_PER_PAGE)
        page, rolls = self._page
        if page != wanted:
            rolls = self._draw_page(wanted)
            self._page = (wanted, rolls)
        return rolls[line]

    def __getstate__(self) -> dict[str, Any]:
        # A copy can draw the page again faster than it can be copied.
        return {"_key": self._key, "_page": (-1, [])}

    def _draw_page(self, page: int) -> list[list[float]]:
        count = _ROLLS_PER_PAGE * splitmix.WORDS_PER_ROLL
        counters = np.arange(page * count, (page + 1) * count, dtype=np.uint64)
        words = splitmix.word(self._key, counters)
        pieces = words.astype("<u8").view("<u2").reshape(_ROLLS_PER_PAGE, -1)
        draws = splitmix.uniform(pieces)
        draws[:, -NORMALS_PER_ROLL:] = splitmix.normal(pieces[:, -NORMALS_PER_ROLL:])
        rolls: list[list[float]] = draws.tolist()
        return rolls


class CounterRandomSource:
    def dice(self, seed: int) -> SeededDice:
        return SeededDice(seed)

    def seed_after(self, seed: int | None) -> int:
        start = secrets.randbits(63) if seed is None else seed
        return int(splitmix.following_seed(_as_words(start))[0])

    def fresh_id(self) -> str:
        return secrets.token_hex(8)

    def pick(self, seeds: Ints, step: int, option_counts: Sequence[int]) -> Ints:
        keys = splitmix.policy_key(seeds.astype(np.uint64))[:, None]
        width = len(option_counts)
        words = splitmix.word(keys, np.arange(step * width, (step + 1) * width, dtype=np.uint64))
        picks: Ints = (words % np.array(option_counts, dtype=np.uint64)).astype(np.int64)
        return picks

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng(seed)
