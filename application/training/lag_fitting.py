"""Fitting a lag model for a policy that came without one, and measuring any lag model."""

from collections.abc import Sequence
from itertools import cycle, islice, product
from typing import NamedTuple

import numpy as np

from aepo.application.grading.evaluate import DEFAULT_FIRST_SEED
from aepo.application.policies.base import Policy, start_rail_batch
from aepo.application.policies.lag_model import LAG, LagModel
from aepo.application.simulator import Simulator
from aepo.application.training.experience import gather, training_seeds
from aepo.application.training.ports import WorldModel
from aepo.domain.rail.signals import FULL_SCALE
from aepo.domain.task import AnyTask

FITTING_EPISODES = 400
LESSONS = 300
HELD_OUT_EPISODES = 200


class LagErrors(NamedTuple):
    """Mean squared errors, with lag divided by its full scale."""

    mse: float
    persistence_mse: float


def fit_lag_model(
    world_model: WorldModel,
    simulator: Simulator,
    tasks: Sequence[AnyTask],
    policies: Sequence[Policy],
    generator: np.random.Generator,
) -> LagModel:
    samples = []
    for task, policy in product(tasks, policies):
        seeds = training_seeds(generator, FITTING_EPISODES)
        samples.append(gather(simulator.open(task, seeds), start_rail_batch(policy, task, seeds)))
    for real in islice(cycle(samples), LESSONS):
        world_model.learn(real.signals, real.actions, real.true_lag)
    return world_model.frozen()


def held_out_errors(
    model: LagModel, simulator: Simulator, tasks: Sequence[AnyTask], policies: Sequence[Policy]
) -> LagErrors:
    seeds = DEFAULT_FIRST_SEED + np.arange(HELD_OUT_EPISODES)
    misses = []
    for task in tasks:
        for policy in policies:
            real = gather(simulator.open(task, seeds), start_rail_batch(policy, task, seeds))
            guesses = np.stack([model.predict(real.signals, real.actions), real.signals[:, LAG]])
            misses.append((guesses - real.true_lag) / FULL_SCALE.kafka_lag)
    return LagErrors(*np.square(np.concatenate(misses, axis=1)).mean(axis=1).tolist())
