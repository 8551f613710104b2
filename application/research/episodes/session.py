"""One player's run of episodes in one environment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.episode import (
    ApplyDecision,
    AuditTrail,
    CloseEpisode,
    Episode,
    NoAuditTrail,
    ResetEpisode,
)
from aepo.application.research.episodes.ports import RandomSource
from aepo.domain.environments.core.task import AnyTask, Campaign
from aepo.domain.errors import EpisodeNotRunningError, InvalidInputError


@dataclass
class Session:
    environment: Environment
    randomness: RandomSource
    reset_episode: ResetEpisode
    apply_decision: ApplyDecision
    close_episode: CloseEpisode
    policy: str = "external"
    actions: list[Any] = field(default_factory=list, init=False)
    """Those taken in this episode."""
    _episode: Episode | None = field(default=None, init=False)
    _campaign: Campaign | None = field(default=None, init=False)
    _may_promote: bool = field(default=False, init=False)

    @classmethod
    def open(
        cls,
        environment: Environment,
        randomness: RandomSource,
        audit: AuditTrail | None = None,
        policy: str = "external",
    ) -> "Session":
        """`policy` is what the audit trail calls the player."""
        audit = audit or NoAuditTrail()
        use_cases = ResetEpisode(randomness, audit), ApplyDecision(audit), CloseEpisode(audit)
        return cls(environment, randomness, *use_cases, policy)

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise EpisodeNotRunningError("there is no episode yet: reset first")
        return self._episode

    @property
    def started(self) -> bool:
        return self._episode is not None

    @property
    def running(self) -> bool:
        return self._episode is not None and not self._episode.done

    @property
    def running_episode(self) -> Episode:
        if self.episode.done:
            raise EpisodeNotRunningError("the episode has ended: reset first")
        return self.episode

    def reset(
        self,
        task: AnyTask | None = None,
        seed: int | None = None,
        *,
        adaptive: bool = False,
        episode_id: str | None = None,
    ) -> Episode:
        """Without a seed, the episode follows from the last one's. Adaptive play goes on for as
        long as every reset asks for it; naming a task then leaves only the adversary on."""
        campaign = (self._campaign or self.environment.campaign) if adaptive else None
        if adaptive and campaign is None:
            raise InvalidInputError(f"{self.environment.name} has no adaptive play")
        chosen = campaign.next_task(task) if campaign else task or self.environment.task()
        if seed is None:
            seed = self.randomness.seed_after(self._episode.setting.seed if self._episode else None)
        self._episode = self.reset_episode(chosen, seed, self.policy, episode_id)
        self._campaign, self._may_promote = campaign, task is None
        self.actions = []
        return self._episode

    def step(self, action: Any, flags: Sequence[str] = ()) -> Episode:
        episode = self._episode = self.apply_decision(self.episode, action, flags)
        self.actions.append(action)
        if episode.now.terminated or episode.now.truncated:
            self._campaign = self.close_episode(
                episode, self._campaign, may_promote=self._may_promote
            )
        return episode

    def leave(self) -> Episode:
        """The player of an environment of tools stops, and the rest is played out."""
        assert self.environment.toolbox
        return self.step(self.environment.toolbox.stop)


@dataclass(frozen=True)
class Preferences:
    """What a library user chose, which holds until a reset's options change it."""

    task: AnyTask | None = None
    adaptive: bool = False

    def updated(self, environment: Environment, options: Mapping[str, Any]) -> "Preferences":
        rest = dict(options)
        adaptive = rest.pop("adaptive", self.adaptive)
        if not isinstance(adaptive, bool):
            raise InvalidInputError(f"adaptive must be true or false, not {adaptive!r}")
        if not rest:
            return Preferences(self.task, adaptive)
        if "task" not in rest and self.task:
            return Preferences(environment.configure(self.task, rest), adaptive)
        name = rest.pop("task", None)
        return Preferences(
            environment.task(name, rest) if name is not None or rest else None, adaptive
        )
