"""`aepo train`."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from aepo.adapters.files.result_directory import PLOT_FILE, ResultDirectory
from aepo.application.training.settings import settings_from_text
from aepo.entrypoints.cli.container import SETTINGS, CliContainer
from aepo.entrypoints.cli.output import console, print_evaluation, print_json
from aepo.entrypoints.cli.progress import TrainingProgress


def _print_findings(metrics: Mapping[str, Any], store: ResultDirectory) -> None:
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
    print(f"The policy is {store.path}, and the plot is {store.path / PLOT_FILE}.")


def run(arguments: Namespace) -> int:
    # Only the learner is audited: grading thousands of episodes into the trail would bury it.
    container = CliContainer()
    environment = container.catalog().named(arguments.env)
    task = None if arguments.task is None else environment.task(arguments.task)
    settings = settings_from_text(SETTINGS[arguments.agent], dict(arguments.set))
    learner = CliContainer(audit_path=arguments.audit).learners(arguments.agent, settings)
    store = container.result_directory(arguments.out)
    with TrainingProgress() as progress:
        metrics = container.train()(
            learner, environment, task, arguments.seed, store, progress, arguments.episodes
        )
    if store.earlier:
        console(stderr=True).print(f"The earlier result is kept in {store.earlier}.")
    if arguments.json:
        print_json(metrics)
    else:
        print_evaluation(metrics)
        _print_findings(metrics, store)
    return 0
