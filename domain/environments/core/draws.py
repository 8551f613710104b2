"""Dice as a stream, for rules that need more or fewer draws than one roll holds."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count
from operator import itemgetter
from typing import TypeVar

from aepo.domain.environments.core.task import UNIFORMS_PER_ROLL, Dice, Tape

Item = TypeVar("Item")

Span = tuple[float, float]

CELLS = 2**16
_UNIFORMS = itemgetter(slice(UNIFORMS_PER_ROLL))


def below_from(coarse: float, fine: float, limit: int) -> int:
    # One draw has sixteen bits, too few to choose evenly among thousands.
    return (int(coarse * CELLS) * CELLS + int(fine * CELLS)) * limit >> 32


def normal_from(radius: float, angle: float) -> float:
    return math.sqrt(-2.0 * math.log(radius)) * math.cos(math.tau * angle)


def shuffle_by(deck: list[Item], picks: Iterable[int]) -> list[Item]:
    """In place. From the last place down, each pick is a place up to that one."""
    for last, other in zip(range(len(deck) - 1, 0, -1), picks, strict=True):
        deck[last], deck[other] = deck[other], deck[last]
    return deck


class Draws:
    """Made and dropped inside one reset or step, which therefore stays pure."""

    def __init__(self, dice: Dice, first_roll: int = 0) -> None:
        rolls = map(dice.roll, count(first_roll))
        self.uniform: Callable[[], float] = chain.from_iterable(map(_UNIFORMS, rolls)).__next__

    def chance(self, probability: float) -> bool:
        return self.uniform() < probability

    def between(self, span: Span) -> float:
        return span[0] + (span[1] - span[0]) * self.uniform()

    def normal(self) -> float:
        return normal_from(self.uniform(), self.uniform())

    def below(self, limit: int) -> int:
        return below_from(self.uniform(), self.uniform(), limit)

    def whole(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + below_from(self.uniform(), self.uniform(), high - low + 1)

    def choice(self, items: Sequence[Item]) -> Item:
        return items[int(self.uniform() * len(items))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        deck = list(items)
        return shuffle_by(deck, map(self.below, range(len(deck), 1, -1)))


class TapeDraws(Draws):
    """The same stream, read from a tape, so that a rule can pass over draws and read them later."""

    def __init__(self, tape: Tape) -> None:
        self._places = count()
        self.uniform = map(tape.uniforms.__getitem__, self._places).__next__

    def stop(self) -> int:
        """The place of the first draw that was not used. No more may be drawn."""
        return next(self._places)


def unit(value: float) -> float:
    """Clipped to [0, 1]."""
    return 0.0 if value < 0.0 else 1.0 if value > 1.0 else value
