"""The server's wiring."""

from typing import Any

from dependency_injector import containers, providers

from aepo import __version__
from aepo.adapters.learning.policy_names import PolicyNames
from aepo.adapters.server.app import build_app
from aepo.adapters.server.jobs.threads import JobThreads
from aepo.adapters.server.jobs.tools import Tools
from aepo.adapters.server.service import Player, Service
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.session_pool import (
    DEFAULT_CAPACITY,
    DEFAULT_CASE_MEGABYTES,
    DEFAULT_IDLE_SECONDS,
    SessionPool,
)
from aepo.application.research.evaluation.baseline import Baseline
from aepo.application.research.evaluation.evaluate import Evaluate
from aepo.application.research.evaluation.runners import InterpretedRunner
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.entrypoints.wiring import CoreContainer as Core


def _baseline(randomness: RandomSource, names: PolicyNames) -> Baseline:
    """Interpreted, so that no request waits for a compiler, and no part of the players' trail."""
    return Baseline(Evaluate(InterpretedRunner.open(randomness)), names.resolve)


def _built_in(randomness: RandomSource, names: PolicyNames) -> BuiltInPolicies:
    return BuiltInPolicies(randomness, names.built_in, names.resolve)


def _use_cases() -> Any:
    from aepo.entrypoints.pipeline.container import pipeline_container

    return pipeline_container().use_cases()


@containers.copy(Core)
class ServerContainer(Core):
    """`aepo serve` builds one, with its flags in place of the first six values."""

    audit_path: providers.Provider[Any] = providers.Object(None)
    token: providers.Provider[Any] = providers.Object(None)
    grading: providers.Provider[Any] = providers.Object(None)
    capacity = providers.Object(DEFAULT_CAPACITY)
    idle_seconds = providers.Object(DEFAULT_IDLE_SECONDS)
    case_megabytes = providers.Object(DEFAULT_CASE_MEGABYTES)

    audit = providers.Singleton(Core.audit_trail, audit_path)
    player = providers.Factory(Player, providers.Factory(Core.session, audit=audit).provider)
    pool: providers.Provider[SessionPool[Player]] = providers.Singleton(
        SessionPool, player.provider, Core.clock, Core.randomness, capacity, idle_seconds
    )
    baseline = providers.Factory(_baseline, Core.randomness, Core.policies)
    built_in = providers.Factory(_built_in, Core.randomness, Core.policies)
    tools = providers.Singleton(Tools, Core.catalog, baseline, built_in, _use_cases)
    # In this process, unless it is given a `JobProcess`.
    job_runner: providers.Provider[Any] = providers.Singleton(JobThreads, tools)
    service = providers.Singleton(Service, pool, job_runner, case_megabytes)
    app = providers.Singleton(build_app, tools, service, job_runner, __version__, token, grading)
