"""Chooses the quickest Gymnasium vector environment that an environment's rules allow."""

from functools import partial
from typing import Any

from gymnasium.vector import VectorEnv

from aepo.adapters.rl.interpreted_batch_env import InterpretedBatchEnv
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.session import Session
from aepo.domain.environments.core.task import AnyTask


def batch_env_for_learners(
    randomness: RandomSource, environment: Environment, task: AnyTask, num_envs: int
) -> VectorEnv[Any, Any, Any]:
    """Its `info` is empty, since a learner reads none."""
    if environment.batch:
        from aepo.adapters.rl.compiled_batch_env import CompiledBatchEnv

        return CompiledBatchEnv(environment, randomness, task, num_envs)
    make_session = partial(Session.open, randomness=randomness)
    return InterpretedBatchEnv(make_session, environment, task, num_envs)
