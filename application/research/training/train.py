"""Learn a policy, grade it beside the baselines, and keep the result."""

from dataclasses import dataclass
from typing import Any

from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.seeds import checked_seed
from aepo.application.research.evaluation.evaluate import DEFAULT_EPISODES, Evaluate, check_episodes
from aepo.application.research.evaluation.report import evaluation_json
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.baselines import RandomPolicy, RulePolicy
from aepo.application.research.policies.saved import Restore
from aepo.application.research.training.ports import (
    Learner,
    ProgressListener,
    ResultStore,
    WorldModelFitter,
)
from aepo.domain.environments.core.task import AnyTask

METRICS_VERSION = 1


@dataclass(frozen=True)
class Train:
    evaluate: Evaluate
    randomness: RandomSource
    restore: Restore
    fit_world_model: WorldModelFitter | None = None

    def __call__(
        self,
        learner: Learner,
        environment: Environment,
        task: AnyTask | None,
        seed: int,
        store: ResultStore,
        listener: ProgressListener,
        episodes: int = DEFAULT_EPISODES,
    ) -> dict[str, Any]:
        """Returns the metrics. What is graded is restored from exactly what is saved."""
        check_episodes(episodes)
        seed = checked_seed(seed)
        store.check_writable()
        saved, curve, milestones = learner.learn(environment, task, seed, listener)

        tasks = [task] if task else environment.training_tasks
        random = RandomPolicy(environment.numeric, self.randomness)
        trained = self.restore(saved, "trained", environment.numeric)
        policies: list[Policy] = [random, RulePolicy("heuristic", environment.heuristic), trained]
        metrics = {"version": METRICS_VERSION} | evaluation_json(
            self.evaluate(tasks, policies, episodes)
        )
        if self.fit_world_model:
            saved, metrics["world_model"] = self.fit_world_model(
                saved, tasks, [random, trained], seed
            )
        metrics["training"] = {
            "agent": saved.agent,
            "seed": seed,
            "tasks": list(saved.tasks),
            "settings": dict(saved.settings),
            "episodes": curve[-1].episodes,
            "steps": curve[-1].steps,
            "seconds": curve[-1].seconds,
            "milestones": [milestone._asdict() for milestone in milestones],
        }
        store.save(saved, {**metrics, "curve": [point._asdict() for point in curve]})
        return metrics
