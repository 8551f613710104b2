"""A policy's whole episodes on training seeds, for another policy to learn from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.evaluate import check_sample
from aepo.application.research.policies.base import FALLBACK, Policy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import AepoError

KEPT, FELL_BACK, SCORED_LOW = "kept", "fell_back", "scored_low"


class Demonstration(NamedTuple):
    moments: Sequence[Episode]
    """The opening, and the episode after each action."""
    actions: Sequence[Any]


@dataclass
class Demonstrate:
    session: Session
    policy: Policy
    least_score: float = 0.0
    counts: Counter[str] = field(default_factory=Counter)
    """What became of the episodes so far."""

    def __call__(
        self, tasks: Sequence[AnyTask], episodes: int, first_seed: int
    ) -> Iterator[Demonstration]:
        """An episode with a fallback is left out, or a learner would copy a random action."""
        check_sample(episodes, first_seed)
        for number in range(episodes):
            for task in tasks:
                played, fell_back = self._play(task, FIRST_TRAINING_SEED + first_seed + number)
                is_low = played.moments[-1].score < self.least_score
                self.counts[fate := FELL_BACK if fell_back else SCORED_LOW if is_low else KEPT] += 1
                if fate == KEPT:
                    yield played
        if not self.counts[KEPT]:
            raise AepoError(
                f"no episode was kept: {self.counts[SCORED_LOW]:,} scored under"
                f" {self.least_score:g}, and {self.counts[FELL_BACK]:,} had a fallback"
            )

    def _play(self, task: AnyTask, seed: int) -> tuple[Demonstration, bool]:
        moments, act = [self.session.reset(task, seed)], self.policy.start(task, seed)
        fell_back = False
        while not (moments[-1].done or fell_back):
            action, flags = act(moments[-1].now.observation)
            moments.append(self.session.step(action, flags))
            fell_back = FALLBACK in flags
        return Demonstration(moments, self.session.actions), fell_back
