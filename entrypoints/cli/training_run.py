"""One training, from names and numbers to a result directory. `train` and `sweep` share it."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aepo.adapters.files.checkpoint_files import CheckpointFiles
from aepo.application.environment import Environment
from aepo.application.grading.evaluate import check_episodes
from aepo.application.seeds import checked_seed
from aepo.application.training.ports import Watcher
from aepo.application.training.settings import settings_from_text
from aepo.application.training.sweep import TrainingRun
from aepo.domain.errors import InvalidInputError
from aepo.domain.task import AnyTask
from aepo.entrypoints.cli.chosen_task import chosen_names
from aepo.entrypoints.cli.container import SETTINGS, CliContainer


def described_run(arguments: Namespace) -> TrainingRun:
    """With default settings and seed 0."""
    names = chosen_names(arguments)
    agent = arguments.agent or ("q" if CliContainer.catalog().named(names[0]).compiled else "ppo")
    return TrainingRun(*names, agent, {}, 0, arguments.episodes, arguments.device)


def check(run: TrainingRun) -> tuple[Environment, AnyTask | None, object]:
    """Refuses a run that is sure to fail. Otherwise, its environment, task and settings."""
    environment = CliContainer.catalog().named(run.env)
    task = None if run.task is None and not run.options else environment.task(run.task, run.options)
    check_episodes(run.episodes)
    checked_seed(run.seed)
    if run.agent == "q" and run.device != "cpu":
        raise InvalidInputError("--device needs --agent ppo")
    own = environment.ppo_settings if run.agent == "ppo" else {}
    given = {name: str(value) for name, value in own.items()} | dict(run.settings)
    return environment, task, settings_from_text(SETTINGS[run.agent], given)


def carry_out(
    run: TrainingRun,
    out: Path,
    watcher: Watcher,
    *,
    resume: bool = False,
    audit: Path | None = None,
    recording: Sequence[AnyTask] = (),
) -> tuple[dict[str, Any], Path | None]:
    """The metrics, and where an earlier result in `out` is now kept.

    A `recording` is a task to train on in place of the run's, then tasks only to be graded on.
    """
    environment, task, settings = check(run)
    task = recording[0] if recording else task
    container, checkpoints = CliContainer(), CheckpointFiles(out, resume=resume)
    if run.agent == "q":
        if resume:
            raise InvalidInputError("--resume needs --agent ppo")
        # Only the learner is audited: grading thousands of episodes into the trail would bury it.
        learner = CliContainer(audit_path=audit).q_learner(settings)
    else:
        if audit:
            raise InvalidInputError(
                "--audit needs --agent q; audit a ppo policy with aepo evaluate"
            )
        learner = container.ppo_learner(settings, checkpoints, device=run.device)
    store = container.result_directory(out)
    metrics = container.train()(
        learner, environment, task, run.seed, store, watcher, run.episodes, recording[1:]
    )
    checkpoints.discard()
    return metrics, store.earlier
