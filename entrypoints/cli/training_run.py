"""One training, from names and numbers to a result directory. `train` and `sweep` share it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from aepo.adapters.files.checkpoint_files import CheckpointFiles
from aepo.application.training.ports import Watcher
from aepo.application.training.settings import settings_from_text
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.container import SETTINGS, CliContainer


class TrainingRun(NamedTuple):
    """Plain values, so that it can be sent to another process."""

    env: str
    task: str | None
    options: Mapping[str, Any]
    agent: str
    settings: Mapping[str, str]
    seed: int
    episodes: int
    device: str = "cpu"


def carry_out(
    run: TrainingRun,
    out: Path,
    watcher: Watcher,
    *,
    resume: bool = False,
    audit: Path | None = None,
) -> tuple[dict[str, Any], Path | None]:
    """The metrics, and where an earlier result in `out` is now kept."""
    container = CliContainer()
    environment = container.catalog().named(run.env)
    task = None if run.task is None else environment.task(run.task, run.options)
    settings: object = settings_from_text(SETTINGS[run.agent], run.settings)
    checkpoints = CheckpointFiles(out, resume=resume)
    if run.agent == "q":
        if resume or run.device != "cpu":
            raise InvalidInputError("--resume and --device need --agent ppo")
        # Only the learner is audited: grading thousands of episodes into the trail would bury it.
        learner = CliContainer(audit_path=audit).q_learner(settings)
    else:
        if audit:
            raise InvalidInputError(
                "--audit needs --agent q; audit a ppo policy with aepo evaluate"
            )
        learner = container.ppo_learner(settings, checkpoints, device=run.device)
    store = container.result_directory(out)
    metrics = container.train()(learner, environment, task, run.seed, store, watcher, run.episodes)
    checkpoints.discard()
    return metrics, store.earlier
