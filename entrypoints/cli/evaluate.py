"""`aepo evaluate`."""

import sys
from contextlib import redirect_stdout
from typing import Any

from aepo.adapters.learning.policy_names import for_task
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.evaluate import (
    DEFAULT_EPISODES,
    DEFAULT_FIRST_SEED,
    GRADED_EPISODES,
    Evaluate,
    check_sample,
    sample_seeds,
)
from aepo.application.research.evaluation.model_runner import ModelRunner
from aepo.application.research.evaluation.reliability import usage_json
from aepo.application.research.evaluation.runners import EpisodeRunner
from aepo.application.research.evaluation.suite import SUITE_EPISODES, Case, suite_cases
from aepo.application.research.policies.base import FALLBACK, VETO, Policy
from aepo.application.research.policies.language import LLM, ModelPolicy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import AepoError, InvalidInputError
from aepo.entrypoints.cli.chosen_task import chosen_tasks
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.grading_output import print_grades
from aepo.entrypoints.cli.language_model import language_policy, model_settings
from aepo.entrypoints.cli.model_run import behind_veto, run_settings, start_run, state_cost
from aepo.entrypoints.cli.output import console, print_json
from aepo.entrypoints.cli.settings import EvaluateSettings
from aepo.entrypoints.registry import CATALOG


def _cases(settings: EvaluateSettings) -> list[Case]:
    choice = settings.choice
    if not settings.suite:
        return [Case(task) for task in chosen_tasks(choice, settings.option)[1]]
    if choice.scenario or settings.option:
        raise InvalidInputError("the suite's tasks are fixed: drop --scenario and --option")
    return suite_cases(CATALOG, choice.env, choice.task)


def _episodes(settings: EvaluateSettings) -> int:
    if settings.episodes is not None:
        return settings.episodes
    if LLM in settings.policy:
        return GRADED_EPISODES
    return SUITE_EPISODES if settings.suite else DEFAULT_EPISODES


def _first_seed(settings: EvaluateSettings) -> int | None:
    """None is each task's graded ten, which a language model would otherwise play as well."""
    if settings.seed is not None:
        return settings.seed
    cheapest = settings.suite and LLM in settings.policy and settings.episodes is None
    return None if cheapest else DEFAULT_FIRST_SEED


def _played(task: AnyTask, episodes: int, seed: int | None) -> int:
    return len({*sample_seeds(task, episodes, seed), *sample_seeds(task, GRADED_EPISODES, None)})


def _policies(settings: EvaluateSettings, task: AnyTask) -> dict[str, Policy]:
    container, environment = cli_container(), CATALOG.named(task.env)
    policies: dict[str, Policy] = {}
    for name in settings.policy:
        if name == LLM:
            policies[name] = ModelPolicy(language_policy(container, environment, settings.model))
        else:
            policy = container.policies().resolve(filled := for_task(name, task), environment)
            policies[policy.name if filled == name else name] = policy
    if settings.veto is not None:
        for name, policy in list(policies.items()):
            policies[f"{name}+{VETO}"] = behind_veto(policy, settings.veto, environment)
    return policies


def _report(settings: EvaluateSettings) -> dict[str, Any]:
    container, cases, episodes = cli_container(), _cases(settings), _episodes(settings)
    flags, tasks = settings.run, [case.task for case in cases]
    if settings.iqm and settings.veto is not None:
        raise InvalidInputError("--iqm takes no --veto")
    if LLM not in settings.policy and (flags.trials > 1 or flags.record or flags.resume):
        raise InvalidInputError("--trials, --record and --resume need --policy llm")
    check_sample(episodes, seed := _first_seed(settings))
    players = {(task.env, task.name): _policies(settings, task) for task in tasks}
    methods = {"runs": [*next(iter(players.values()))]} if settings.iqm else {}
    audit = container.audit_trail(settings.audit)

    def graded(runner: EpisodeRunner) -> dict[str, Any]:
        with console(stderr=True).status("Playing (a first run also compiles the rules)"):
            report: dict[str, Any] = container.grade(Evaluate(runner))(
                cases, lambda task: players[task.env, task.name], episodes, seed, methods
            )
        return report

    if LLM not in settings.policy:
        return graded(container.runner(audit))

    def open_session(task: AnyTask, policy: str) -> Session:
        return container.session(CATALOG.named(task.env), audit=audit, policy=policy)

    model = model_settings(settings.model)
    sample = {"episodes": episodes, "seed": seed, "trials": flags.trials}
    run = start_run(
        flags, run_settings(model, tasks, command="evaluate", **sample, veto=settings.veto)
    )
    rounds = flags.trials * (1 if settings.veto is None else 2)
    state_cost([(task, rounds * _played(task, episodes, seed)) for task in tasks])
    others = container.runner(audit)
    report = graded(ModelRunner(others, open_session, run, settings.concurrency, flags.trials))
    return report | {"model": model | {"usage": usage_json(run.finished.values())}}


def run(settings: EvaluateSettings) -> int:
    # What a user's policy prints must not spoil the results.
    with redirect_stdout(sys.stderr):
        report = _report(settings)
    changes = {"options": dict(settings.option)} if settings.option else {}
    (print_json if settings.json else print_grades)(report | changes)
    asked = [result for result in report["results"] if result["policy"] == LLM]
    if asked and all(result["flags"].get(FALLBACK) == result["steps"] for result in asked):
        raise AepoError("the model chose no action: every step was a random fallback")
    return 0
