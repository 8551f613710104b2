"""An environment in the shape that TRL's `GRPOTrainer(environment_factory=...)` pools."""

from typing import Any

from aepo.adapters.rl.keywords import checked_flag
from aepo.adapters.rl.seeding import episode_seed
from aepo.adapters.schemas.briefing import briefing_of, compact
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.session import Session
from aepo.application.research.episodes.unattended import score_if_left


class ToolSession:
    """TRL offers the model every public method but `reset` and `get_reward`, so add none."""

    def __init__(self, session: Session, training: bool) -> None:
        self._session, self._training = session, checked_flag("training", training)
        self._briefing = briefing_of(session.environment)

    def reset(self, task: str | None = None, seed: int | None = None, **_row: Any) -> str:
        """Takes a whole dataset row, and returns the text that TRL appends to its prompt."""
        chosen = self._open(task, seed).setting.task
        how = "Give each reply as the `action` of the `act` tool, until the episode is over."
        return f"\n\n{self._briefing.instructions(chosen)}\n\n{how}\n\n{self._view()}"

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
        return self._view()

    def get_reward(self) -> float:
        """The score, once an episode that the model left has been played out."""
        return score_if_left(self._session.environment, self._session.episode)

    def _open(self, task: str | None, seed: int | None) -> Episode:
        played = None if seed is None else episode_seed(seed, training=self._training)
        return self._session.reset(self._session.environment.task(task), played)

    def _view(self) -> str:
        episode = self._session.episode
        if episode.done:
            return "The episode is over."
        return f"Step {episode.steps_taken + 1}\n{self._briefing.describe(episode.now.observation)}"
