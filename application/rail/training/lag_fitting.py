"""Fitting a lag model for a policy that came without one, and measuring any lag model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice, product
from typing import NamedTuple

import numpy as np

from aepo.application.rail.acting import start_rail_batch
from aepo.application.rail.lag_model import (
    LAG,
    LagModel,
    WorldModel,
    has_lag_model,
    restore_lag_model,
    with_lag_model,
)
from aepo.application.rail.training.experience import gather
from aepo.application.rail.training.lag_predictor import LagPredictor
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.seeds import training_seeds
from aepo.application.research.episodes.simulator import Simulator
from aepo.application.research.evaluation.evaluate import DEFAULT_FIRST_SEED
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.saved import SavedPolicy
from aepo.application.research.training.method import TrainingTools
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.signals import FULL_SCALE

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


@dataclass(frozen=True)
class LagModelFitter:
    """Gives every policy trained on a rail a lag model, for the veto and for shadow mode."""

    simulator: Simulator
    make_world_model: Callable[[int], WorldModel]
    randomness: RandomSource

    def __call__(
        self,
        saved: SavedPolicy,
        tasks: Sequence[AnyTask],
        players: Sequence[Policy],
        seed: int,
    ) -> tuple[SavedPolicy, Mapping[str, float]]:
        if not has_lag_model(saved):
            world_model, generator = self.make_world_model(seed), self.randomness.generator(seed)
            model = fit_lag_model(world_model, self.simulator, tasks, players, generator)
            saved = with_lag_model(saved, model)
        model = restore_lag_model(saved, "trained")
        return saved, held_out_errors(model, self.simulator, tasks, players)._asdict()


def lag_model_fitter(environment: Environment, tools: TrainingTools) -> LagModelFitter:
    make_predictor = partial(LagPredictor, tools.make_regressor)
    return LagModelFitter(environment.simulator(), make_predictor, tools.randomness)
