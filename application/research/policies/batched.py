"""A policy that is shown many episodes at once, as Gymnasium would show them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.policies.base import Actor, ArrayPolicy, BatchActor, Choice, Choices
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

Agent = Callable[[Features, Bools, Bools], object]
"""From observations, action masks and episode starts to actions, each with a row an episode."""


class BatchedPolicy(ArrayPolicy):
    """`make_agent` is called for each batch, whose episodes all start on its first step."""

    def __init__(self, name: str, codec: Codec, make_agent: Callable[[], Agent]) -> None:
        super().__init__(name, codec)
        self._make_agent = make_agent

    def start_batch(self, task: AnyTask, seeds: Ints) -> BatchActor:
        choose = self._start(len(seeds))
        # Broadcasting over such short rows would take longer than the product.
        to_features = np.tile(1.0 / self.codec.full_scale, (len(seeds), 1))
        masks = np.ones((len(seeds), sum(self.codec.option_counts)), np.bool_)

        def act(signals: Floats, _previous: Ints | None) -> Choices:
            features = np.empty(signals.shape, np.float32)
            np.multiply(signals, to_features, out=features, casting="same_kind")
            return Choices(choose(features, masks))

        return act

    def start_many(self, copies: int) -> Callable[[dict[int, Any]], list[Any]]:
        """For interpreted rules: from the observations of the rows still running to their actions.

        A row that has ended keeps its last observation, so that every row keeps its place.
        """
        choose, codec = self._start(copies), self.codec
        features = np.zeros((copies, len(codec.full_scale)), np.float32)
        masks = np.ones((copies, sum(codec.option_counts)), np.bool_)

        def act(running: dict[int, Any]) -> list[Any]:
            for row, seen in running.items():
                features[row], masks[row] = codec.features(seen), codec.action_mask(seen)
            numbers = choose(features.copy(), masks.copy()).tolist()
            return [
                codec.action_from_numbers(codec.checked_numbers(numbers[row]), seen)
                for row, seen in running.items()
            ]

        return act

    def start(self, task: AnyTask, seed: int) -> Actor:
        act = self.start_many(1)
        return lambda observation: Choice(act({0: observation})[0])

    def _start(self, copies: int) -> Callable[[Features, Bools], Ints]:
        agent, shape, first = self._make_agent(), (copies, len(self.codec.option_counts)), True

        def choose(features: Features, masks: Bools) -> Ints:
            nonlocal first
            starts, first = np.full(copies, first), False
            return self._checked(agent(features, masks, starts), shape)

        return choose

    def _checked(self, given: object, shape: tuple[int, int]) -> Ints:
        wanted = f"{self.name} must return whole numbers of shape {shape}, a row for each episode"
        try:
            array = np.asarray(given)
        except (ValueError, TypeError, RuntimeError) as error:
            raise InvalidInputError(f"{wanted}, not this {type(given).__name__}: {error}") from None
        rows = array[:, None] if shape[1] == 1 and array.ndim == 1 else array
        if rows.shape != shape or array.dtype.kind not in "iu":
            raise InvalidInputError(f"{wanted}, not {array.dtype} of shape {array.shape}")
        return rows.astype(np.int64, copy=False)
