"""A vector environment as Stable-Baselines3's VecEnv."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium import Wrapper
from gymnasium.vector import SyncVectorEnv, VectorEnv
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from aepo.adapters.rl.compiled_batch_env import CompiledBatchEnv
from aepo.domain.errors import InvalidInputError


def as_sb3_vec_env(vector: VectorEnv[Any, Any, Any]) -> VecEnv:
    """`vector` must reset on the same step, as Stable-Baselines3 does."""
    if isinstance(vector, CompiledBatchEnv):
        return CompiledVecEnv(vector)
    if isinstance(vector, SyncVectorEnv):
        return DummyVecEnv([partial(_itself, env) for env in vector.envs])
    vector.close()
    raise InvalidInputError("for copies in other processes, use Stable-Baselines3's SubprocVecEnv")


def _itself(env: Any) -> Any:
    return env


class CompiledVecEnv(VecEnv):
    """The copies share one object, so attributes and methods are that object's."""

    def __init__(self, vector: CompiledBatchEnv) -> None:
        self._vector = vector
        self._actions: Any = None
        super().__init__(
            vector.num_envs, vector.single_observation_space, vector.single_action_space
        )

    def reset(self) -> Any:
        seeds, options = self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        return self._vector.reset_each(seeds, options)

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._vector.step(self._actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if numeric := self._vector.numeric_info:
            infos = numeric.of_each_copy(info)
            last = numeric.of_each_copy(info["final_info"]) if done.any() else infos
            for copy in np.flatnonzero(done):
                self.reset_infos[copy], infos[copy] = infos[copy], last[copy]
        for copy in np.flatnonzero(done):
            infos[copy]["terminal_observation"] = info["final_obs"][copy]
            infos[copy]["TimeLimit.truncated"] = bool(truncated[copy] and not terminated[copy])
        return observations, rewards.astype(np.float32), done, infos

    def close(self) -> None:
        self._vector.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._vector, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self._vector, attr_name, value)

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        result = getattr(self._vector, method_name)(*method_args, **method_kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
