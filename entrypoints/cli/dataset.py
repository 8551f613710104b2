"""`aepo dataset`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from aepo.adapters.datasets.chat import write_transcripts
from aepo.adapters.extras import require_extra
from aepo.application.research.demonstrations import FELL_BACK, KEPT, SCORED_LOW, Demonstrate
from aepo.application.research.evaluation.evaluate import check_sample
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.language import LLM, ModelPolicy
from aepo.application.research.registration import Registration
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.chosen_task import chosen_tasks
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.language_model import language_policy
from aepo.entrypoints.cli.model_run import state_cost
from aepo.entrypoints.cli.output import console, print_json, say
from aepo.entrypoints.cli.overwriting import check_output
from aepo.entrypoints.cli.settings import ModelSettings, TaskChoice


@dataclass(frozen=True)
class Settings:
    choice: TaskChoice
    option: Sequence[tuple[str, object]]
    policy: str
    episodes: int
    seed: int
    min_score: float
    format: str
    out: Path
    model: ModelSettings
    json: bool


def _tasks(settings: Settings) -> tuple[Registration, Sequence[AnyTask]]:
    environment, tasks = chosen_tasks(settings.choice, settings.option)
    if settings.choice.task or settings.choice.scenario:
        return environment, tasks
    left_out = (*environment.trained_only_by_name, *environment.held_out)
    usual = [task for task in tasks if task.name not in left_out]
    return environment, usual[:1] if settings.format == "minari" else usual


def _policy(settings: Settings, environment: Registration, tasks: Sequence[AnyTask]) -> Policy:
    container = cli_container()
    if settings.policy != LLM:
        named: Policy = container.policies().resolve(settings.policy, environment)
        return named
    policy = ModelPolicy(language_policy(container, environment, settings.model))
    state_cost([(task, settings.episodes) for task in tasks])
    return policy


def run(settings: Settings) -> int:
    environment, tasks = _tasks(settings)
    check_sample(settings.episodes, settings.seed)
    if settings.out.exists():
        raise InvalidInputError(f"--out: {settings.out} exists, and a dataset is never replaced")
    check_output("--out", settings.out)
    policy = _policy(settings, environment, tasks)
    session = cli_container().session(environment, policy=policy.name)
    demonstrate = Demonstrate(session, policy, settings.min_score)
    played = demonstrate(tasks, settings.episodes, settings.seed)
    # What a user's policy prints must not spoil the results.
    with redirect_stdout(sys.stderr), console(stderr=True).status("Playing"):
        if settings.format == "minari":
            require_extra("minari", "--format minari")
            from aepo.adapters.datasets.minari_folder import write_minari

            write_minari(settings.out, environment, tasks[0], policy.name, played)
        else:
            write_transcripts(settings.out, environment, played)
    counts = {fate: demonstrate.counts[fate] for fate in (KEPT, SCORED_LOW, FELL_BACK)}
    names = [task.name for task in tasks]
    if settings.json:
        print_json({"out": str(settings.out), "env": environment.name, "tasks": names, **counts})
        return 0
    say(f"{settings.out} holds {counts[KEPT]:,} episodes of {', '.join(names)}.")
    if counts[SCORED_LOW] or counts[FELL_BACK]:
        say(
            f"Left out: {counts[SCORED_LOW]:,} under --min-score,"
            f" and {counts[FELL_BACK]:,} with a fallback."
        )
    return 0
