"""Serves the sidecar's port from a thread, for as long as the sidecar runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from aepo.entrypoints.server.process import listen, url_of


@contextmanager
def serving(app: ASGIApp, host: str, port: int) -> Iterator[str]:
    """Gives the URL."""
    config = uvicorn.Config(app, log_config=None, access_log=False, server_header=False, ws="none")
    server = uvicorn.Server(config)
    with listen(host, port) as listener:
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join(timeout=2)
