"""Any environment with pydantic observations and actions and a four-value step."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from aepo.application.research.episodes.session import Preferences, Session

Observation = TypeVar("Observation", bound=BaseModel)
Action = TypeVar("Action", bound=BaseModel)


class TypedSession(Generic[Observation, Action]):
    def __init__(self, session: Session, preferences: Preferences) -> None:
        self._session, self._preferences = session, preferences

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Options, such as `task` and `adaptive`, hold until a later reset changes them."""
        preferences = self._preferences.updated(self._session.environment, options or {})
        episode = self._session.reset(preferences.task, seed, adaptive=preferences.adaptive)
        self._preferences = preferences
        return self.state(), episode.info()

    def step(
        self, action: Action | Mapping[str, Any]
    ) -> tuple[Observation, float, bool, dict[str, Any]]:
        session = self._session
        parsed = session.environment.codec.parse_action(action, session.episode.now.observation)
        episode = session.step(parsed)
        return self.state(), episode.now.reward, episode.done, episode.info()

    def state(self) -> Observation:
        """The current observation, again."""
        codec, seen = self._session.environment.codec, self._session.episode.now.observation
        typed: Observation = codec.observation_model.model_validate(codec.observation_json(seen))
        return typed

    def score(self) -> float:
        """The episode's score so far, in [0, 1]."""
        return self._session.episode.score

    def hidden_state(self) -> dict[str, Any]:
        """The truth behind the observation. It is for replay and debugging, not for a policy."""
        return self._session.episode.truth()

    def render(self) -> str:
        episode = self._session.episode
        return episode.setting.task.render(episode.now.state)
