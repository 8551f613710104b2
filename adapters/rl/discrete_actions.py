"""One number for all the decisions, for learners such as DQN that take nothing else."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from aepo.domain.errors import InvalidInputError


class DiscreteActions(
    gymnasium.ActionWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs
):
    """On the rail, Discrete(216). The last decision varies fastest."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        if not isinstance(env.action_space, spaces.MultiDiscrete):
            raise InvalidInputError(f"DiscreteActions needs MultiDiscrete, not {env.action_space}")
        self._decisions = np.array(list(np.ndindex(*env.action_space.nvec)))
        self.action_space = spaces.Discrete(len(self._decisions))

    def action(self, action: Any) -> Any:
        if isinstance(action, bool) or not self.action_space.contains(action):
            raise InvalidInputError(
                f"an action is a whole number from 0 to {len(self._decisions) - 1}, not {action!r}"
            )
        return self._decisions[action].copy()
