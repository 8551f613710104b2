"""Chooses the quickest Gymnasium vector environment that an environment's rules allow."""

from typing import Any

from gymnasium.vector import SyncVectorEnv, VectorEnv

from aepo.adapters.rl.single_env import SessionEnv
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.session import Preferences, Session
from aepo.domain.environments.core.task import AnyTask


def batch_env_for_learners(
    randomness: RandomSource, environment: Environment, task: AnyTask, num_envs: int
) -> VectorEnv[Any, Any, Any]:
    """Its `info` is empty, since a learner reads none."""
    if environment.batch:
        from aepo.adapters.rl.compiled_batch_env import CompiledBatchEnv

        return CompiledBatchEnv(environment, randomness, task, num_envs)

    def make_copy() -> SessionEnv:
        session = Session.open(environment, randomness)
        return SessionEnv(session, Preferences(task), None, with_info=False)

    return SyncVectorEnv([make_copy] * num_envs)
