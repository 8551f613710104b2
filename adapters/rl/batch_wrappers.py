"""Autoreset batches made of others: one with a time limit, and one whose copies' tasks differ."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.application.research.episodes.simulator import AutoresetBatch, AutoresetStep


class TimeLimitedBatch:
    """Truncates each episode after `limit` steps, as Gymnasium's TimeLimit does."""

    def __init__(self, batch: AutoresetBatch, limit: int) -> None:
        self._batch, self._limit = batch, limit
        self.seeds, self.ended = batch.seeds, batch.ended
        self._steps = np.zeros(len(batch.seeds), np.int64)

    def open(self, chosen: Bools, seeds: Ints | None = None) -> Features:
        self._steps[chosen] = 0
        return self._batch.open(chosen, seeds)

    def step(self, actions: object) -> AutoresetStep:
        playing = ~self.ended
        step = self._batch.step(actions)
        self._steps = (self._steps + 1) * playing
        out_of_time = self._steps >= self._limit
        self.ended |= out_of_time
        return step._replace(truncated=step.truncated | out_of_time)

    def info(self) -> Mapping[str, Floats]:
        return self._batch.info()


class MixedBatch:
    """Each part is a batch, with the numbers of the copies that it plays in rising order."""

    def __init__(
        self,
        parts: Sequence[tuple[AutoresetBatch, Ints]],
        checked_actions: Callable[[object, int], Ints],
    ) -> None:
        self._parts, self._checked_actions = parts, checked_actions
        self._order = np.concatenate([copies for _, copies in parts])
        self._places = np.argsort(self._order)
        self.seeds: Ints = np.zeros(len(self._order), np.int64)
        self.ended: Bools = np.zeros(len(self._order), np.bool_)

    def open(self, chosen: Bools, seeds: Ints | None = None) -> Features:
        if seeds is not None:
            self.seeds[chosen] = seeds
        rows = []
        for batch, copies in self._parts:
            batch.seeds[:] = self.seeds[copies]
            own = chosen[copies]
            rows.append(batch.open(own, None if seeds is None else batch.seeds[own]))
        self._gather()
        return np.concatenate(rows)[np.argsort(self._order[chosen[self._order]])]

    def step(self, actions: object) -> AutoresetStep:
        # All are checked first, so that a bad action steps no part.
        numbers = self._checked_actions(actions, len(self.seeds))
        steps = [batch.step(numbers[copies]) for batch, copies in self._parts]
        self._gather()
        columns = zip(*steps, strict=True)
        return AutoresetStep._make(np.concatenate(column)[self._places] for column in columns)

    def info(self) -> Mapping[str, Floats]:
        merged: dict[str, Floats] = {}
        for batch, copies in self._parts:
            for name, numbers in batch.info().items():
                if name not in merged:
                    merged[name] = np.zeros(len(self.seeds))
                merged[name][copies] = numbers
        return merged

    def _gather(self) -> None:
        for batch, copies in self._parts:
            self.seeds[copies], self.ended[copies] = batch.seeds, batch.ended
