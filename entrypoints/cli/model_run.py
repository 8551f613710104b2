"""What `evaluate` and `infer` share of a language model's run: its settings and its record."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from aepo import __version__
from aepo.adapters.schemas.briefing import briefing_of, instructions_for
from aepo.adapters.storage.run_record import open_run
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.evaluation.cost import episode_cost
from aepo.application.research.evaluation.records import Run
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.language import ModelPolicy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.output import say, warn
from aepo.entrypoints.cli.settings import RunSettings
from aepo.entrypoints.registry import CATALOG


def behind_veto(policy: Policy, model_name: str, environment: Environment) -> Policy:
    """A language model's calls can still be listened to."""
    veto = partial(
        cli_container().policies().vetoed, model_name=model_name, environment=environment
    )
    vetoed: Policy = veto(policy)
    if isinstance(policy, ModelPolicy):
        return replace(policy, wrap=veto, name=vetoed.name)
    return vetoed


def run_settings(
    model: Mapping[str, Any], tasks: Sequence[AnyTask], **others: object
) -> dict[str, Any]:
    """All that a resumed run must share with its record."""
    prompts = "".join(instructions_for(CATALOG.named(task.env), task) for task in tasks)
    return {
        **model,
        "tasks": [f"{task.env} {task.name}" for task in tasks],
        "options": [task.options() for task in tasks],
        "prompts": hashlib.sha256(prompts.encode()).hexdigest()[:16],
        **others,
    }


def state_cost(episodes: Sequence[tuple[AnyTask, int]]) -> None:
    """Before the first call, while Ctrl-C is still free."""
    calls = tokens = 0
    for task, count in episodes:
        environment = CATALOG.named(task.env)
        told = briefing_of(environment), instructions_for(environment, task)
        cost = episode_cost(environment, task, *told, cli_container().randomness())
        calls, tokens = calls + count * cost.calls, tokens + count * cost.input_tokens
    say(
        f"This run plays {sum(count for _, count in episodes):,} episodes, in roughly {calls:,}"
        f" calls and {float(f'{tokens:.2g}'):,.0f} input tokens. Ctrl-C stops it.",
        stderr=True,
    )


def start_run(flags: RunSettings, settings: Mapping[str, Any]) -> Run:
    if flags.trials > 1 and settings.get("temperature") == 0:
        warn("at temperature 0 the trials will hardly differ: see --temperature")
    if flags.record is None:
        if flags.resume:
            raise InvalidInputError("--resume needs the run's --record FILE")
        return Run()
    run = open_run(flags.record, settings, __version__, resume=flags.resume)
    if flags.resume:
        again = f", and {run.spoilt:,} that met an outage will be played again" * bool(run.spoilt)
        warn(f"resuming: {len(run.finished):,} episodes are finished{again}")
    return run
