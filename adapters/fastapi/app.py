"""The whole application: every environment under /envs, and the first at the root as well."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response

from aepo.adapters.fastapi import console, routes, watching
from aepo.adapters.fastapi.backtests import Backtests, add_backtest_routes
from aepo.adapters.fastapi.bearer import RequireToken
from aepo.adapters.fastapi.desk import Desk
from aepo.adapters.fastapi.documented import DocumentedApp
from aepo.adapters.fastapi.service import Service
from aepo.adapters.fastapi.wire import error_response
from aepo.application.environment import Catalog
from aepo.application.grading.baseline import Baseline
from aepo.application.watching.agents import Agents
from aepo.domain.errors import AepoError

# OpenEnv reads this as the version of its own standard, and wants 1.x.
API_VERSION = "1.0.0"
_PUBLIC_PATHS = ("/", "/health", "/docs", "/openapi.json")
_SWEEP_SECONDS = 1.0


def build_app(
    catalog: Catalog,
    service: Service,
    baseline: Baseline,
    agents: Agents,
    backtests: Backtests,
    version: str,
    token: str | None,
) -> DocumentedApp:
    paths = {environment.name: f"/envs/{environment.name}" for environment in catalog}

    async def refuse(_request: Request, error: Exception) -> Response:
        service.refused(error)
        return error_response(error)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(min(_SWEEP_SECONDS, service.lobby.idle_seconds))
            service.lobby.expire()

    @asynccontextmanager
    async def sweeping(_app: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(sweep())
        yield
        sweeper.cancel()

    def app_for(desk: Desk, base: str, **settings: Any) -> DocumentedApp:
        app = DocumentedApp(
            needs_token=token is not None,
            title=f"AEPO: {desk.environment.name}",
            description=f"{desk.environment.summary} OpenEnv's WebSocket is at `ws`.",
            version=API_VERSION,
            exception_handlers={AepoError: refuse},
            **settings,
        )
        routes.add_episode_routes(app, desk)
        routes.add_session_routes(app, desk)
        routes.add_baseline_route(app, desk, baseline)
        watching.add_watching_routes(app, desk, agents)
        routes.add_description_routes(app, desk, paths, base)
        return app

    desks = [Desk(environment, service, version) for environment in catalog]
    root = app_for(desks[0], "", lifespan=sweeping)
    add_backtest_routes(root, service, backtests)
    console.add_console(root)
    for desk in desks:
        base = paths[desk.environment.name]
        root.mount(base, app_for(desk, base))
    if token is not None:
        public = {base + path for base in ("", *paths.values()) for path in _PUBLIC_PATHS}
        public |= console.paths()
        root.add_middleware(RequireToken, token=token, public_paths=public, service=service)
    return root
