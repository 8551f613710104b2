"""What it takes to pass a task, for every grader."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from aepo.application.research.episodes.episode import Episode
from aepo.application.research.evaluation.statistics import Estimate
from aepo.domain.environments.core.task import AnyTask, Ratio

PASS, FAIL, UNCLEAR = "pass", "fail", "unclear"


@runtime_checkable
class Demanding(Protocol):
    """A task for which the pass mark is not enough."""

    def job_was_done(self, measures: Mapping[str, Ratio]) -> bool: ...


def passes(task: AnyTask, score: float, measures: Mapping[str, Ratio]) -> bool:
    return score >= task.pass_mark and (
        not isinstance(task, Demanding) or task.job_was_done(measures)
    )


def episode_passes(episode: Episode) -> bool:
    task = episode.setting.task
    return episode.done and passes(task, episode.score, task.measures(episode.now.state))


def sample_verdict(task: AnyTask, score: Estimate, measures: Mapping[str, Ratio]) -> str:
    """Unclear while the pass mark lies within the score's interval."""
    if not passes(task, score.high, measures):
        return FAIL
    return PASS if passes(task, score.low, measures) else UNCLEAR
