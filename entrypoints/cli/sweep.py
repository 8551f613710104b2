"""`aepo sweep`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadpoolctl import threadpool_limits

from aepo.adapters.extras import require_extra
from aepo.adapters.reports.sweep_plot import draw_sweep
from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.sweep_directory import SweepDirectory
from aepo.adapters.workers.local_workers import LocalWorkers
from aepo.adapters.workers.ray_workers import RayWorkers
from aepo.application.research.training.sweep import Files, Sweep, TrainingRun, grid
from aepo.application.workers import Workers
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.output import interval, print_json, print_table, say
from aepo.entrypoints.cli.settings import (
    SweepSettings,
)
from aepo.entrypoints.cli.training_run import carry_out, check, described_run

SUMMARY_VERSION = 1


class _Unwatched:
    def advanced(self, share_done: float, point: object) -> None: ...
    def reached(self, milestone: object) -> None: ...


def train_elsewhere(training: TrainingRun) -> Files | str:
    """What a worker runs. A failure is an answer too, so that the other runs go on."""
    try:
        with threadpool_limits(1, "blas"), TemporaryDirectory() as scratch:
            carry_out(training, Path(scratch), _Unwatched())
            return {file.name: file.read_bytes() for file in Path(scratch).iterdir()}
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def _print_summary(summary: Mapping[str, Any]) -> None:
    print_table(
        "Mean scores over seeds",
        2,
        ["settings", "task", "seeds", "score", "95% interval"],
        [
            [
                each["settings"],
                each["task"],
                str(len(each["runs"])),
                f"{each['score']:.3f}",
                interval(each["ci95"]),
            ]
            for each in summary["results"]
        ],
    )
    for failure in summary["failures"]:
        say(f"Failed: {failure['settings']}, seed {failure['seed']}: {failure['error']}")


def run(settings: SweepSettings) -> int:
    choices = {name: [each.strip() for each in values.split(",")] for name, values in settings.set}
    runs = grid(described_run(settings), choices, settings.seeds)
    for each in runs:
        check(each)
    if settings.workers is not None and settings.workers < 1:
        raise InvalidInputError(f"--workers must be at least 1, not {settings.workers}")
    require_extra("train", "training")
    container, out = cli_container(), settings.out
    container.result_directory(out).check_writable()
    workers: Workers[TrainingRun, Files]
    if settings.ray_address:
        workers = RayWorkers(
            train_elsewhere, settings.ray_address, lambda run: run.device.startswith("cuda")
        )
    else:
        workers = LocalWorkers(train_elsewhere, settings.workers or os.cpu_count() or 1)

    sweep = Sweep(workers, SweepDirectory(out))
    summary = sweep(runs, lambda line: say(line, stderr=True))
    summary["version"] = SUMMARY_VERSION
    write_atomically(out / "sweep.json", json.dumps(summary, indent=1).encode())
    (print_json if settings.json else _print_summary)(summary)
    if summary["results"]:
        write_atomically(out / "sweep.png", draw_sweep(summary["results"]))
        say(f"The plot is {out / 'sweep.png'}.", stderr=True)
    return 1 if summary["failures"] else 0
