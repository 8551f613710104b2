"""Plays a session's episodes on the compiled rules when that pays, unseen by the player."""

from typing import Any

from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.session import Session
from aepo.application.research.episodes.solo import Solo
from aepo.domain.environments.core.task import AnyTask


class SoloSession:
    """While `solo` plays, the session is left behind. Whoever asks for its episode has it replay
    the actions so far, and the rest of that episode is interpreted.

    `compiled` is True to wait for the compiler, False never to use it, and None to leave it open.
    """

    def __init__(self, session: Session, compiled: bool | None) -> None:
        self.solo: Solo | None = None
        self.actions: list[Any] = []
        """Those that `solo` has taken in this episode."""
        self.ended = False
        self._session, self._compiled = session, compiled
        self._idle: Solo | None = None
        self._seed = 0

    def __getstate__(self) -> dict[str, Any]:
        self.caught_up()
        return vars(self) | {"_idle": None}

    @property
    def seed(self) -> int | None:
        if self.solo:
            return self._seed
        return self._session.episode.setting.seed if self._session.started else None

    @property
    def episode(self) -> Episode:
        return self.caught_up().episode

    def caught_up(self) -> Session:
        if self.solo:
            self._session.reset(self.solo.task, self._seed)
            for action in self.actions:
                self._session.step(action)
            self.solo = None
        return self._session

    def take_over(self, task: AnyTask, seed: int) -> Solo | None:
        """What is to start this episode, unless it is left to the interpreter."""
        source, solo = self._session.environment.solo, self._idle
        if source is None or self._compiled is False:
            return None
        if solo is None or solo.task is not task:
            if self._compiled:
                solo = source.compiled(task)
            else:
                solo = source.if_worthwhile(task, len(self._session.actions))
        if solo:
            self.solo = self._idle = solo
            self._seed, self.actions, self.ended = seed, [], False
        return solo
