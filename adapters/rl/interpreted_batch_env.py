"""Many episodes of an environment that isn't compiled, one after another in this process."""

from collections.abc import Callable

from gymnasium.vector import SyncVectorEnv

from aepo.adapters.rl.single_env import SessionEnv
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.session import Preferences, Session
from aepo.domain.environments.core.task import AnyTask


class InterpretedBatchEnv(SyncVectorEnv):
    def __init__(
        self,
        make_session: Callable[[Environment], Session],
        environment: Environment,
        task: AnyTask,
        num_envs: int,
    ) -> None:
        def make_copy() -> SessionEnv:
            return SessionEnv(make_session(environment), Preferences(task), None, with_info=False)

        super().__init__([make_copy] * num_envs)
