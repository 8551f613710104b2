"""A trained actor network as plain arrays, so that playing it needs no torch."""

from collections.abc import Mapping

import numpy as np

from aepo.application.arrays import Features, Floats, Ints
from aepo.application.policies.base import ArrayPolicy, BatchActor, Choices
from aepo.application.policies.recall import RECALLS
from aepo.application.ports import Codec
from aepo.domain.task import AnyTask


class NetworkPolicy(ArrayPolicy):
    """Takes each decision's likeliest option. Layer `n` is `n.weight` and `n.bias`, with ReLU
    between layers; the last has one output for each option and decision, in that order."""

    def __init__(
        self, name: str, codec: Codec, arrays: Mapping[str, Features], recall: str
    ) -> None:
        super().__init__(name, codec)
        self.recall = recall
        self._layers = [
            (arrays[f"{n}.weight"], arrays[f"{n}.bias"]) for n in range(len(arrays) // 2)
        ]
        self._to_features = 1.0 / codec.full_scale
        counts = np.array(codec.option_counts)
        self._no_such_option = np.where(np.arange(counts.max())[:, None] < counts, 0, -np.inf)

    def preferences(self, inputs: Features) -> Floats:
        """Logits by row, option and decision."""
        for weight, bias in self._layers[:-1]:
            inputs = inputs @ weight
            inputs += bias
            np.maximum(inputs, 0, out=inputs)
        weight, bias = self._layers[-1]
        logits = (inputs @ weight + bias).reshape(len(inputs), *self._no_such_option.shape)
        allowed: Floats = logits + self._no_such_option
        return allowed

    def start_batch(self, task: AnyTask, seeds: Ints) -> BatchActor:
        recall = RECALLS[self.recall](len(seeds))
        nothing = np.zeros((len(seeds), len(self.codec.option_counts)), dtype=np.int64)

        def act(observations: Floats, previous: Ints | None) -> Choices:
            features = (observations * self._to_features).astype(np.float32)
            fresh = np.full(len(seeds), previous is None)
            inputs = recall.inputs(features, nothing if previous is None else previous, fresh)
            return Choices(self.preferences(inputs).argmax(axis=1))

        return act
