"""Scores policies on the graded episodes and on a larger sample, all on the same seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED, checked_seed
from aepo.application.research.evaluation.passing import FAIL, passes, sample_verdict
from aepo.application.research.evaluation.runners import EpisodeRunner, Played
from aepo.application.research.evaluation.statistics import Estimate, estimate
from aepo.application.research.policies.base import FALLBACK, Policy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

GRADED_EPISODES = 10
DEFAULT_EPISODES = 1000
MAX_EPISODES = 10_000_000
DEFAULT_FIRST_SEED = 1000


class Result(NamedTuple):
    task: AnyTask
    policy: str
    episodes: int
    score: Estimate
    measures: Mapping[str, float | None]
    """None where the thing measured never came up."""
    steps: int
    flags: Mapping[str, int]
    graded_score: float
    passed: bool
    """By the graded ten."""
    sample_verdict: str
    scores: Floats
    """One for each seed of the sample."""
    details: Mapping[str, Any]


class PairedDifference(NamedTuple):
    task: AnyTask
    policy: str
    baseline: str
    gain: Estimate


class Evaluation(NamedTuple):
    results: list[Result]
    differences: list[PairedDifference]
    first_seed: int | None


def check_episodes(episodes: int) -> None:
    if not (isinstance(episodes, Integral) and 1 <= episodes <= MAX_EPISODES):
        raise InvalidInputError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {episodes!r}")


def check_sample(episodes: int, first_seed: int | None) -> None:
    check_episodes(episodes)
    if first_seed is not None:
        checked_seed(first_seed, FIRST_TRAINING_SEED - MAX_EPISODES)


def sample_seeds(task: AnyTask, episodes: int, first_seed: int | None) -> Ints:
    """With no first seed they begin at the task's graded ones."""
    return int(task.first_graded_seed if first_seed is None else first_seed) + np.arange(episodes)


def summarise(task: AnyTask, policy: str, sample: Played, graded: Played) -> Result:
    score, graded_score = estimate(sample.scores), float(graded.scores.mean())
    fell_back = FALLBACK in sample.flags
    return Result(
        task,
        policy,
        len(sample.scores),
        score,
        {name: part / whole if whole else None for name, (part, whole) in sample.measures.items()},
        sample.steps,
        sample.flags,
        graded_score,
        passed=passes(task, graded_score, graded.measures) and FALLBACK not in graded.flags,
        sample_verdict=FAIL if fell_back else sample_verdict(task, score, sample.measures),
        scores=sample.scores,
        details=sample.details,
    )


@dataclass(frozen=True)
class Evaluate:
    runner: EpisodeRunner

    def __call__(
        self,
        tasks: Sequence[AnyTask],
        policies: Sequence[Policy],
        episodes: int = DEFAULT_EPISODES,
        first_seed: int | None = DEFAULT_FIRST_SEED,
        names: Sequence[str] = (),
    ) -> Evaluation:
        """`names` stand in for the policies' own."""
        names = names or [policy.name for policy in policies]
        check_sample(episodes, first_seed)
        evaluation = Evaluation([], [], first_seed)
        for task in tasks:
            seeds = sample_seeds(task, episodes, first_seed)
            graded_seeds = sample_seeds(task, GRADED_EPISODES, None)
            scores = []
            for name, policy in zip(names, policies, strict=True):
                sample = self.runner.play(task, policy, seeds)
                same = np.array_equal(seeds, graded_seeds)
                graded = sample if same else self.runner.play(task, policy, graded_seeds)
                evaluation.results.append(summarise(task, name, sample, graded))
                scores.append((name, sample.scores))
            evaluation.differences.extend(
                PairedDifference(task, name, baseline, estimate(ours - theirs, lowest=-1.0))
                for (baseline, theirs), (name, ours) in combinations(scores, 2)
            )
        return evaluation
