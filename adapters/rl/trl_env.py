"""An environment in the shape that TRL's `GRPOTrainer(environment_factory=...)` pools."""

from typing import Any

from aepo.adapters.rl.keywords import checked_flag
from aepo.adapters.rl.seeding import episode_seed
from aepo.adapters.schemas.briefing import briefing_of, compact, instructions_for
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.session import Session
from aepo.application.research.episodes.unattended import score_if_left
from aepo.domain.environments.core.tools import Parameter, Tool

ACT = Tool(
    "act",
    "Take one step, and see what follows.",
    [Parameter("action", "Your action, in the format that the instructions ask for.")],
)
"""As TRL reads it from `ToolSession.act`."""
OVER = "The episode is over."


def shown_text(environment: Environment, episode: Episode) -> str:
    seen = episode.now.observation
    if environment.toolbox:
        return str(seen.text)
    if episode.done:
        return OVER
    return f"Step {episode.steps_taken + 1}\n{briefing_of(environment).describe(seen)}"


def opening_text(environment: Environment, episode: Episode) -> str:
    """What follows a row's own prompt."""
    how = "Give each reply as the `action` of the `act` tool, until the episode is over."
    rules = [
        instructions_for(environment, episode.setting.task),
        *[how] * (not environment.toolbox),
    ]
    return "\n\n".join(["", *rules, shown_text(environment, episode)])


class ToolSession:
    """TRL offers the model every public method but `reset` and `get_reward`, so add none."""

    def __init__(self, session: Session, training: bool) -> None:
        self._session, self._training = session, checked_flag("training", training)
        self._briefing = briefing_of(session.environment)

    def reset(self, task: str | None = None, seed: int | None = None, **_row: Any) -> str:
        """Takes a whole dataset row, and returns the text that TRL appends to its prompt."""
        environment = self._session.environment
        played = None if seed is None else episode_seed(seed, training=self._training)
        return opening_text(environment, self._session.reset(environment.task(task), played))

    def act(self, action: str) -> str:
        """Take one step, and see what follows.

        Args:
            action: Your action, in the format that the instructions ask for.
        """
        # TRL shows the model whatever a tool raises, so a bad action costs a turn and no step.
        if self._session.running:
            seen = self._session.episode.now.observation
            # Models often pass JSON itself where a string of JSON was asked for.
            text = action if isinstance(action, str) else compact(action)
            self._session.step(self._briefing.parse(text, seen))
        return shown_text(self._session.environment, self._session.episode)

    def get_reward(self) -> float:
        """The score, once an episode that the model left has been played out."""
        return score_if_left(self._session.environment, self._session.episode)
