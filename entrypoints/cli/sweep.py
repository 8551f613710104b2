"""`aepo sweep`."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadpoolctl import threadpool_limits

from aepo.adapters.files.atomic import write_atomically
from aepo.adapters.matplotlib.sweep_plot import draw_sweep
from aepo.application.training.sweep import Files, TrainingRun, Workers, grid
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.container import CliContainer
from aepo.entrypoints.cli.output import interval, print_json, print_table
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
        print(f"Failed: {failure['settings']}, seed {failure['seed']}: {failure['error']}")


def run(arguments: Namespace) -> int:
    choices = {name: [each.strip() for each in values.split(",")] for name, values in arguments.set}
    runs = grid(described_run(arguments), choices, arguments.seeds)
    for each in runs:
        check(each)
    if arguments.workers is not None and arguments.workers < 1:
        raise InvalidInputError(f"--workers must be at least 1, not {arguments.workers}")
    container, out = CliContainer(), arguments.out
    container.result_directory(out).check_writable()
    workers: Workers
    if arguments.ray_address:
        workers = container.ray_workers(train_elsewhere, arguments.ray_address)
    else:
        workers = container.local_workers(train_elsewhere, arguments.workers or os.cpu_count() or 1)

    sweep = container.sweep(workers, container.sweep_directory(out))
    summary = sweep(runs, lambda line: print(line, file=sys.stderr))
    summary["version"] = SUMMARY_VERSION
    write_atomically(out / "sweep.json", json.dumps(summary, indent=1).encode())
    (print_json if arguments.json else _print_summary)(summary)
    if summary["results"]:
        write_atomically(out / "sweep.png", draw_sweep(summary["results"]))
        print(f"The plot is {out / 'sweep.png'}.", file=sys.stderr)
    return 1 if summary["failures"] else 0
