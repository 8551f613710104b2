"""Any compiled environment as a `gymnasium.vector.VectorEnv`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from aepo.adapters.rl.batch_wrappers import MixedBatch, TimeLimitedBatch
from aepo.adapters.rl.keywords import (
    MAX_COPIES,
    checked_autoreset_mode,
    checked_count,
    checked_flag,
)
from aepo.adapters.rl.numeric_info import NumericInfo
from aepo.adapters.rl.ranges import Ranges
from aepo.adapters.rl.seeding import UNSEEDED, episode_seeds
from aepo.adapters.rl.single_env import spaces_for
from aepo.adapters.schemas.tables import refuse
from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.session import Preferences
from aepo.application.research.episodes.simulator import AutoresetBatch
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import EpisodeNotRunningError, InvalidInputError

MAX_THREADS = 256
MAX_EPISODE_STEPS = 2**62
NO_TIME_LIMIT = (None, -1)

# Each task in play, with the numbers of the copies that play it.
Groups = list[tuple[AnyTask, Ints]]


def _observations_of(single: Space[Any], copies: int) -> Space[Any]:
    """The copies share one row of bounds, which would otherwise take ten bytes a number."""
    space = batch_space(single, copies)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(space, name, np.broadcast_to(getattr(single, name), getattr(space, name).shape))
    return space


class CompiledBatchEnv(VectorEnv[Any, Any, Any]):
    """Its arrays are fresh at every step, and its `info` is empty unless it is asked for."""

    def __init__(
        self,
        environment: Environment,
        randomness: RandomSource,
        task: AnyTask,
        num_envs: int,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        max_episode_steps: int | None = None,
        training: bool = False,
        numeric_info: bool = False,
        tasks: object = None,
        ranges: object = None,
    ) -> None:
        self._time_limit = None
        if max_episode_steps not in NO_TIME_LIMIT:
            self._time_limit = checked_count(
                "max_episode_steps", max_episode_steps, MAX_EPISODE_STEPS
            )
        self._training = checked_flag("training", training)
        self.num_envs = checked_count("num_envs", num_envs, MAX_COPIES)
        self._threads = checked_count("threads", threads, MAX_THREADS)
        self._mode = checked_autoreset_mode(autoreset_mode)
        self.metadata = {"autoreset_mode": self._mode, "render_modes": []}
        self.single_observation_space, self.single_action_space = spaces_for(environment.numeric)
        self.observation_scales: dict[str, float] = getattr(environment.numeric, "scales", {})
        self.observation_space = _observations_of(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._environment, self._randomness = environment, randomness
        self._groups: Groups = [(task, np.arange(self.num_envs))]
        if tasks is not None:
            self._groups = self._each_updated(_options_of_copies(tasks, self.num_envs))
        self._ranges = Ranges(environment, ranges)
        for each, _ in self._groups:
            self._ranges.of(each)
        self.numeric_info: NumericInfo | None = None
        if checked_flag("numeric_info", numeric_info):
            self.numeric_info = NumericInfo(environment, self._groups[0][0], randomness.dice(0))
        self._simulator = environment.simulator()
        self._running_batch: AutoresetBatch | None = None
        self._latest = np.empty(0, np.float32)

    @property
    def episode_seeds(self) -> Ints:
        """Each copy's current seed, on which a single environment plays the same episode."""
        return self._batch.seeds.copy()

    @property
    def episode_tasks(self) -> list[str]:
        """The name of each copy's task."""
        names = np.empty(self.num_envs, object)
        for task, copies in self._groups:
            names[copies] = task.name
        return list(names)

    @property
    def episode_numbers(self) -> dict[str, Floats]:
        """What each copy's current episode drew from `ranges`."""
        numbers: dict[str, Floats] = {}
        for task, copies in self._groups:
            for name, drawn in self._ranges.drawn(task, self._batch.seeds[copies]).items():
                numbers.setdefault(name, np.empty(self.num_envs))[copies] = drawn
        return numbers

    @property
    def _batch(self) -> AutoresetBatch:
        if self._running_batch is None:
            raise EpisodeNotRunningError("there is no episode yet: reset first")
        return self._running_batch

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Features, dict[str, Any]]:
        options = dict(options or {})
        mask = options.pop("reset_mask", None)
        seeds = episode_seeds(seed, self.num_envs, training=self._training)
        if mask is not None:
            features = self._reset_some(np.asarray(mask), seeds, options)
            return features, self._info(np.array(mask))
        if "tasks" in options:
            each = _options_of_copies(options.pop("tasks"), self.num_envs)
            groups = self._each_updated(each, options)
        else:
            groups = [(self._updated(task, options), copies) for task, copies in self._groups]
        features = self._reset_all(groups, seeds)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        return features, self._info()

    def reset_each(
        self, seeds: Sequence[int | None], options: Sequence[Mapping[str, Any] | None]
    ) -> Features:
        """A reset with each copy's own seed and options, which Gymnasium has no spelling for."""
        if len(options) != self.num_envs:
            raise InvalidInputError(f"give options for {self.num_envs} copies, not {len(options)}")
        groups = self._each_updated(options)
        return self._reset_all(groups, episode_seeds(seeds, self.num_envs, training=self._training))

    def step(self, actions: Any) -> tuple[Features, Floats, Bools, Bools, dict[str, Any]]:
        batch = self._batch
        if self._mode is AutoresetMode.DISABLED and batch.ended.any():
            raise EpisodeNotRunningError(f"copy {batch.ended.argmax()} has ended: reset it first")
        features, rewards, terminated, truncated = batch.step(actions)
        final: dict[str, Any] = {}
        if self._mode is AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            last_seen = np.full(self.num_envs, None, dtype=object)
            last_seen[ended] = np.fromiter(features[ended], dtype=object)
            final = {"final_obs": last_seen, "_final_obs": ended}
            final |= {"final_info": self._info(ended.copy()), "_final_info": ended.copy()}
            features[ended] = batch.open(ended)
        info = self._info() | final if self.numeric_info else final
        return self._shown(features), rewards, terminated, truncated, info

    def _info(self, only: Bools | None = None) -> dict[str, Any]:
        if self.numeric_info is None:
            return {}
        arrays = self._batch.info()
        if only is None:
            return self.numeric_info.of_batch(arrays, np.ones(self.num_envs, np.bool_))
        # Gymnasium gives 0 for the other copies.
        arrays = {name: np.where(only, numbers, 0.0) for name, numbers in arrays.items()}
        return self.numeric_info.of_batch(arrays, only)

    def _each_updated(
        self, options: Sequence[Mapping[str, Any] | None], shared: Mapping[str, Any] | None = None
    ) -> Groups:
        """`options` are each copy's own, and go before those that they share."""
        groups = []
        for task, copies in self._groups:
            alike: dict[str, list[int]] = {}
            for copy in copies.tolist():
                alike.setdefault(repr(options[copy]), []).append(copy)
            for each in alike.values():
                own = {**(shared or {}), **(options[each[0]] or {})}
                groups.append((self._updated(task, own), np.array(each)))
        return groups

    def _shown(self, features: Features) -> Features:
        # Only a partial reset shows an observation twice, and the caller may have changed theirs.
        self._latest = features.copy() if self._mode is AutoresetMode.DISABLED else features
        return features

    def _updated(self, task: AnyTask, options: Mapping[str, Any]) -> AnyTask:
        preferences = Preferences(task).updated(self._environment, options)
        if preferences.adaptive:
            raise InvalidInputError('adaptive play needs vectorization_mode="sync"')
        return preferences.task or self._environment.task()

    def _batch_of(self, task: AnyTask, copies: int) -> AutoresetBatch:
        with_info, (task, ranges) = self.numeric_info is not None, self._ranges.of(task)
        batch = self._simulator.autoreset_batch(
            task, copies, self._threads, with_info=with_info, ranges=ranges
        )
        return TimeLimitedBatch(batch, self._time_limit) if self._time_limit else batch

    def _reset_all(self, groups: Groups, seeds: Ints) -> Features:
        groups = _merged(groups)
        parts = [(self._batch_of(task, len(copies)), copies) for task, copies in groups]
        batch = MixedBatch(parts, self._simulator.checked_actions) if parts[1:] else parts[0][0]
        if self._running_batch is not None:
            batch.seeds[:] = self._running_batch.seeds
        else:
            batch.seeds[:] = self._randomness.seed_after(None) + np.arange(self.num_envs)
        self._groups, self._running_batch = groups, batch
        features = np.empty((self.num_envs, len(self._environment.numeric.full_scale)), np.float32)
        return self._open(np.ones(self.num_envs, np.bool_), seeds, features)

    def _reset_some(self, mask: Bools, seeds: Ints, options: dict[str, Any]) -> Features:
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or options:
            raise InvalidInputError(f"reset_mask must be {self.num_envs} booleans, and stand alone")
        return self._open(mask, seeds, self._latest.copy())

    def _open(self, chosen: Bools, seeds: Ints, features: Features) -> Features:
        batch = self._batch
        if (seeded := chosen & (seeds != UNSEEDED)).any():
            features[seeded] = batch.open(seeded, seeds[seeded])
        if (unseeded := chosen & ~seeded).any():
            features[unseeded] = batch.open(unseeded)
        return self._shown(features)


def _options_of_copies(tasks: object, copies: int) -> list[Mapping[str, Any]]:
    """The copies take the tasks in turn. Each is a name, or the options that describe one."""
    given = tasks.tolist() if isinstance(tasks, np.ndarray) else tasks
    if not isinstance(given, list | tuple) or not 1 <= len(given) <= copies:
        refuse("tasks", f"a list of from 1 to {copies:,} tasks, one for each copy at most", tasks)
    for each in given:
        if not isinstance(each, str | Mapping):
            refuse("each of tasks", 'a name, or options such as {"scenario": "my.toml"}', each)
    options = [{"task": each} if isinstance(each, str) else each for each in given]
    return [options[copy % len(options)] for copy in range(copies)]


def _merged(groups: Groups) -> Groups:
    """One group for each task, since every group costs a call at every step."""
    # A task need not be hashable, so it is compared with those of the same name and options.
    alike: dict[str, list[tuple[AnyTask, list[Ints]]]] = {}
    for task, copies in groups:
        known = alike.setdefault(f"{task.name}{task.options()}", [])
        if (members := next((each for other, each in known if other == task), None)) is None:
            known.append((task, members := []))
        members.append(copies)
    return [
        (task, np.sort(np.concatenate(each))) for known in alike.values() for task, each in known
    ]
