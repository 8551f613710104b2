"""Learn a policy, grade it beside the baselines, and keep the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from aepo.application.environment import Environment
from aepo.application.grading.evaluate import DEFAULT_EPISODES, Evaluate, check_episodes
from aepo.application.grading.report import evaluation_json
from aepo.application.policies.base import Policy
from aepo.application.policies.baselines import RandomPolicy, RulePolicy
from aepo.application.policies.saved import (
    has_lag_model,
    restore_lag_model,
    restore_policy,
    with_lag_model,
)
from aepo.application.ports import RandomSource
from aepo.application.seeds import checked_seed
from aepo.application.simulator import Simulator
from aepo.application.training.lag_fitting import fit_lag_model, held_out_errors
from aepo.application.training.ports import Learner, ResultStore, Watcher, WorldModel
from aepo.domain.task import AnyTask

METRICS_VERSION = 1


@dataclass(frozen=True)
class Train:
    evaluate: Evaluate
    make_simulator: Callable[[], Simulator]
    make_world_model: Callable[[int], WorldModel]
    randomness: RandomSource

    def __call__(
        self,
        learner: Learner,
        environment: Environment,
        task: AnyTask | None,
        seed: int,
        store: ResultStore,
        watcher: Watcher,
        episodes: int = DEFAULT_EPISODES,
        held_out: Sequence[AnyTask] = (),
    ) -> dict[str, Any]:
        """Returns the metrics. What is graded is restored from exactly what is saved."""
        check_episodes(episodes)
        seed = checked_seed(seed)
        store.check_writable()
        saved, curve, milestones = learner.learn(environment, task, seed, watcher)

        tasks = [task] if task else environment.tasks
        random = RandomPolicy(environment.codec, self.randomness)
        trained = restore_policy(saved, "trained", environment.codec)
        policies: list[Policy] = [random, RulePolicy("heuristic", environment.heuristic), trained]
        metrics = {"version": METRICS_VERSION} | evaluation_json(
            self.evaluate([*tasks, *held_out], policies, episodes)
        )
        if environment.compiled:
            simulator, players = self.make_simulator(), [random, trained]
            if not has_lag_model(saved):
                world_model, generator = (
                    self.make_world_model(seed),
                    self.randomness.generator(seed),
                )
                model = fit_lag_model(world_model, simulator, tasks, players, generator)
                saved = with_lag_model(saved, model)
            model = restore_lag_model(saved, "trained")
            errors = held_out_errors(model, simulator, held_out or tasks, players)
            metrics["world_model"] = errors._asdict()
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
