"""What a language model's run is likely to cost, worked out before its first call."""

from collections.abc import Iterator
from typing import NamedTuple

from aepo.application.research.episodes.briefing import Briefing
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.episodes.session import Session
from aepo.domain.environments.core.task import AnyTask

# Our prompts are mostly JSON and digits, which take more tokens than prose does.
CHARACTERS_PER_TOKEN = 2.5


class Cost(NamedTuple):
    calls: int
    input_tokens: int


def _turns(session: Session, task: AnyTask, briefing: Briefing) -> Iterator[tuple[int, int]]:
    """The lengths of what the heuristic is shown at each step, and of its reply."""
    rule, episode = session.environment.heuristic(task), session.reset(task, FIRST_TRAINING_SEED)
    while not episode.done:
        seen = episode.now.observation
        action = rule(seen)
        shown = seen.text if session.environment.toolbox else briefing.describe(seen)
        yield len(shown), len(briefing.write(action))
        episode = session.step(action)


def episode_cost(
    environment: Environment,
    task: AnyTask,
    briefing: Briefing,
    instructions: str,
    randomness: RandomSource,
) -> Cost:
    """For a model that takes as many steps as the heuristic. Each call resends its memory."""
    turns = list(_turns(Session.open(environment, randomness), task, briefing))
    memory = len(turns) if environment.toolbox else briefing.memory_for(task)
    characters = sum(
        len(instructions) + shown + sum(map(sum, turns[max(0, step - memory) : step]))
        for step, (shown, _) in enumerate(turns)
    )
    return Cost(len(turns), round(characters / CHARACTERS_PER_TOKEN))
