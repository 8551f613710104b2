"""Serves a folder of the console's files, and the live page, which needs no environment."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

SHARED_FOLDER = Path(__file__).with_name("static")
_LIVE_FOLDER = Path(__file__).with_name("live")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:;"
        " base-uri 'none'; form-action 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # After an upgrade, old modules must not meet new ones.
    "Cache-Control": "no-cache",
}


class Files(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_HEADERS)
        return response


def add_live_page(app: FastAPI) -> None:
    """Serves the live page at the root. Its files are under /console/own/, beside the rest."""
    own = Files(directory=_LIVE_FOLDER)

    async def page(request: Request) -> Response:
        return await own.get_response("page.html", request.scope)

    app.add_route("/", page, include_in_schema=False)
    app.mount("/console/own", own)
    app.mount("/console", Files(directory=SHARED_FOLDER))
