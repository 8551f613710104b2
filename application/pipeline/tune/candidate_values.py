"""The values that tuning may give each of a runbook's numbers: round ones, and the present one."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from aepo.application.pipeline.runbooks import ParameterKind, TunableParameter
from aepo.domain.pipeline.scaling.runbook import Runbook

Values = tuple[float, ...]

SIZES = (ParameterKind.LEAST, ParameterKind.MOST, ParameterKind.REPLICAS, ParameterKind.SIZE)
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


def _candidates(parameter: TunableParameter, sizes: Sequence[int]) -> list[float]:
    offered: Sequence[float]
    if parameter.kind in SIZES:
        offered = sizes
    elif parameter.kind == ParameterKind.STEP:
        offered = [math.copysign(size, parameter.value) for size in sizes if parameter.value]
    elif parameter.kind == ParameterKind.SECONDS:
        offered = _SECONDS
    elif parameter.kind == ParameterKind.ADMIT:  # A rule that ends the shedding goes on ending it.
        offered = [tenths / 10 for tenths in range(1, 11) if parameter.value < 1]
    else:
        reach = 10**_THRESHOLD_DECADES
        offered = (
            _round_numbers(parameter.value / reach, parameter.value * reach)
            if parameter.value
            else ()
        )
    fitting = {
        value
        for value in offered
        if value <= parameter.highest
        and math.isclose(value, round(value / parameter.grain) * parameter.grain)
    }
    return sorted(
        {value for value in fitting if not math.isclose(value, parameter.value)} | {parameter.value}
    )


class CandidateValues:
    def __init__(
        self, parameters: Sequence[TunableParameter], runbook: Runbook, partitions: int, most: int
    ) -> None:
        """`most` is the highest maximum that may be tried."""
        self._parameters, self._runbook = parameters, runbook
        self.present: Values = tuple(parameter.value for parameter in parameters)
        self._sizes = sizes_up_to(most, partitions)
        self._candidates = [_candidates(parameter, self._sizes) for parameter in parameters]
        self._movable = [
            at for at, candidates in enumerate(self._candidates) if len(candidates) > 1
        ]
        thresholds = sorted(
            (parameter.compared_with, parameter.value, at)
            for at, parameter in enumerate(parameters)
            if parameter.compared_with and parameter.kind == ParameterKind.THRESHOLD
        )
        self._ordered = [
            (low[2], high[2])
            for low, high in pairwise(thresholds)
            if low[0] == high[0] and low[1] < high[1]
        ]

    def changes(self, values: Values) -> tuple[int, int]:
        """How many numbers differ from the present ones, and by how many steps in all."""
        steps = [
            abs(self._place(at, new) - self._place(at, old))
            for at, (new, old) in enumerate(zip(values, self.present, strict=True))
            if new != old
        ]
        return len(steps), sum(steps)

    def fixed_sizes(self) -> Iterator[Values]:
        """A group that never changes size is the simplest way to meet a limit."""
        limits = [
            at for at, parameter in enumerate(self._parameters) if parameter.kind in SIZES[:3]
        ]
        for size in self._sizes:
            yield from self._moved(self.present, dict.fromkeys(limits, size))

    def around(self, values: Values, draw: Random) -> Iterator[Values]:
        """One setting near these values, unless it would make no sense."""
        moves = {}
        for at in draw.sample(self._movable, min(len(self._movable), draw.randint(1, 3))):
            candidates = self._candidates[at]
            step = draw.choice((-1, 1)) * draw.choice((1, 1, 1, 2, 2, 3, 5, 8))
            moves[at] = candidates[
                min(max(self._place(at, values[at]) + step, 0), len(candidates) - 1)
            ]
        return self._moved(values, moves)

    def toward_present(self, values: Values) -> Iterator[Values]:
        """Each changed number put back, or moved part of the way."""
        for at, old in enumerate(self.present):
            now, then = self._place(at, values[at]), self._place(at, old)
            for place in sorted(
                {then, (now + then) // 2, now + (then > now) - (then < now)} - {now}
            ):
                yield from self._moved(values, {at: self._candidates[at][place]})

    def _place(self, at: int, value: float) -> int:
        return min(bisect_left(self._candidates[at], value), len(self._candidates[at]) - 1)

    def _limits(self, values: Sequence[float]) -> tuple[float, float]:
        runbook = self._runbook
        floor = max(runbook.least, runbook.autoscaler.least_active if runbook.autoscaled else 0)
        by_kind = {
            parameter.kind: value for parameter, value in zip(self._parameters, values, strict=True)
        }
        if (fixed := by_kind.get(ParameterKind.REPLICAS)) is not None:
            return fixed, fixed
        return by_kind.get(ParameterKind.LEAST, floor), by_kind.get(
            ParameterKind.MOST, runbook.most
        )

    def _moved(self, values: Values, moves: dict[int, float]) -> Iterator[Values]:
        """Sizes follow the limits. Nothing, if limits or thresholds would change places."""
        moved = [moves.get(at, value) for at, value in enumerate(values)]
        (least, most), (was_least, was_most) = self._limits(moved), self._limits(self.present)
        for at, parameter in enumerate(self._parameters):
            if parameter.kind == ParameterKind.SIZE and was_least <= parameter.value <= was_most:
                moved[at] = min(max(moved[at], least), most)
        if least <= most and all(moved[low] < moved[high] for low, high in self._ordered):
            yield tuple(moved)
