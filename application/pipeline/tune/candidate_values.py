"""The values that tuning may give each of a runbook's numbers: round ones, and the present one."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from aepo.application.pipeline.runbooks import ParameterKind, TunableParameter
from aepo.domain.pipeline.scaling.runbook import Runbook

Values = tuple[float, ...]

SIZES = (ParameterKind.LEAST, ParameterKind.MOST, ParameterKind.SIZE)
_ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_SECONDS = (0, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800, 3600)
_EVERY_SIZE_UP_TO = 24
_THRESHOLD_DECADES = 3


def _round_numbers(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    numbers = (float(f"{digits}e{power}") for power in powers for digits in _ROUND)
    return [number for number in numbers if low <= number <= high]


def sizes_up_to(most: int, partitions: int) -> list[int]:
    """Of the large sizes, only the smallest with each number of partitions a consumer."""
    useful = min(most, partitions)
    sizes = {*range(1, _EVERY_SIZE_UP_TO + 1), useful}
    sizes |= {math.ceil(partitions / each) for each in range(1, partitions + 1)}
    return sorted(size for size in sizes if size <= useful)


def _rungs(dial: TunableParameter, sizes: Sequence[int]) -> list[float]:
    offered: Sequence[float]
    if dial.kind in SIZES:
        offered = sizes
    elif dial.kind == ParameterKind.STEP:
        offered = [math.copysign(size, dial.value) for size in sizes if dial.value]
    elif dial.kind == ParameterKind.SECONDS:
        offered = _SECONDS
    elif dial.kind == ParameterKind.ADMIT:  # A rule that ends the shedding goes on ending it.
        offered = [tenths / 10 for tenths in range(1, 11) if dial.value < 1]
    else:
        reach = 10**_THRESHOLD_DECADES
        offered = _round_numbers(dial.value / reach, dial.value * reach) if dial.value else ()
    fitting = {
        value
        for value in offered
        if value <= dial.highest and math.isclose(value, round(value / dial.grain) * dial.grain)
    }
    return sorted(
        {value for value in fitting if not math.isclose(value, dial.value)} | {dial.value}
    )


class CandidateValues:
    def __init__(
        self, dials: Sequence[TunableParameter], runbook: Runbook, partitions: int, most: int
    ) -> None:
        """`most` is the highest maximum that may be tried."""
        self._dials, self._runbook = dials, runbook
        self.present: Values = tuple(dial.value for dial in dials)
        self._sizes = sizes_up_to(most, partitions)
        self._rungs = [_rungs(dial, self._sizes) for dial in dials]
        self._movable = [at for at, rungs in enumerate(self._rungs) if len(rungs) > 1]
        thresholds = sorted(
            (dial.compared_with, dial.value, at)
            for at, dial in enumerate(dials)
            if dial.compared_with and dial.kind == ParameterKind.THRESHOLD
        )
        self._ordered = [
            (low[2], high[2])
            for low, high in pairwise(thresholds)
            if low[0] == high[0] and low[1] < high[1]
        ]

    def changes(self, values: Values) -> tuple[int, int]:
        """How many numbers differ from the present ones, and by how many rungs in all."""
        steps = [
            abs(self._place(at, new) - self._place(at, old))
            for at, (new, old) in enumerate(zip(values, self.present, strict=True))
            if new != old
        ]
        return len(steps), sum(steps)

    def fixed_sizes(self) -> Iterator[Values]:
        """A group that never changes size is the simplest way to meet a limit."""
        limits = [at for at, dial in enumerate(self._dials) if dial.kind in SIZES[:2]]
        for size in self._sizes:
            yield from self._moved(self.present, dict.fromkeys(limits, size))

    def around(self, values: Values, draw: Random) -> Iterator[Values]:
        """One setting near these values, unless it would make no sense."""
        moves = {}
        for at in draw.sample(self._movable, min(len(self._movable), draw.randint(1, 3))):
            rungs = self._rungs[at]
            step = draw.choice((-1, 1)) * draw.choice((1, 1, 1, 2, 2, 3, 5, 8))
            moves[at] = rungs[min(max(self._place(at, values[at]) + step, 0), len(rungs) - 1)]
        return self._moved(values, moves)

    def toward_present(self, values: Values) -> Iterator[Values]:
        """Each changed number put back, or moved part of the way."""
        for at, old in enumerate(self.present):
            now, then = self._place(at, values[at]), self._place(at, old)
            for place in sorted(
                {then, (now + then) // 2, now + (then > now) - (then < now)} - {now}
            ):
                yield from self._moved(values, {at: self._rungs[at][place]})

    def _place(self, at: int, value: float) -> int:
        return min(bisect_left(self._rungs[at], value), len(self._rungs[at]) - 1)

    def _limits(self, values: Sequence[float]) -> tuple[float, float]:
        runbook = self._runbook
        floor = max(runbook.least, runbook.autoscaler.least_active if runbook.autoscaled else 0)
        by_kind = {dial.kind: value for dial, value in zip(self._dials, values, strict=True)}
        return by_kind.get(ParameterKind.LEAST, floor), by_kind.get(
            ParameterKind.MOST, runbook.most
        )

    def _moved(self, values: Values, moves: dict[int, float]) -> Iterator[Values]:
        """Sizes follow the limits. Nothing, if limits or thresholds would change places."""
        moved = [moves.get(at, value) for at, value in enumerate(values)]
        (least, most), (was_least, was_most) = self._limits(moved), self._limits(self.present)
        for at, dial in enumerate(self._dials):
            if dial.kind == ParameterKind.SIZE and was_least <= dial.value <= was_most:
                moved[at] = min(max(moved[at], least), most)
        if least <= most and all(moved[low] < moved[high] for low, high in self._ordered):
            yield tuple(moved)
