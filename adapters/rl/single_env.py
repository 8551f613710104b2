"""Any environment as a `gymnasium.Env`."""

from itertools import accumulate, pairwise, starmap
from operator import itemgetter
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from aepo.adapters.rl.keywords import checked_flag
from aepo.adapters.rl.numeric_info import NumericInfo
from aepo.adapters.rl.ranges import Ranges
from aepo.adapters.rl.seeding import episode_seed
from aepo.adapters.rl.solo_session import SoloSession
from aepo.application.arrays import Bools, Features
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.episodes.session import Preferences, Session
from aepo.application.research.episodes.solo import Solo
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

_INT8 = np.dtype(np.int8)


def spaces_for(codec: Codec) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    counts = codec.option_counts
    actions = spaces.Discrete(counts[0]) if len(counts) == 1 else spaces.MultiDiscrete(list(counts))
    return spaces.Box(0.0, codec.feature_limits.astype(np.float32)), actions


class SessionEnv(gymnasium.Env[Features, Any]):
    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        session: Session,
        preferences: Preferences,
        render_mode: str | None,
        *,
        with_info: bool = True,
        numeric_info: bool = False,
        training: bool = False,
        compiled: bool | None = False,
        ranges: object = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InvalidInputError(f"render_mode must be ansi or rgb_array, not {render_mode!r}")
        self.render_mode = render_mode
        self._session, self._preferences = session, preferences
        self._player = SoloSession(session, compiled)
        self._codec = session.environment.numeric
        self.observation_space, self.action_space = spaces_for(self._codec)
        self.observation_scales: dict[str, float] = getattr(self._codec, "scales", {})
        self._states: list[Any] = []
        ends = accumulate(self._codec.option_counts, initial=0)
        self._by_decision = itemgetter(*starmap(slice, pairwise(ends)))
        self._training, self._numeric_info = checked_flag("training", training), None
        task = preferences.task or session.environment.task()
        self._ranges = Ranges(session.environment, ranges)
        self._task_for(preferences, 0)  # Bad ranges are refused now, not at the first reset.
        if checked_flag("numeric_info", numeric_info):
            self._numeric_info = NumericInfo(session.environment, task, session.randomness.dice(0))
        # The rail's step is so quick that one more call would show.
        self._with_info, self._plain = (
            with_info,
            with_info and not (self._codec.masked or numeric_info),
        )
        if compiled:
            self._wait_for_compiler(task)

    def __getstate__(self) -> dict[str, Any]:
        self._player.caught_up()  # Before the session is copied, which may come first.
        return vars(self)

    @property
    def episode_numbers(self) -> dict[str, float]:
        """What the current episode drew from `ranges`."""
        seed = self._player.seed
        seed = self._session.episode.setting.seed if seed is None else seed
        task = self._preferences.task or self._session.environment.task()
        drawn = self._ranges.drawn(task, np.array([seed]))
        return {name: float(number) for name, (number,) in drawn.items()}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        player, environment, preferences = (
            self._player,
            self._session.environment,
            self._preferences,
        )
        if options:
            # Minari passes its own option on to the environment.
            ours = {name: value for name, value in options.items() if name != "minari_autoseed"}
            preferences = preferences.updated(environment, ours)
        if seed is None:
            played = self._session.randomness.seed_after(player.seed)
        else:
            played = episode_seed(seed, training=self._training)
        task = self._task_for(preferences, played)

        interpreted = preferences.adaptive or self.render_mode
        if not interpreted and (solo := player.take_over(task or environment.task(), played)):
            features, info = solo.start(played)
            info = info if self._plain else self._solo_info(solo)
        else:
            episode = player.caught_up().reset(task, played, adaptive=preferences.adaptive)
            self._states = [episode.now.state]
            features, info = self._codec.features(episode.now.observation), self._info(episode)
        super().reset(seed=None if seed is None else int(seed))
        self._preferences = preferences
        return features, info

    def step(self, action: Any) -> tuple[Features, float, bool, bool, dict[str, Any]]:
        player, codec = self._player, self._codec
        if (solo := player.solo) is not None and not player.ended:
            decision = codec.parse_action(action, None)
            result = solo.step(decision)
            player.actions.append(decision)
            player.ended = result[2] or result[3]
            return result if self._plain else (*result[:4], self._solo_info(solo))
        session = self._session if solo is None else player.caught_up()
        episode = session.step(codec.parse_action(action, session.episode.now.observation))
        state, observation, reward, terminated, truncated = episode.now
        if self.render_mode == "rgb_array":
            self._states.append(state)
        info = episode.setting.task.info(state) if self._plain else self._info(episode)
        return codec.features(observation), reward, terminated, truncated, info

    def action_masks(self) -> Bools:
        """Whether each option is possible now, one decision after another, as sb3-contrib wants."""
        # Compiled rules mask nothing, whatever is observed.
        seen = None if self._player.solo else self._session.episode.now.observation
        return self._codec.action_mask(seen)

    def hidden_state(self) -> dict[str, Any]:
        """The truth behind the observation. It is for replay and debugging, not for a policy."""
        return self._player.episode.truth()

    def _wait_for_compiler(self, task: AnyTask) -> None:
        environment = self._session.environment
        if environment.solo is None:
            raise InvalidInputError(f"compiled=True is not offered for {environment.name}")
        environment.solo.compiled(task)

    def _task_for(self, preferences: Preferences, seed: int) -> AnyTask | None:
        if self._ranges.given is None:
            return preferences.task
        if preferences.adaptive:
            raise InvalidInputError("ranges can't be combined with adaptive play")
        task = preferences.task or self._session.environment.task()
        return self._ranges.task_of_episode(task, seed)

    def _solo_info(self, solo: Solo) -> dict[str, Any]:
        return self._numeric_info.of_numbers(solo.numbers()) if self._numeric_info else {}

    def _info(self, episode: Episode) -> dict[str, Any]:
        """With any mask as `action_space.sample` takes it."""
        if not self._with_info:
            return {}
        if self._plain:
            return episode.info()
        if self._numeric_info:
            mask = (
                {"action_mask": self.action_masks().astype(np.int8)} if self._codec.masked else {}
            )
            return self._numeric_info(episode) | mask
        setting, now, _ = episode
        flags = self._codec.action_mask(now.observation).astype(_INT8)
        return setting.task.info(now.state) | {"action_mask": self._by_decision(flags)}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        episode = self._player.episode
        if self.render_mode == "ansi":
            return episode.setting.task.render(episode.now.state)
        return self._codec.picture(episode.setting.task, self._states)
