"""The environments' wiring, which the containers that need them start from.

Adapters that are slow to import are imported inside the functions that build them.
"""

import os

from dependency_injector import containers, providers

from aepo.adapters.learning.policy_choice import choose_policy
from aepo.adapters.learning.policy_names import PolicyNames
from aepo.adapters.simulation.clock import MonotonicClock
from aepo.adapters.simulation.randomness import CounterRandomSource
from aepo.application.research.episodes.environment import Catalog, Environment
from aepo.application.research.episodes.episode import AuditTrail
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.evaluate import Evaluate
from aepo.application.research.evaluation.grade import Grade
from aepo.application.research.evaluation.runners import (
    EpisodeRunner,
    FastestRunner,
    InterpretedRunner,
)
from aepo.application.research.registration import Registration
from aepo.entrypoints.registry import CATALOG, TELEMETRY_ENV


def _audit_trail(
    catalog: Catalog[Environment], path: str | os.PathLike[str] | None
) -> AuditTrail | None:
    if path is None:
        return None
    from aepo.adapters.storage.audit_trail import JsonLinesAuditTrail

    return JsonLinesAuditTrail(path, catalog)


def _runner(
    randomness: RandomSource, catalog: Catalog[Environment], audit: AuditTrail | None = None
) -> EpisodeRunner:
    """Compiled episodes leave no trail, so an audited run has none of them."""
    interpreted = InterpretedRunner.open(randomness, audit)
    return interpreted if audit else FastestRunner(interpreted, catalog)


class CoreContainer(containers.DeclarativeContainer):
    """It holds nothing of any one run, so a process needs only one."""

    catalog = providers.Object(CATALOG)
    randomness = providers.Singleton(CounterRandomSource)
    clock = providers.Singleton(MonotonicClock)
    policies = providers.Singleton(PolicyNames, randomness, catalog)

    audit_trail = providers.Factory(_audit_trail, catalog)
    session = providers.Factory(Session.open, randomness=randomness)
    runner = providers.Factory(_runner, randomness, catalog)
    evaluate = providers.Factory(Evaluate, runner)
    grade = providers.Factory(Grade, randomness=randomness, baseline=policies.provided.baseline)

    telemetry_env = providers.Object(TELEMETRY_ENV)
    telemetry = providers.Singleton(Registration.load_telemetry, telemetry_env)
    choose_policy = providers.Callable(choose_policy, policies, telemetry_env)
