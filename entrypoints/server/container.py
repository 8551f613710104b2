"""The server's wiring."""

import pkgutil
from collections.abc import Callable
from typing import Any

from dependency_injector import containers, providers

from aepo import __version__
from aepo.adapters.fastapi.app import build_app
from aepo.adapters.fastapi.backtests import Backtests
from aepo.adapters.fastapi.service import Seat, Service
from aepo.application.environment import Catalog
from aepo.application.episodes import ApplyDecision, CloseEpisode, NoAuditTrail, ResetEpisode
from aepo.application.grading.baseline import Baseline
from aepo.application.grading.evaluate import Evaluate
from aepo.application.grading.runners import InterpretedRunner
from aepo.application.lobby import DEFAULT_CAPACITY, DEFAULT_IDLE_SECONDS, Lobby
from aepo.application.ports import RandomSource
from aepo.application.watching.agents import Agents
from aepo.entrypoints.core import CoreContainer as Core
from aepo.entrypoints.policy_names import PolicyNames


def _baseline(randomness: RandomSource, catalog: Catalog) -> Baseline:
    """Interpreted, so that no request waits for a compiler, and no part of the players' trail."""
    unaudited = NoAuditTrail()
    runner = InterpretedRunner(
        ResetEpisode(randomness, unaudited), ApplyDecision(unaudited), CloseEpisode(unaudited)
    )
    return Baseline(Evaluate(runner), PolicyNames(randomness, catalog).resolve)


def _agents(randomness: RandomSource, catalog: Catalog) -> Agents:
    names = PolicyNames(randomness, catalog)
    return Agents(randomness, names.built_in, names.resolve)


def _backtests() -> Backtests:
    """Imported on first use, so that the readers of recordings don't slow the server's start."""

    def later(name: str) -> Callable[..., Any]:
        return lambda *args: pkgutil.resolve_name(f"aepo.entrypoints.backtesting:{name}")(*args)

    return Backtests(later("example_recording"), later("inspect_upload"), later("backtest_upload"))


@containers.copy(Core)
class ServerContainer(Core):
    token: providers.Provider[Any] = providers.Object(None)
    capacity = providers.Object(DEFAULT_CAPACITY)
    idle_seconds = providers.Object(DEFAULT_IDLE_SECONDS)

    seat = providers.Factory(Seat, Core.session.provider)
    lobby: providers.Provider[Lobby[Seat]] = providers.Singleton(
        Lobby, seat.provider, Core.clock, Core.randomness, capacity, idle_seconds
    )
    service = providers.Singleton(Service, lobby)
    baseline = providers.Factory(_baseline, Core.randomness, Core.catalog)
    agents = providers.Factory(_agents, Core.randomness, Core.catalog)
    backtests = providers.Factory(_backtests)
    app = providers.Singleton(
        build_app, Core.catalog, service, baseline, agents, backtests, __version__, token
    )
