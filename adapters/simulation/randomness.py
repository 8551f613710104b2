"""The random source port, on the counter-based generator."""

import secrets
from array import array
from collections.abc import Callable, Sequence
from itertools import chain
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aepo.adapters.simulation import splitmix
from aepo.application.arrays import Ints
from aepo.domain.environments.core.task import NORMALS_PER_ROLL, UNIFORMS_PER_ROLL

# A whole episode of the rail or of triage in one call to numpy.
_ROLLS_PER_PAGE = 208
_ROLL = Struct(f"{UNIFORMS_PER_ROLL + NORMALS_PER_ROLL}d")


def _scrambled(function: Callable[[Any], Any], seed: Any) -> Any:
    with np.errstate(over="ignore"):
        return function(np.uint64(seed))


class ArrayColumn:
    def __init__(self, numbers: Ints) -> None:
        self._array = numbers
        self.numbers: list[int] = numbers.tolist()

    def places_of(self, number: int) -> list[int]:
        places: list[int] = (self._array == number).nonzero()[0].tolist()
        return places


class SeededTape:
    def __init__(self, pieces: NDArray[np.uint16]) -> None:
        self._pieces = pieces.astype(">u2").tobytes()
        # A uniform has seventeen bits, so single precision holds it exactly.
        self.uniforms = array("f", splitmix.uniform(pieces.astype(np.float32)).tobytes())

    def belows(self, start: int, stride: int, limits: int | range, count: int) -> list[int]:
        each = (
            limits if isinstance(limits, int) else np.arange(limits.start, limits.stop, limits.step)
        )
        picks: list[int] = self._belows(start, stride, each, count).tolist()
        return picks

    def pairs(
        self, start: int, stride: int, limit: int, count: int, after: Sequence[tuple[int, int]]
    ) -> tuple[ArrayColumn, ArrayColumn]:
        firsts = self._belows(start, stride, limit, count)
        seconds = (firsts + 1 + self._belows(start + 2, stride, limit - 1, count)) % limit
        given = np.fromiter(chain.from_iterable(after), np.int64)
        return (
            ArrayColumn(np.concatenate((given[0::2], firsts))),
            ArrayColumn(np.concatenate((given[1::2], seconds))),
        )

    def _belows(self, start: int, stride: int, limits: int | Ints, count: int) -> Ints:
        # Two neighbouring pieces, read as one number with the first as its high half.
        joined = np.ndarray(count, ">u4", self._pieces, 2 * start, 2 * stride)
        return joined.astype(np.int64) * limits >> 32


class SeededDice:
    def __init__(self, seed: int) -> None:
        self._key = _scrambled(splitmix.dice_key, seed)
        self._page: tuple[int, bytes] = (-1, b"")

    def roll(self, number: int) -> Sequence[float]:
        page, rolls = self._page
        if page != number // _ROLLS_PER_PAGE:
            page = number // _ROLLS_PER_PAGE
            rolls = self._draw_page(page)
            self._page = (page, rolls)
        return _ROLL.unpack_from(rolls, number % _ROLLS_PER_PAGE * _ROLL.size)

    def tape(self, length: int) -> SeededTape:
        pieces = self._pieces(0, -(-length // UNIFORMS_PER_ROLL))[:, :UNIFORMS_PER_ROLL]
        return SeededTape(pieces.ravel())

    def _pieces(self, first_roll: int, rolls: int) -> NDArray[np.uint16]:
        first, count = first_roll * splitmix.WORDS_PER_ROLL, rolls * splitmix.WORDS_PER_ROLL
        words = splitmix.word(self._key, np.arange(first, first + count, dtype=np.uint64))
        pieces: NDArray[np.uint16] = words.astype("<u8", copy=False).view("<u2").reshape(rolls, -1)
        return pieces

    def _draw_page(self, page: int) -> bytes:
        pieces = self._pieces(page * _ROLLS_PER_PAGE, _ROLLS_PER_PAGE)
        draws = splitmix.uniform(pieces.astype(np.float64))
        draws[:, -NORMALS_PER_ROLL:] = splitmix.normal(pieces[:, -NORMALS_PER_ROLL:])
        return bytes(draws.tobytes())


class CounterRandomSource:
    def dice(self, seed: int) -> SeededDice:
        return SeededDice(seed)

    def seed_after(self, seed: int | None) -> int:
        start = secrets.randbits(63) if seed is None else seed
        return int(_scrambled(splitmix.following_seed, start))

    def seeds_after(self, seeds: Ints) -> Ints:
        following: Ints = _scrambled(splitmix.following_seed, seeds).astype(np.int64)
        return following

    def fresh_id(self) -> str:
        return secrets.token_hex(8)

    def pick(self, seeds: Ints, step: int, option_counts: Sequence[int]) -> Ints:
        keys = _scrambled(splitmix.policy_key, seeds)[:, None]
        width = len(option_counts)
        words = splitmix.word(keys, np.arange(step * width, (step + 1) * width, dtype=np.uint64))
        picks: Ints = (words % np.array(option_counts, dtype=np.uint64)).astype(np.int64)
        return picks

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng(seed)
