"""The three use cases that every episode goes through, whoever plays it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.seeds import checked_seed
from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.core.task import AnyTask, Campaign, Dice, TimeStep
from aepo.domain.errors import EpisodeNotRunningError


class Setting(NamedTuple):
    """What is fixed when an episode opens."""

    id: str
    task: AnyTask
    seed: int
    policy: str
    dice: Dice
    key: str = ""
    """Tells the episode from others of its id, if the player chose the id."""


class Episode(NamedTuple):
    """Immutable, so a refused action cannot leave it half changed."""

    setting: Setting
    now: TimeStep[Any, Any]
    steps_taken: int = 0

    @property
    def done(self) -> bool:
        return self.now.terminated or self.now.truncated

    @property
    def score(self) -> float:
        return self.setting.task.score(self.now.state)

    def info(self) -> dict[str, Any]:
        return self.setting.task.info(self.now.state)

    def truth(self) -> dict[str, Any]:
        return self.setting.task.truth(self.now.state)


_episode = from_fields(Episode)


class AuditTrail(Protocol):
    """Is told of every reset, step and close, so that it can keep a record.

    If it raises, the reset or step has not happened.
    """

    def opened(self, episode: Episode) -> None: ...
    def stepped(self, episode: Episode, action: Any, flags: Sequence[str]) -> None: ...
    def closed(self, episode: Episode) -> None: ...


class NoAuditTrail:
    """Keeps no record."""

    def opened(self, episode: Episode) -> None: ...
    def stepped(self, episode: Episode, action: Any, flags: Sequence[str]) -> None: ...
    def closed(self, episode: Episode) -> None: ...


@dataclass(frozen=True)
class ResetEpisode:
    randomness: RandomSource
    audit: AuditTrail

    def __call__(
        self, task: AnyTask, seed: int, policy: str, episode_id: str | None = None
    ) -> Episode:
        seed = checked_seed(seed)
        dice = self.randomness.dice(seed)
        fresh = self.randomness.fresh_id()
        setting = Setting(
            episode_id or fresh, task, seed, policy, dice, fresh if episode_id else ""
        )
        episode = Episode(setting, task.start(dice))
        self.audit.opened(episode)
        return episode


@dataclass(frozen=True)
class ApplyDecision:
    audit: AuditTrail

    def __call__(self, episode: Episode, action: Any, flags: Sequence[str] = ()) -> Episode:
        setting, now, steps_taken = episode
        if now.terminated or now.truncated:
            raise EpisodeNotRunningError("the episode has ended: reset before the next step")
        now = setting.task.step(now.state, action, setting.dice)
        after = _episode((setting, now, steps_taken + 1))
        self.audit.stepped(after, action, flags)
        return after


@dataclass(frozen=True)
class CloseEpisode:
    audit: AuditTrail

    def __call__(
        self, episode: Episode, campaign: Campaign | None = None, *, may_promote: bool = False
    ) -> Campaign | None:
        """Records the score, and returns the campaign as that score leaves it."""
        self.audit.closed(episode)
        return campaign.after(episode.score, may_promote=may_promote) if campaign else None
