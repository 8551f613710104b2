"""The policies that a remote client may name, and watch play an episode."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.episode import (
    ApplyDecision,
    Episode,
    NoAuditTrail,
    ResetEpisode,
)
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.policies.base import Policy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError


@dataclass(frozen=True)
class BuiltInPolicies:
    randomness: RandomSource
    names: Callable[[Environment], list[str]]
    find_policy: Callable[[str, Environment], Policy]

    def play(
        self, environment: Environment, name: str, task: AnyTask, seed: int
    ) -> Iterator[tuple[Any, Episode]]:
        """The opening, then each action and the episode after it. No part of the players' trail."""
        policy, unaudited = self.named(name, environment), NoAuditTrail()
        episode = ResetEpisode(self.randomness, unaudited)(task, seed, policy.name)
        act, apply = policy.start(task, seed), ApplyDecision(unaudited)
        yield None, episode
        while not episode.done:
            action = act(episode.now.observation).action
            episode = apply(episode, action)
            yield action, episode

    def named(self, name: str, environment: Environment) -> Policy:
        if name not in (names := self.names(environment)):
            raise InvalidInputError(f"policy: choose from {', '.join(names)}")
        return self.find_policy(name, environment)
