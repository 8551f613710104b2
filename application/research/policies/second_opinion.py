"""What a policy would do next in an episode that someone else is playing."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aepo.application.research.episodes.session import Session
from aepo.application.research.policies.base import Policy, batch_actor
from aepo.domain.errors import InvalidInputError

MAX_ADVISED_STEPS = 1000


def _observations(session: Session) -> Iterator[Any]:
    """Played again from the seed, so that a session need keep nothing but its actions."""
    task, dice = session.episode.setting.task, session.episode.setting.dice
    now = task.start(dice)
    yield now.observation
    for action in session.actions:
        now = task.step(now.state, action, dice)
        yield now.observation


def second_opinion(session: Session, policy: Policy) -> Any:
    """A policy may remember, so it is shown all that was really seen and done.

    The observation must be a record of floats, and the action one of numbered options.
    """
    episode, codec = session.running_episode, session.environment.numeric
    if episode.steps_taken >= MAX_ADVISED_STEPS:
        raise InvalidInputError(f"advice covers an episode's first {MAX_ADVISED_STEPS:,} steps")
    seeds, record = np.array([episode.setting.seed]), type(episode.now.observation)
    act = batch_actor(policy, episode.setting.task, seeds, record._make)
    taken = [None, *(np.array([action]) for action in session.actions)]
    for observation, previous in zip(_observations(session), taken, strict=True):
        choices = act(codec.observation_array(observation)[None], previous)
    return codec.action_from_numbers(tuple(choices.actions[0].tolist()), observation)
