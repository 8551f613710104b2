"""Serves the sidecar's port from a thread, for as long as the sidecar runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from aepo.adapters.server.bearer import RequireToken
from aepo.adapters.server.origins import OwnOriginOnly
from aepo.application.recordings.readings.ports import Log
from aepo.entrypoints.server.listening import listen, loopback_name, url_of


def _is_public(path: str) -> bool:
    """A probe, and the page's own files, which hold no data."""
    return path in ("/", "/health") or path.startswith("/console/")


@contextmanager
def serving(
    app: ASGIApp, host: str, port: int, origins: Sequence[str] | None, token: str | None, log: Log
) -> Iterator[str]:
    """Gives the URL."""
    with listen(host, port) as listener:
        local = loopback_name(host, listener)
        if token is not None:
            app = RequireToken(app, token, _is_public)
        elif local is None:
            log.warning("anyone who can reach this port can read it: set AEPO_TOKEN to prevent it")
        app = OwnOriginOnly(app, origins or (), local)
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, server_header=False, ws="none")
        )
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join(timeout=2)
