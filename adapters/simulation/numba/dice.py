"""The dice in compiled code. They draw what `SeededDice` draws, to the last bit."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from aepo.adapters.simulation import splitmix
from aepo.adapters.simulation.numba.compiling import inlined
from aepo.adapters.simulation.numba.records import compiled_type, intrinsic
from aepo.domain.environments.core.task import UNIFORMS_PER_ROLL

_INT64 = ir.IntType(64)
_PIECES_PER_WORD = 64 // splitmix.PIECE_BITS
_PIECE_MASK = 2**splitmix.PIECE_BITS - 1
_PIECE_AT = 52 - splitmix.PIECE_BITS
_FIRST_MIDPOINT = int(np.float64(1.0 + splitmix.uniform(0)).view(np.int64))


class Words(NamedTuple):
    """One roll's bits."""

    first: int
    second: int
    third: int
    fourth: int


class Normals(NamedTuple):
    first: float
    second: float


@inlined
def key_for(seed: int) -> Any:
    return np.int64(splitmix.dice_key(np.uint64(seed)))


@inlined
def _word(key: int, counter: int) -> Any:
    return np.int64(splitmix.word(np.uint64(key), np.uint64(counter)))


@inlined
def words_of(key: int, roll: int) -> Words:
    at = roll * splitmix.WORDS_PER_ROLL
    return Words(_word(key, at), _word(key, at + 1), _word(key, at + 2), _word(key, at + 3))


@inlined
def normals_of(words: Words) -> Normals:
    """They take the roll's last two pieces."""
    last_two = words.fourth >> 2 * splitmix.PIECE_BITS
    return Normals(
        splitmix.normal(last_two & _PIECE_MASK),
        splitmix.normal((last_two >> splitmix.PIECE_BITS) & _PIECE_MASK),
    )


def _uniform(builder: Any, words: Any, draw: int) -> Any:
    """Puts the piece at the top of 1.0's fraction, which is exact and quicker than converting."""
    word, part = divmod(draw, _PIECES_PER_WORD)
    bits, left = builder.extract_value(words, word), _PIECE_AT - part * splitmix.PIECE_BITS
    bits = builder.shl(bits, _INT64(left)) if left > 0 else builder.lshr(bits, _INT64(-left))
    bits = builder.and_(bits, _INT64(_PIECE_MASK << _PIECE_AT))
    above_one = builder.bitcast(builder.or_(bits, _INT64(_FIRST_MIDPOINT)), ir.DoubleType())
    return builder.fsub(above_one, ir.DoubleType()(1.0))


def luck_maker(luck: Any) -> Any:
    """A compiled function from a roll's words and normals to a record of its first draws."""
    kind = compiled_type(luck)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        words, normals = arguments
        draws = [_uniform(builder, words, draw) for draw in range(UNIFORMS_PER_ROLL)]
        draws += [builder.extract_value(normals, at) for at in range(len(Normals._fields))]
        return context.make_tuple(builder, kind, draws[: len(luck._fields)])

    @intrinsic
    def make(_typing: Any, _words: Any, _normals: Any) -> Any:
        return kind(compiled_type(Words), compiled_type(Normals)), generate

    return make


@inlined
def draw_into(numbers: Any, ranges: Any, seed: int) -> None:
    """Puts an episode's own numbers in a packed scenario. A range is (cell, salt, low, high)."""
    for each in range(len(ranges)):
        share = splitmix.share_of_range(np.uint64(seed), np.uint64(ranges[each, 1]))
        low, high = ranges[each, 2], ranges[each, 3]
        numbers[np.uint64(ranges[each, 0])] = low + (high - low) * share
