"""The wiring that every entrypoint's container starts from."""

import os
import pkgutil
from collections.abc import Callable
from typing import Any

from dependency_injector import containers, providers

from aepo.adapters.python.clock import MonotonicClock
from aepo.adapters.python.randomness import CounterRandomSource
from aepo.application.environment import Catalog
from aepo.application.episodes import ApplyDecision, CloseEpisode, NoAuditTrail, ResetEpisode
from aepo.application.grading.evaluate import Evaluate
from aepo.application.grading.runners import FastestRunner, InterpretedRunner, LockstepRunner
from aepo.application.ports import AuditTrail
from aepo.application.session import Session
from aepo.entrypoints.environments import ENVIRONMENTS


def on_demand(reference: str) -> Callable[..., Any]:
    """An adapter that is imported only when first built: torch and numba take seconds."""
    return lambda *args, **kwargs: pkgutil.resolve_name(f"aepo.adapters.{reference}")(
        *args, **kwargs
    )


def _audit_trail(path: str | os.PathLike[str] | None, catalog: Catalog) -> AuditTrail:
    if path is None:
        return NoAuditTrail()
    from aepo.adapters.structlog.audit_trail import JsonLinesAuditTrail

    return JsonLinesAuditTrail(path, catalog)


def _compiled_envs(catalog: Catalog, audit_path: object) -> frozenset[str]:
    """Compiled episodes leave no trail, so an audited run has none of them."""
    return frozenset(each.name for each in catalog if each.compiled and audit_path is None)


class CoreContainer(containers.DeclarativeContainer):
    audit_path: providers.Provider[Any] = providers.Object(None)

    catalog = providers.Object(Catalog(ENVIRONMENTS))
    randomness = providers.Singleton(CounterRandomSource)
    clock = providers.Singleton(MonotonicClock)
    audit = providers.Singleton(_audit_trail, audit_path, catalog)
    simulator = providers.Singleton(on_demand("numba.simulator:CompiledSimulator"))
    vector_env = providers.Factory(
        on_demand("gymnasium.vector:CompiledVectorEnv"), randomness=randomness
    )

    reset_episode = providers.Singleton(ResetEpisode, randomness, audit)
    apply_decision = providers.Singleton(ApplyDecision, audit)
    close_episode = providers.Singleton(CloseEpisode, audit)
    session = providers.Factory(
        Session,
        randomness=randomness,
        reset_episode=reset_episode,
        apply_decision=apply_decision,
        close_episode=close_episode,
    )

    interpreted_runner = providers.Factory(
        InterpretedRunner, reset_episode, apply_decision, close_episode
    )
    runner = providers.Factory(
        FastestRunner,
        interpreted_runner,
        providers.Factory(LockstepRunner, simulator).provider,
        providers.Callable(_compiled_envs, catalog, audit_path),
    )
    evaluate = providers.Factory(Evaluate, runner)
