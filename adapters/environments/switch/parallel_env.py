"""The pipeline as a PettingZoo environment in which every agent acts at once."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from aepo.adapters.environments.switch.agent_codecs import CODECS
from aepo.adapters.rl.keywords import checked_flag
from aepo.adapters.rl.seeding import episode_seed
from aepo.adapters.rl.single_env import spaces_for
from aepo.adapters.schemas.base import quoted
from aepo.application.arrays import Features
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.session import Preferences
from aepo.domain.environments.core.task import Dice
from aepo.domain.environments.switch.agents import (
    ATTACKER,
    BUDGET_PER_HOUR,
    RISK,
    SRE,
    STEP_MINUTES,
    Incentives,
    launch,
    rewards,
    together,
)
from aepo.domain.environments.switch.incidents import SCRIPTED
from aepo.domain.environments.switch.task import PipelineTask, Progress
from aepo.domain.errors import EpisodeNotRunningError, InvalidInputError

MOST_BUDGET = 1e6
_RENDER_MODES = ("ansi", "rgb_array")
Infos = dict[str, dict[str, Any]]


class _Episode(NamedTuple):
    seed: int
    dice: Dice
    state: Progress
    budget_left: float


def _checked_incentives(given: object) -> Incentives:
    if not isinstance(given, str) or given not in tuple(Incentives):
        raise InvalidInputError(f"incentives must be own or shared, not {quoted(given)}")
    return Incentives(given)


def _checked_budget(given: object, attacker: bool) -> float | None:
    if given is None:
        return None
    if not attacker:
        raise InvalidInputError("budget is the attacker's: add attacker=True")
    if (
        isinstance(given, bool)
        or not isinstance(given, Real)
        or given < 0
        or not given <= MOST_BUDGET
    ):
        raise InvalidInputError(
            f"budget must be a number from 0 to {MOST_BUDGET:,.0f}, not {quoted(given)}"
        )
    return float(given)


class PipelineParallelEnv(ParallelEnv):  # type: ignore[misc]
    metadata = {  # noqa: RUF012
        "name": "aepo_pipeline_v0",
        "render_modes": list(_RENDER_MODES),
        "render_fps": 10,
        "is_parallelizable": True,
    }

    def __init__(
        self,
        environment: Environment,
        randomness: RandomSource,
        options: Mapping[str, Any],
        *,
        incentives: str,
        attacker: bool,
        budget: float | None,
        training: bool,
        render_mode: str | None,
    ) -> None:
        if render_mode not in (None, *_RENDER_MODES):
            raise InvalidInputError(f"render_mode must be ansi or rgb_array, not {render_mode!r}")
        self.render_mode, self._environment, self._randomness = render_mode, environment, randomness
        self._incentives = _checked_incentives(incentives)
        self._attacked = checked_flag("attacker", attacker)
        self._given_budget = _checked_budget(budget, attacker)
        self._training = checked_flag("training", training)
        self._task = self._updated(environment.task(), options)
        self._latest: _Episode | None = None

        self.agents: list[str] = []
        self.possible_agents = [RISK, SRE, ATTACKER] if attacker else [RISK, SRE]
        limits = environment.numeric.feature_limits.astype(np.float32)
        highs = {RISK: limits, SRE: limits, ATTACKER: np.append(limits, np.ones(2, np.float32))}
        self.observation_spaces = {a: spaces.Box(0.0, highs[a]) for a in self.possible_agents}
        self.action_spaces = {a: spaces_for(CODECS[a])[1] for a in self.possible_agents}
        self.state_space = spaces.Box(0.0, highs[self.possible_agents[-1]])

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Features], Infos]:
        # PettingZoo's API test passes this made-up option.
        ours = {name: value for name, value in (options or {}).items() if name != "options"}
        task = self._updated(self._task, ours)
        if seed is None:
            seed = self._randomness.seed_after(self._latest.seed if self._latest else None)
        else:
            seed = episode_seed(seed, training=self._training)
        dice = self._randomness.dice(seed)
        self._task, self.agents = task, list(self.possible_agents)
        self._latest = _Episode(seed, dice, task.start(dice).state, self._budget)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Features], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        episode, agents = self._episode, self.agents
        if not agents:
            raise EpisodeNotRunningError("the episode has ended: reset before the next step")
        decided = self._parsed(actions)
        botnet, left = SCRIPTED, episode.budget_left
        if self._attacked:
            botnet, left = launch(decided[ATTACKER], left)
        defence = together(decided[RISK], decided[SRE])
        now = self._task.step(episode.state, defence, episode.dice, botnet)
        self._latest = episode._replace(state=now.state, budget_left=left)
        self.agents = [] if now.terminated or now.truncated else agents
        earned = rewards(now.reward, now.state.last, self._incentives)
        return (
            self._observations(),
            {agent: earned[agent] for agent in agents},
            dict.fromkeys(agents, now.terminated),
            dict.fromkeys(agents, now.truncated),
            self._infos(),
        )

    def state(self) -> Features:
        """All that any agent observes, for a central critic."""
        return self._observation(self.possible_agents[-1])

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self.render_mode == "ansi":
            return self._task.render(self._episode.state)
        return self._environment.numeric.picture(self._task, [self._episode.state])

    @property
    def _episode(self) -> _Episode:
        if self._latest is None:
            raise EpisodeNotRunningError("there is no episode yet: reset first")
        return self._latest

    @property
    def _budget(self) -> float:
        usual = BUDGET_PER_HOUR * self._task.max_steps * STEP_MINUTES / 60
        return usual if self._given_budget is None else self._given_budget

    def _updated(self, task: Any, options: Mapping[str, Any]) -> PipelineTask:
        preferences = Preferences(task).updated(self._environment, options)
        if preferences.adaptive:
            raise InvalidInputError("pipeline has no adaptive play")
        chosen = cast(PipelineTask, preferences.task or self._environment.task())
        if self._attacked and not chosen.scenario.fraud:
            raise InvalidInputError("an attacker can do nothing with fraud=False")
        return chosen

    def _parsed(self, actions: object) -> dict[str, Any]:
        if not isinstance(actions, Mapping) or set(actions) != set(self.agents):
            given = list(actions) if isinstance(actions, Mapping) else actions
            raise InvalidInputError(
                f"actions must be a dict with the keys {self.agents}, not {quoted(given)}"
            )
        decided = {}
        for agent, action in actions.items():
            try:
                decided[agent] = CODECS[agent].parse_action(action, None)
            except InvalidInputError as error:
                raise InvalidInputError(f"{agent}: {error}") from None
        return decided

    def _observation(self, agent: str) -> Features:
        episode, budget = self._episode, self._budget
        game = episode.state.player.game
        if agent != ATTACKER:
            return CODECS[agent].features(game.seen)
        budget_left = episode.budget_left / budget if budget else 0.0
        time_left = 1.0 - game.step / self._task.max_steps
        return CODECS[agent].features((*game.seen, budget_left, time_left))

    def _observations(self) -> dict[str, Features]:
        return {agent: self._observation(agent) for agent in self.possible_agents}

    def _infos(self) -> Infos:
        task, state = self._task, self._episode.state
        return {a: task.info(state) | {"score": task.score(state)} for a in self.possible_agents}
