"""The library's public classes: adapters with their dependencies supplied."""

import os
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode, VectorEnv

from aepo._container import LibraryContainer
from aepo.adapters.files.scenario_file import reading_scenario_files
from aepo.adapters.gymnasium.discrete import DiscreteActions
from aepo.adapters.gymnasium.single import SessionEnv
from aepo.adapters.schemas.forensics import ForensicsAction, ForensicsObservation
from aepo.adapters.schemas.ledger import LedgerAction, LedgerObservation
from aepo.adapters.schemas.rail import AEPOAction, AEPOObservation
from aepo.adapters.schemas.root_cause import RootCauseAction, RootCauseObservation
from aepo.adapters.schemas.tool_env import ToolSession
from aepo.adapters.schemas.triage import TriageAction, TriageObservation
from aepo.adapters.schemas.typed_env import TypedSession
from aepo.application.session import Preferences, Session
from aepo.domain.errors import InvalidInputError

__all__ = [
    "AEPOAction",
    "AEPOObservation",
    "DiscreteActions",
    "ForensicsAction",
    "ForensicsObservation",
    "GymEnv",
    "LedgerAction",
    "LedgerObservation",
    "RootCauseAction",
    "RootCauseObservation",
    "TriageAction",
    "TriageObservation",
    "TrlEnv",
    "TypedEnv",
    "UnifiedFintechEnv",
    "make_sb3_vec_env",
    "make_vector_env",
]

FilePath = str | os.PathLike[str]


def _open(env: str, audit: FilePath | None, options: dict[str, Any]) -> tuple[Session, Preferences]:
    container = LibraryContainer(audit_path=audit)
    environment = reading_scenario_files(container.catalog().named(env))
    preferences = Preferences().updated(environment, options)
    return container.callers_session(environment), preferences


class GymEnv(SessionEnv):
    """What `gymnasium.make` builds. Other keywords are the options that `reset` takes."""

    def __init__(
        self,
        env: str,
        render_mode: str | None = None,
        audit: FilePath | None = None,
        **options: Any,
    ) -> None:
        super().__init__(*_open(env, audit, options), render_mode)


class UnifiedFintechEnv(TypedSession[AEPOObservation, AEPOAction]):
    """The rail in raw units. Other keywords are the options that `reset` takes."""

    def __init__(self, *, env: str = "rail", audit: FilePath | None = None, **options: Any) -> None:
        super().__init__(*_open(env, audit, options))


class TrlEnv(ToolSession):
    """For TRL's `environment_factory`. A dataset row may hold `task` and `seed`."""

    def __init__(self, env: str = "rail", *, audit: FilePath | None = None) -> None:
        session, _ = _open(env, audit, {})
        super().__init__(session)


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
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    """What `gymnasium.make_vec` builds."""
    if render_mode is not None or {"adaptive", "audit"} & options.keys():
        raise InvalidInputError(
            'rendering, adaptive play and the audit trail need vectorization_mode="sync"'
        )
    container = LibraryContainer()
    environment = reading_scenario_files(container.catalog().named(env))
    vector: VectorEnv[Any, Any, Any] = container.vector_env(
        environment=environment,
        task=environment.task(task, options),
        num_envs=num_envs,
        threads=threads,
        autoreset_mode=autoreset_mode,
    )
    return vector


def make_sb3_vec_env(gym_id: str = "aepo/Rail-v0", num_envs: int = 1, **options: Any) -> Any:
    """The compiled rail as a Stable-Baselines3 VecEnv. It takes `gymnasium.make_vec`'s keywords."""
    from aepo.adapters.sb3.vec_env import CompiledVecEnv

    mode = AutoresetMode.SAME_STEP
    return CompiledVecEnv(
        gymnasium.make_vec(gym_id, num_envs, "vector_entry_point", autoreset_mode=mode, **options)
    )
