"""The library's public classes: adapters with their dependencies supplied."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.vector import AutoresetMode, VectorEnv

from aepo._container import library_container
from aepo._evaluate import evaluate
from aepo.adapters.environments.forensics.codec import ForensicsAction, ForensicsObservation
from aepo.adapters.environments.ledger.codec import LedgerAction, LedgerObservation
from aepo.adapters.environments.rail.codec import AEPOAction, AEPOObservation
from aepo.adapters.environments.root_cause.codec import RootCauseAction, RootCauseObservation
from aepo.adapters.environments.triage.codec import TriageAction, TriageObservation
from aepo.adapters.extras import require_extra
from aepo.adapters.rl.compiled_batch_env import CompiledBatchEnv
from aepo.adapters.rl.discrete_actions import DiscreteActions
from aepo.adapters.rl.keywords import checked_flag
from aepo.adapters.rl.make_vec import make_vec
from aepo.adapters.rl.single_env import SessionEnv
from aepo.adapters.rl.text_env import TextEnv
from aepo.adapters.rl.trl_env import ToolSession
from aepo.adapters.rl.trl_tools import with_named_tools
from aepo.adapters.rl.typed_env import TypedSession
from aepo.adapters.storage.scenario_file import reading_scenario_files
from aepo.application.research.episodes.session import Preferences, Session
from aepo.domain.errors import InvalidInputError

__all__ = [
    "AEPOAction",
    "AEPOObservation",
    "DiscreteActions",
    "ForensicsAction",
    "ForensicsObservation",
    "GymEnv",
    "GymTextEnv",
    "LedgerAction",
    "LedgerObservation",
    "RootCauseAction",
    "RootCauseObservation",
    "TriageAction",
    "TriageObservation",
    "TrlEnv",
    "TypedEnv",
    "UnifiedFintechEnv",
    "evaluate",
    "make_parallel_env",
    "make_sb3_vec_env",
    "make_vec",
    "make_vector_env",
]

FilePath = str | os.PathLike[str]
Ranges = Mapping[str, Sequence[float]]


def _open(env: str, audit: FilePath | None, options: dict[str, Any]) -> tuple[Session, Preferences]:
    container = library_container()
    environment = reading_scenario_files(container.catalog().named(env))
    preferences = Preferences().updated(environment, options)
    return container.callers_session(environment, audit=container.audit_trail(audit)), preferences


class GymEnv(SessionEnv):
    """What `gymnasium.make` builds. Other keywords are the options that `reset` takes."""

    def __init__(
        self,
        env: str,
        render_mode: str | None = None,
        audit: FilePath | None = None,
        *,
        training: bool = False,
        numeric_info: bool = False,
        compiled: bool | None = None,
        ranges: Ranges | None = None,
        **options: Any,
    ) -> None:
        if "autoreset_mode" in options:
            raise InvalidInputError(
                "Gymnasium gave autoreset_mode to a single environment:"
                " put it in vector_kwargs, or use aepo.make_vec"
            )
        if "tasks" in options:
            raise InvalidInputError("tasks is for a compiled vector environment: give one task")
        if compiled is not None:
            checked_flag("compiled", compiled)
        if audit is not None and ranges is not None:
            raise InvalidInputError("an audit trail can't record what is drawn from ranges")
        if compiled and (audit is not None or render_mode or options.get("adaptive")):
            raise InvalidInputError(
                "rendering, adaptive play and the audit trail are interpreted: drop compiled=True"
            )
        super().__init__(
            *_open(env, audit, options),
            render_mode,
            training=training,
            numeric_info=numeric_info,
            compiled=compiled if audit is None else False,
            ranges=ranges,
        )


class GymTextEnv(TextEnv):
    """What `gymnasium.make` builds for an environment of text and tools."""

    def __init__(
        self,
        env: str,
        render_mode: str | None = None,
        audit: FilePath | None = None,
        *,
        training: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(*_open(env, audit, options), render_mode, training=training)


class UnifiedFintechEnv(TypedSession[AEPOObservation, AEPOAction]):
    """The rail in raw units. Other keywords are the options that `reset` takes."""

    def __init__(self, *, env: str = "rail", audit: FilePath | None = None, **options: Any) -> None:
        super().__init__(*_open(env, audit, options))


class TrlEnv(ToolSession):
    """For TRL's `environment_factory`. A dataset row may hold `task` and `seed`."""

    def __new__(cls, env: str = "rail", **_keywords: Any) -> "TrlEnv":
        toolbox = library_container().catalog().named(env).toolbox
        return object.__new__(with_named_tools(cls, toolbox.tools) if toolbox else cls)

    def __init__(
        self, env: str = "rail", *, audit: FilePath | None = None, training: bool = True
    ) -> None:
        session, _ = _open(env, audit, {})
        super().__init__(session, training)


class TypedEnv(TypedSession[Any, Any]):
    """Any environment, by its `--env` name. Other keywords are the options that `reset` takes."""

    def __init__(self, env: str, *, audit: FilePath | None = None, **options: Any) -> None:
        super().__init__(*_open(env, audit, options))


def make_vector_env(
    env: str,
    num_envs: int = 1,
    threads: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    task: str | None = None,
    render_mode: None = None,
    *,
    max_episode_steps: int | None = None,
    training: bool = False,
    numeric_info: bool = False,
    disable_env_checker: bool | None = None,
    compiled: bool | None = None,
    tasks: Sequence[str | Mapping[str, Any]] | None = None,
    ranges: Ranges | None = None,
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    """What `gymnasium.make_vec` builds for compiled rules.

    It takes the single environment's keywords, but has no checker and is always compiled.
    """
    if render_mode is not None or {"adaptive", "audit"} & options.keys():
        raise InvalidInputError(
            'rendering, adaptive play and the audit trail need vectorization_mode="sync"'
        )
    if compiled is not None and not checked_flag("compiled", compiled):
        raise InvalidInputError('compiled=False needs vectorization_mode="sync"')
    if tasks is not None and (task is not None or options):
        raise InvalidInputError(
            f"with tasks, put {next(iter(options), 'task')} inside each of them, not beside them"
        )
    container = library_container()
    environment = reading_scenario_files(container.catalog().named(env))
    chosen, randomness = environment.task(task, options), container.randomness()
    return CompiledBatchEnv(
        environment,
        randomness,
        chosen,
        num_envs,
        threads,
        autoreset_mode,
        max_episode_steps=max_episode_steps,
        training=training,
        numeric_info=numeric_info,
        tasks=tasks,
        ranges=ranges,
    )


def make_parallel_env(
    *,
    incentives: str = "own",
    attacker: bool = False,
    budget: float | None = None,
    training: bool = False,
    render_mode: str | None = None,
    **options: Any,
) -> Any:
    """The pipeline as a PettingZoo `ParallelEnv`, for `risk`, `sre` and perhaps an `attacker`.

    `incentives` is "own" or "shared". `budget` is the attacker's, in minutes of a crude botnet as
    large as the usual traffic. Other keywords are the options that `aepo/Pipeline-v0` takes.
    """
    require_extra("pettingzoo", "make_parallel_env")
    from aepo.adapters.environments.switch.parallel_env import PipelineParallelEnv

    container = library_container()
    return PipelineParallelEnv(
        reading_scenario_files(container.catalog().named("pipeline")),
        container.randomness(),
        options,
        incentives=incentives,
        attacker=attacker,
        budget=budget,
        training=training,
        render_mode=render_mode,
    )


def make_sb3_vec_env(gym_id: str = "aepo/Rail-v0", num_envs: int = 1, **options: Any) -> Any:
    """A Stable-Baselines3 VecEnv, compiled if the rules are.

    It takes `make_vec`'s keywords, but `training` is on unless you turn it off.
    """
    require_extra("sb3", "make_sb3_vec_env")
    from aepo.adapters.rl.sb3_vec_env import as_sb3_vec_env

    if "autoreset_mode" in options:
        raise InvalidInputError(
            "Stable-Baselines3 always resets on the same step: drop autoreset_mode"
        )
    options.setdefault("training", True)
    return as_sb3_vec_env(
        make_vec(gym_id, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    )
