"""`aepo train`."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from aepo.adapters.extras import require_extra
from aepo.adapters.reports.tensorboard_curves import TensorBoardCurves
from aepo.adapters.storage.result_directory import PLOT_FILE
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.output import console, print_evaluation, print_json, say, warn
from aepo.entrypoints.cli.progress import TrainingProgress
from aepo.entrypoints.cli.settings import (
    TrainSettings,
)
from aepo.entrypoints.cli.training_run import carry_out, check, described_run


def _print_findings(metrics: Mapping[str, Any], out: Path) -> None:
    training = metrics["training"]
    say(
        f"Trained on {training['episodes']:,} episodes ({training['steps']:,} steps)"
        f" in {training['seconds']:.0f} s."
    )
    for result in metrics["results"]:
        if result["policy"] == "trained" and (rate := result.get("blind_spot_rate")) is not None:
            say(
                f"On {result['task']} it answers {rate:.0%} of high-risk payments"
                " with Reject and SkipVerify (its blind spot rate)."
            )
    if (model := metrics.get("world_model")) and model["persistence_mse"]:
        ratio = model["mse"] / model["persistence_mse"]
        say(f'The lag model\'s held-out squared error is {ratio:.2f} of "next lag = this lag".')
    say(f"The policy is {out}, and the plot is {out / PLOT_FILE}.")


def _with_traffic_as_options(settings: TrainSettings) -> TrainSettings:
    """On a site, a recording is one more option of the task."""
    if not settings.site:
        raise InvalidInputError("--recording needs --site: `aepo fit RECORDING` makes one")
    warn("a site's agent is graded on the recording that it learned from; backtest it on another")
    files = {"recording": settings.recording, "mapping": settings.mapping}
    options = [*((name, path) for name, path in files.items() if path), *settings.option]
    return replace(settings, option=options, recording=None, mapping=None)


def run(settings: TrainSettings) -> int:
    if settings.recording:
        settings = _with_traffic_as_options(settings)
    elif settings.mapping:
        raise InvalidInputError("--mapping needs --recording")
    training = described_run(settings)._replace(settings=dict(settings.set), seed=settings.seed)
    check(training)  # A mistyped setting is named before anyone downloads torch for it.
    require_extra("train", "training")
    with TrainingProgress() as progress, ExitStack() as stack:
        curves = None
        if settings.tensorboard:
            curves = stack.enter_context(closing(TensorBoardCurves(settings.tensorboard, progress)))
        metrics, earlier = carry_out(
            training,
            settings.out,
            curves or progress,
            resume=settings.resume,
            audit=settings.audit,
        )
        if curves:
            curves.graded(metrics)
    if earlier:
        console(stderr=True).print(f"The earlier result is kept in {earlier}.")
    if settings.json:
        print_json(metrics)
    else:
        print_evaluation(metrics)
        _print_findings(metrics, settings.out)
    return 0
