"""`aepo train`."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from aepo.adapters.files.mapping_file import read_mapping
from aepo.adapters.files.result_directory import PLOT_FILE
from aepo.application.backtest.findings import cautions
from aepo.application.backtest.lessons import training_and_held_out
from aepo.application.backtest.windows import recover
from aepo.domain.errors import InvalidInputError
from aepo.domain.rail.priced import ENV
from aepo.domain.task import AnyTask
from aepo.entrypoints.backtesting import recording_from
from aepo.entrypoints.cli.output import console, print_evaluation, print_json
from aepo.entrypoints.cli.progress import TrainingProgress
from aepo.entrypoints.cli.telemetry import content_of, default_action
from aepo.entrypoints.cli.training_run import carry_out, described_run


def _print_findings(metrics: Mapping[str, Any], out: Path) -> None:
    training = metrics["training"]
    print(
        f"Trained on {training['episodes']:,} episodes ({training['steps']:,} steps)"
        f" in {training['seconds']:.0f} s."
    )
    for result in metrics["results"]:
        if result["policy"] == "trained" and (rate := result.get("blind_spot_rate")) is not None:
            print(
                f"On {result['task']} it answers {rate:.0%} of high-risk payments"
                " with Reject and SkipVerify (its blind spot rate)."
            )
    if (model := metrics.get("world_model")) and model["persistence_mse"]:
        ratio = model["mse"] / model["persistence_mse"]
        print(f'The lag model\'s held-out squared error is {ratio:.2f} of "next lag = this lag".')
    print(f"The policy is {out}, and the plot is {out / PLOT_FILE}.")


def _recording(arguments: Namespace) -> Sequence[AnyTask]:
    if arguments.recording is None:
        if arguments.mapping or arguments.default_action:
            raise InvalidInputError("--mapping and --default-action need --recording")
        return ()
    if arguments.task or arguments.scenario or arguments.audit or arguments.env not in (None, ENV):
        raise InvalidInputError(
            f"--recording trains on {ENV}, and takes no --task, --scenario or --audit"
        )
    arguments.env, arguments.agent = ENV, arguments.agent or "ppo"
    mapping = read_mapping(arguments.mapping)
    recording = recording_from(*content_of(arguments.recording), mapping)
    past = recover(recording, default_action(arguments.default_action))
    for caution in cautions(past):
        print("aepo:", caution, file=sys.stderr)
    return training_and_held_out(past)


def run(arguments: Namespace) -> int:
    recording = _recording(arguments)
    training = described_run(arguments)._replace(settings=dict(arguments.set), seed=arguments.seed)
    with TrainingProgress() as progress:
        metrics, earlier = carry_out(
            training,
            arguments.out,
            progress,
            resume=arguments.resume,
            audit=arguments.audit,
            recording=recording,
        )
    if earlier:
        console(stderr=True).print(f"The earlier result is kept in {earlier}.")
    if arguments.json:
        print_json(metrics)
    else:
        print_evaluation(metrics)
        _print_findings(metrics, arguments.out)
    return 0
