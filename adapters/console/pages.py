"""Serves the console's files. Every address is relative, so a proxy may add a prefix or TLS."""

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from aepo.adapters.console.static_files import SHARED_FOLDER, Files
from aepo.application.research.registration import Registration

BACKTEST_SCRIPT = "backtest/screen.js"

_BACKTEST_FOLDER = Path(__file__).with_name("backtest") / "static"
Handler = Callable[[Request], Awaitable[Response]]


def _folders(environments: Iterable[Registration]) -> dict[str, Path]:
    """By address: each environment's own board, the backtest, and then the shared files."""
    boards = {
        f"/console/{each.name}": each.board.script.parent
        for each in environments
        if each.board.script
    }
    return boards | {"/console/backtest": _BACKTEST_FOLDER, "/console": SHARED_FOLDER}


def paths(environments: Iterable[Registration]) -> set[str]:
    """They need no token, since it is the page that asks for one."""
    folders = _folders(environments).items()
    names = (
        f"{address}/{file.relative_to(folder).as_posix()}"
        for address, folder in folders
        for file in folder.rglob("*.*")
    )
    return {"/console", "/console/", *names}


def add_console(app: FastAPI, environments: Iterable[Registration]) -> None:
    static = Files(directory=SHARED_FOLDER)

    async def page(request: Request) -> Response:
        return await static.get_response("page.html", request.scope)

    async def without_slash(_request: Request) -> Response:
        return RedirectResponse("../console")

    app.add_route("/console", page, include_in_schema=False)
    app.add_route("/console/", without_slash, include_in_schema=False)
    for address, folder in _folders(environments).items():
        app.mount(address, Files(directory=folder))


def for_browsers(otherwise: Handler, env: str, base: str) -> Handler:
    """Sends whoever asks for HTML from an environment's `base` to its place in the console."""
    target = "../" * base.count("/") + (f"console#play?env={env}" if base else "console")

    async def handler(request: Request) -> Response:
        wants_page = "text/html" in request.headers.get("accept", "")
        response = RedirectResponse(target) if wants_page else await otherwise(request)
        response.headers["Vary"] = "Accept"
        return response

    return handler
