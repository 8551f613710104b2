"""The whole application: every environment under /envs, and the first at the root as well."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response

from aepo.adapters.console import pages
from aepo.adapters.server import board_routes, docs_page, routes
from aepo.adapters.server.backtest_routes import add_backtest_routes
from aepo.adapters.server.bearer import RequireToken
from aepo.adapters.server.bodies import BoundedBodies
from aepo.adapters.server.documented import DocumentedApp
from aepo.adapters.server.grading import Grading, refuse_console
from aepo.adapters.server.jobs.threads import JobRunner
from aepo.adapters.server.jobs.tools import Tools
from aepo.adapters.server.served import ServedEnvironment
from aepo.adapters.server.service import Service
from aepo.adapters.server.turnstile import PlayersFirst
from aepo.adapters.server.wire import error_response
from aepo.domain.errors import AepoError

# OpenEnv reads this as the version of its own standard, and wants 1.x.
API_VERSION = "1.0.0"
_PUBLIC_PATHS = ("/", "/health", "/openapi.json", *docs_page.PATHS)
_SWEEP_SECONDS = 1.0


def build_app(
    tools: Tools,
    service: Service,
    runner: JobRunner,
    version: str,
    token: str | None,
    grading: Grading | None = None,
) -> DocumentedApp:
    catalog = tools.catalog
    paths = {environment.name: f"/envs/{environment.name}" for environment in catalog}

    async def refuse(_request: Request, error: Exception) -> Response:
        service.refused(error)
        await service.pause_if_busy(error)
        return error_response(error)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(min(_SWEEP_SECONDS, service.pool.idle_seconds))
            service.pool.expire()

    @asynccontextmanager
    async def sweeping(_app: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(sweep())
        yield
        sweeper.cancel()

    def app_for(served: ServedEnvironment, base: str, **settings: Any) -> DocumentedApp:
        app = DocumentedApp(
            needs_token=token is not None,
            title=f"AEPO: {served.environment.name}",
            description=f"{served.environment.summary} OpenEnv's WebSocket is at `ws`.",
            version=API_VERSION,
            exception_handlers={AepoError: refuse},
            **settings,
        )
        docs_page.add_docs(app)
        routes.add_episode_routes(app, served)
        routes.add_session_routes(app, served)
        if not grading:
            routes.add_baseline_route(app, served)
            board_routes.add_board_routes(app, served, tools.policies)
        routes.add_description_routes(app, served, paths, base)
        return app

    environments = [ServedEnvironment(each, service, version, grading) for each in catalog]
    root = app_for(environments[0], "", lifespan=sweeping)
    if grading:
        refuse_console(root)
    else:
        add_backtest_routes(root, service, runner)
        pages.add_console(root, catalog)
    for served in environments:
        base = paths[served.environment.name]
        root.mount(base, app_for(served, base))
    root.add_middleware(BoundedBodies, deadlines=service.deadlines)
    root.add_middleware(PlayersFirst, turnstile=service.turnstile)
    if token is not None:
        public = {base + path for base in ("", *paths.values()) for path in _PUBLIC_PATHS}
        public |= pages.paths(catalog)
        root.add_middleware(
            RequireToken, token=token, is_public=public.__contains__, refused=service.refused
        )
    return root
