"""Plays a batch of episodes and keeps every step."""

from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.research.episodes.simulator import Batch
from aepo.application.research.policies.base import BatchActor


class Experience(NamedTuple):
    """One row for each step played, in order of time and then of episode."""

    signals: Floats
    actions: Ints
    rewards: Floats
    next_signals: Floats
    terminated: Bools
    true_lag: Floats
    played: Bools
    """Step by episode: where the rows came from."""


def gather(batch: Batch, act: BatchActor) -> Experience:
    steps, actions = [], None
    while (running := batch.running).any():
        signals = batch.signals
        actions = act(signals, actions).actions
        after, rewards, terminated, true_lag = batch.step(actions)
        steps.append((signals, actions, rewards, after, terminated, true_lag, running))
    *columns, played = (np.stack(column) for column in zip(*steps, strict=True))
    return Experience._make([*(column[played] for column in columns), played])
