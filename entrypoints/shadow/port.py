"""Serves the sidecar's port from a thread, for as long as the sidecar runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from aepo.adapters.server.origins import OwnOriginOnly
from aepo.entrypoints.server.listening import listen, loopback_name, url_of


@contextmanager
def serving(
    app: ASGIApp, host: str, port: int, origins: Sequence[str] | None = None
) -> Iterator[str]:
    """Gives the URL."""
    with listen(host, port) as listener:
        app = OwnOriginOnly(app, origins or (), loopback_name(host, listener))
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
