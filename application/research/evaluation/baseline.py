"""A named policy's scores, by default on each task's graded episodes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aepo.application.research.episodes.environment import Environment
from aepo.application.research.evaluation.evaluate import Evaluate
from aepo.application.research.evaluation.report import result_json
from aepo.application.research.policies.base import Policy


@dataclass(frozen=True)
class Baseline:
    evaluate: Evaluate
    find_policy: Callable[[str, Environment], Policy]

    def __call__(
        self,
        environment: Environment,
        policy_name: str,
        task_name: str | None,
        episodes: int,
        seed: int | None,
    ) -> list[dict[str, Any]]:
        policy = self.find_policy(policy_name, environment)
        tasks = environment.tasks if task_name is None else [environment.task(task_name)]
        results = []
        for task in tasks:
            first_seed = task.first_graded_seed if seed is None else seed
            results += self.evaluate([task], [policy], episodes, first_seed).results
        return [result_json(result) for result in results]
