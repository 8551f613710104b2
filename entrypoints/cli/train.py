"""`aepo train`."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aepo.adapters.files.result_directory import PLOT_FILE
from aepo.entrypoints.cli.output import console, print_evaluation, print_json
from aepo.entrypoints.cli.progress import TrainingProgress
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


def run(arguments: Namespace) -> int:
    training = described_run(arguments)._replace(settings=dict(arguments.set), seed=arguments.seed)
    with TrainingProgress() as progress:
        metrics, earlier = carry_out(
            training, arguments.out, progress, resume=arguments.resume, audit=arguments.audit
        )
    if earlier:
        console(stderr=True).print(f"The earlier result is kept in {earlier}.")
    if arguments.json:
        print_json(metrics)
    else:
        print_evaluation(metrics)
        _print_findings(metrics, arguments.out)
    return 0
