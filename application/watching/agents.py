"""What a built-in policy would do: in someone else's episode, or in a whole one of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from aepo.application.environment import Environment
from aepo.application.episodes import ApplyDecision, Episode, NoAuditTrail, ResetEpisode
from aepo.application.policies.base import Policy, start_rail_batch
from aepo.application.ports import RandomSource
from aepo.application.session import Session
from aepo.domain.errors import InvalidInputError
from aepo.domain.task import AnyTask

MAX_ADVISED_STEPS = 1000
# Not the episode's, which foretells its luck.
_ADVISERS_SEED = 0


def _observations(session: Session) -> Iterator[Any]:
    """Played again from the seed, so that a session need keep nothing but its actions."""
    task, dice = session.episode.setting.task, session.episode.setting.dice
    now = task.start(dice)
    yield now.observation
    for action in session.actions:
        now = task.step(now.state, action, dice)
        yield now.observation


@dataclass(frozen=True)
class Agents:
    randomness: RandomSource
    names: Callable[[Environment], list[str]]
    find_policy: Callable[[str, Environment], Policy]

    def advise(self, session: Session, name: str) -> Any:
        """On the rail. A policy may remember, so it is shown all that was really seen and done."""
        episode, codec = session.running_episode, session.environment.codec
        if episode.steps_taken >= MAX_ADVISED_STEPS:
            raise InvalidInputError(f"advice covers an episode's first {MAX_ADVISED_STEPS:,} steps")
        policy = self._built_in(name, session.environment)
        act = start_rail_batch(policy, episode.setting.task, np.array([_ADVISERS_SEED]))
        taken = [None, *(np.array([action]) for action in session.actions)]
        for observation, previous in zip(_observations(session), taken, strict=True):
            choices = act(codec.observation_array(observation)[None], previous)
        return codec.action_from_numbers(tuple(choices.actions[0].tolist()), observation)

    def play(
        self, environment: Environment, name: str, task: AnyTask, seed: int
    ) -> Iterator[tuple[Any, Episode]]:
        """The opening, then each action and the episode after it. No part of the players' trail."""
        policy, unaudited = self._built_in(name, environment), NoAuditTrail()
        episode = ResetEpisode(self.randomness, unaudited)(task, seed, policy.name)
        act, apply = policy.start(task, seed), ApplyDecision(unaudited)
        yield None, episode
        while not episode.done:
            action = act(episode.now.observation).action
            episode = apply(episode, action)
            yield action, episode

    def _built_in(self, name: str, environment: Environment) -> Policy:
        if name not in (names := self.names(environment)):
            raise InvalidInputError(f"policy: choose from {', '.join(names)}")
        return self.find_policy(name, environment)
