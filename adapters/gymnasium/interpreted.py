"""Many episodes of an environment that isn't compiled, one after another in this process."""

from collections.abc import Callable

from gymnasium.vector import SyncVectorEnv

from aepo.adapters.gymnasium.single import SessionEnv
from aepo.application.environment import Environment
from aepo.application.session import Preferences, Session
from aepo.domain.task import AnyTask


class InterpretedVectorEnv(SyncVectorEnv):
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
