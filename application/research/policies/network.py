"""A trained actor network as plain arrays, so that playing it needs no torch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from aepo.application.arrays import Features, Floats, Ints, by_decision
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.policies.base import (
    Actor,
    ArrayPolicy,
    BatchActor,
    Choice,
    Choices,
    Policy,
)
from aepo.application.research.policies.recall import NoRecall, Recall
from aepo.application.research.policies.saved import SavedPolicy, group, unknown_agent
from aepo.domain.environments.core.task import AnyTask


def remembered(cell: Mapping[str, Features], inputs: Features, kept: Features | None) -> Features:
    """One step of a GRU, with its gates in torch's order."""
    if kept is None:
        kept = np.zeros((len(inputs), len(cell["kept.weight"])), np.float32)
    new = (inputs @ cell["input.weight"] + cell["input.bias"]).reshape(len(inputs), 3, -1)
    old = (kept @ cell["kept.weight"] + cell["kept.bias"]).reshape(new.shape)
    gates = 0.5 + 0.5 * np.tanh(0.5 * (new[:, :2] + old[:, :2]))
    reset, keep = gates[:, 0], gates[:, 1]
    memory: Features = keep * kept + (1 - keep) * np.tanh(new[:, 2] + reset * old[:, 2])
    return memory


class NetworkPolicy(ArrayPolicy):
    """Takes each decision's likeliest possible option. Layer `n` is `n.weight` and `n.bias`, with
    ReLU between layers; the last has one output for each option and decision, in that order. A
    memory, if there is one, follows the inputs into the first layer."""

    def __init__(
        self,
        name: str,
        codec: Codec,
        arrays: Mapping[str, Features],
        recall: type[Recall],
        memory: Mapping[str, Features] | None = None,
    ) -> None:
        super().__init__(name, codec)
        self.recall, self._memory = recall, memory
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
        prefer = self._start_preferring(seeds)
        return lambda observations, previous: Choices(prefer(observations, previous).argmax(axis=1))

    def start(self, task: AnyTask, seed: int) -> Actor:
        if not (codec := self.codec).masked:
            return super().start(task, seed)
        prefer = self._start_preferring(np.array([seed]))
        previous: Ints | None = None

        def act(observation: Any) -> Choice:
            nonlocal previous
            logits = prefer(codec.observation_array(observation)[None], previous)[0].T
            masks = by_decision(codec.action_mask(observation), codec.option_counts)
            numbers = tuple(
                int(np.where(mask, row[: len(mask)], -np.inf).argmax())
                for row, mask in zip(logits, masks, strict=True)
            )
            previous = np.array([numbers])
            return Choice(codec.action_from_numbers(numbers, observation))

        return act

    def _start_preferring(self, seeds: Ints) -> Callable[[Floats, Ints | None], Floats]:
        recall = self.recall(len(seeds))
        nothing = np.zeros((len(seeds), len(self.codec.option_counts)), dtype=np.int64)
        kept: Features | None = None

        def prefer(observations: Floats, previous: Ints | None) -> Floats:
            nonlocal kept
            features = (observations * self._to_features).astype(np.float32)
            fresh = np.full(len(seeds), previous is None)
            inputs = recall.inputs(features, nothing if previous is None else previous, fresh)
            if self._memory:
                kept = remembered(self._memory, inputs, kept)
                inputs = np.concatenate([inputs, kept], axis=1)
            return self.preferences(inputs)

        return prefer


def restore_network(recall: type[Recall], saved: SavedPolicy, name: str, codec: Codec) -> Policy:
    """`recall` is the one that the policy's environment trains with."""
    recalls = {each.name: each for each in (NoRecall, recall)}
    if saved.settings["recall"] not in recalls:
        raise unknown_agent(saved, name)
    actor, memory = group(saved, "actor"), group(saved, "memory")
    return NetworkPolicy(name, codec, actor, recalls[saved.settings["recall"]], memory)
