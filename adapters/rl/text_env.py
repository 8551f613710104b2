"""An environment of text and tools as a `gymnasium.Env` of strings."""

import json
import string
from typing import Any

import gymnasium
from gymnasium import spaces

from aepo.adapters.rl.keywords import checked_flag
from aepo.adapters.rl.seeding import episode_seed
from aepo.adapters.schemas.replies import answers_in
from aepo.application.research.episodes.session import Preferences, Session
from aepo.application.research.policies.language import RequestedCall
from aepo.application.research.policies.tool_calls import call_from
from aepo.domain.environments.core.tools import ToolCall
from aepo.domain.errors import InvalidInputError

LONGEST_TEXT = 16_384
_FORMAT = (
    'Reply with one call, as {"name": TOOL, "arguments": {...}}. An empty reply ends your part.'
)


def call_in(reply: str) -> ToolCall:
    """The call that a model wrote. Anything else calls no known tool, which costs it a step."""
    try:
        (written,) = answers_in(reply.replace("<tool_call>", "\n").replace("</tool_call>", "\n"))
        name, arguments = written.get("name") or written["tool_name"], written.get("arguments", {})
    except (InvalidInputError, ValueError, AttributeError, KeyError):
        return ToolCall("(no single JSON call)", {})
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return call_from(RequestedCall("", ascii(name).strip("'"), text))


class TextEnv(gymnasium.Env[str, Any]):
    """An action is a reply that holds one call, or a mapping of `tool_name` and `arguments`."""

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, session: Session, preferences: Preferences, render_mode: str | None, *, training: bool
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise InvalidInputError(f"render_mode must be ansi, not {render_mode!r}")
        self.render_mode, self._training = render_mode, checked_flag("training", training)
        self._session, self._preferences = session, preferences
        self.observation_space = spaces.Text(LONGEST_TEXT, charset=string.printable)
        self.action_space = spaces.Text(LONGEST_TEXT, min_length=0, charset=string.printable)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        preferences = self._preferences.updated(self._session.environment, options or {})
        played = None if seed is None else episode_seed(seed, training=self._training)
        episode = self._session.reset(preferences.task, played, adaptive=preferences.adaptive)
        super().reset(seed=None if seed is None else int(seed))
        self._preferences, seen = preferences, episode.now.observation
        return f"{seen.briefing}\n\n{_FORMAT}\n\n{seen.text}", episode.info()

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        session = self._session
        if isinstance(action, str) and not action.strip():
            episode = session.leave()
        else:
            given = call_in(action) if isinstance(action, str) else action
            episode = session.step(session.environment.codec.parse_action(given, None))
        _, seen, reward, terminated, truncated = episode.now
        return seen.text, reward, terminated, truncated, episode.info()

    def hidden_state(self) -> dict[str, Any]:
        """The truth behind the observation. It is for replay and debugging, not for a policy."""
        return self._session.episode.truth()

    def render(self) -> Any:
        episode = self._session.episode
        return episode.setting.task.render(episode.now.state) if self.render_mode else None
