"""Plays one round on Gymnasium vector environments, and estimates each step's advantage."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from aepo.adapters.learning.torch.actor_critic import ActorCritic
from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.application.research.episodes.seeds import training_seeds
from aepo.application.research.policies.recall import Recall


class Rollout(NamedTuple):
    """By step and copy. `inputs` has one step more: what the last action led to."""

    inputs: Features
    actions: Ints
    rewards: Floats
    terminated: Bools
    ended: Bools
    possible: Bools | None = None
    """The action masks, where the environment has them."""
    features: Sequence[Features] = ()
    """The observation on which each action was taken."""

    @property
    def played(self) -> Bools:
        """The step after an ending only resets that copy, and teaches nothing."""
        return np.concatenate([np.ones_like(self.ended[:1]), ~self.ended[:-1]])

    @property
    def fresh(self) -> Bools:
        """Which of the inputs begin an episode."""
        return np.concatenate([np.ones_like(self.ended[:1]), ~self.played])


def _sample(log_chances: Tensor, generator: np.random.Generator) -> Ints:
    cumulative = log_chances.exp().cumsum(0).cpu().numpy()
    draws = generator.random(cumulative.shape[1:], np.float32) * cumulative[-1]
    actions: Ints = np.ascontiguousarray((cumulative < draws).sum(0).T)
    return actions


def _masks(vectors: Sequence[Any]) -> Bools:
    return np.array([mask for each in vectors for mask in each.call("action_masks")])


@torch.inference_mode()
def play(
    vectors: Sequence[VectorEnv[Any, Any, Any]],
    network: ActorCritic,
    recall: Recall,
    steps: int,
    generator: np.random.Generator,
    masked: bool = False,
    siblings: int = 1,
) -> Rollout:
    """Every round opens new episodes, so it depends on the network and the generator alone."""
    edges = np.cumsum([0, *(each.num_envs for each in vectors)])
    seeds = training_seeds(generator, len(vectors)).tolist()
    if siblings > 1:
        seeds = [
            (first + np.arange(each.num_envs) // siblings).tolist()
            for each, first in zip(vectors, seeds, strict=True)
        ]
    features = np.concatenate(
        [each.reset(seed=seed)[0] for each, seed in zip(vectors, seeds, strict=True)]
    )
    ended = np.zeros(len(features), dtype=np.bool_)
    nothing = np.zeros((len(features), network.no_such_option.shape[1]), dtype=np.int64)
    inputs, records = [recall.inputs(features, nothing, ~ended)], []
    tensor = partial(torch.as_tensor, device=network.centre.device)
    seen, fresh, masks, shown = None, ~ended, [], []
    for _ in range(steps):
        seen = network.remembering(network.standardised(tensor(inputs[-1])), seen, tensor(fresh))
        shown.append(features)
        if masked:
            masks.append(_masks(vectors))
        possible = tensor(masks[-1]) if masked else None
        actions = _sample(network.log_chances(seen, possible), generator)
        results = [
            each.step(actions[first:last].reshape(each.action_space.shape or ()))[:4]
            for each, first, last in zip(vectors, edges, edges[1:], strict=False)
        ]
        features, rewards, terminated, truncated = map(np.concatenate, zip(*results, strict=True))
        inputs.append(recall.inputs(features, actions, fresh=ended))
        fresh, ended = ended, terminated | truncated
        records.append((actions, rewards, terminated, ended))
    taken, earned, lost, over = map(np.stack, zip(*records, strict=True))
    stacked = np.stack(masks) if masked else None
    return Rollout(np.stack(inputs), taken, earned, lost, over, stacked, shown)


def advantages(rollout: Rollout, values: Features, discount: float, trace: float) -> Floats:
    """Generalised advantage estimation. A terminated episode is worth nothing more, but a truncated
    one is worth the value of its last observation, which a next-step reset leaves in `values`."""
    surprises = rollout.rewards + discount * values[1:] * ~rollout.terminated - values[:-1]
    for step in reversed(range(len(surprises) - 1)):
        surprises[step] += discount * trace * surprises[step + 1] * ~rollout.ended[step]
    return np.asarray(surprises)


def against_siblings(gains: Floats, siblings: int) -> Floats:
    """Takes out the luck that copies with one seed share. `gains` are by step and copy."""
    if siblings == 1:
        return gains
    families = gains.reshape(len(gains), -1, siblings)
    return np.asarray(families - families.mean(axis=2, keepdims=True)).reshape(gains.shape)
