"""One training, from names and numbers to a result directory. `train` and `sweep` share it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from aepo.adapters.storage.checkpoint_files import CheckpointFiles
from aepo.application.research.episodes.seeds import checked_seed
from aepo.application.research.evaluation.evaluate import check_episodes
from aepo.application.research.registration import Registration
from aepo.application.research.training.method import LearningMethod
from aepo.application.research.training.ports import ProgressListener
from aepo.application.research.training.settings import settings_from_text
from aepo.application.research.training.sweep import TrainingRun
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.chosen_task import chosen_names
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.settings import LearningSettings, TaskChoice
from aepo.entrypoints.registry import CATALOG


def described_run(settings: LearningSettings) -> TrainingRun:
    """With default settings and seed 0."""
    choice, changes = settings.choice, dict(settings.option)
    if settings.site:
        choice = _for_a_site(choice)
        # An agent that has met every site within the fit's intervals depends less on the fit.
        changes = {"site": settings.site, "intervals": True} | changes
    env, task, options = chosen_names(choice)
    environment = CATALOG.named(env)
    options |= environment.read_files(changes)
    if changes and not (task or choice.scenario):
        raise InvalidInputError("--option needs --task, since it trains on one task")
    agent = settings.agent or environment.learner().name
    return TrainingRun(env, task, options, agent, {}, 0, settings.episodes, settings.device)


def _for_a_site(choice: TaskChoice) -> TaskChoice:
    able = {each.name: each.site_task for each in CATALOG if each.site_task}
    env = choice.env or next(iter(able))
    if env not in able or choice.scenario:
        raise InvalidInputError(f"--site is for --env {' or '.join(able)}, and takes no --scenario")
    return TaskChoice(env, choice.task or able[env], None)


def check(run: TrainingRun) -> tuple[Registration, AnyTask | None, object]:
    """Refuses a run that is sure to fail. Otherwise, its environment, task and settings."""
    environment = CATALOG.named(run.env)
    task = None if run.task is None and not run.options else environment.task(run.task, run.options)
    check_episodes(run.episodes)
    checked_seed(run.seed)
    method = environment.learner(run.agent)
    if run.device != "cpu":
        _require("--device", environment, method, lambda each: each.uses_device)
    return environment, task, settings_from_text(method.defaults, run.settings)


def _require(
    flag: str,
    environment: Registration,
    method: LearningMethod,
    has_it: Callable[[LearningMethod], bool],
    otherwise: str = "",
) -> None:
    if not has_it(method):
        able = " or ".join(each.name for each in environment.learners if has_it(each))
        problem = f"needs --agent {able}" if able else f"is for no agent of {environment.name}"
        raise InvalidInputError(f"{flag} {problem}{otherwise}")


def carry_out(
    run: TrainingRun,
    out: Path,
    listener: ProgressListener,
    *,
    resume: bool = False,
    audit: Path | None = None,
) -> tuple[dict[str, Any], Path | None]:
    """The metrics, and where an earlier result in `out` is now kept."""
    environment, task, settings = check(run)
    method = environment.learner(run.agent)
    if resume:
        _require("--resume", environment, method, lambda each: each.resumes)
    if audit:
        instead = f"; audit a {method.name} policy with aepo evaluate"
        _require("--audit", environment, method, lambda each: each.audits, instead)
    container, checkpoints = cli_container(), CheckpointFiles(out, resume=resume)
    # Only the learner is audited: grading thousands of episodes into the trail would bury it.
    make_session = partial(container.session, audit=container.audit_trail(audit), policy="learner")
    tools = container.training_tools(checkpoints, make_session, device=run.device)
    fit_world_model = (
        environment.world_model(environment, tools) if environment.world_model else None
    )
    learner, store = (
        method.make_learner(settings, environment, tools),
        container.result_directory(out),
    )
    metrics = container.train(method.restore, fit_world_model)(
        learner, environment, task, run.seed, store, listener, run.episodes
    )
    checkpoints.discard()
    return metrics, store.earlier
