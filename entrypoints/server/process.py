"""Runs the application on uvicorn, with JSON logs, until a signal stops it."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack

import structlog
import uvicorn
from starlette.types import ASGIApp

from aepo.adapters.server.origins import OwnOriginOnly
from aepo.adapters.server.service import Service
from aepo.adapters.server.wire import MAX_BODY_BYTES
from aepo.entrypoints.server.job_process import JobProcess
from aepo.entrypoints.server.listening import BACKLOG, listen, loopback_name, url_of
from aepo.entrypoints.server.log import json_logs

_SHUTDOWN_SECONDS = 3
# Less, so that work which is given up is answered before its connection is dropped.
_GRACE_SECONDS = 1
_KEEP_ALIVE_SECONDS = 75
# Past the body limit a frame is refused and the episode kept; past this the socket is closed.
_MAX_FRAME_BYTES = 4 * MAX_BODY_BYTES
# How long a step can wait for a thread that is computing. Python's default is 5 ms, each time.
_THREAD_SWITCH_SECONDS = 0.001
# With Python's 10, a large case is looked through several times while it is built.
_YOUNG_COLLECTIONS_BETWEEN_FULL = 100

log = structlog.get_logger()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.stop(_GRACE_SECONDS)
        await super().shutdown(sockets)


def _announce(listener: socket.socket) -> None:
    url = url_of(listener)
    log.info("listening", url=url, console=f"{url}/console", docs=f"{url}/docs")


def _server(app: ASGIApp, service: Service) -> _Server:
    return _Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            backlog=BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            ws_max_size=_MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            # A client that is busy generating can't answer pings. Idle expiry finds the dead ones.
            ws_ping_timeout=None,
        ),
        service,
    )


def serve(
    app: ASGIApp,
    service: Service,
    jobs: JobProcess,
    host: str,
    ports: Sequence[int],
    origins: Sequence[str],
    *,
    has_token: bool,
    token_is_blank: bool,
) -> None:
    with ExitStack() as stack:
        listeners = [stack.enter_context(listen(host, port)) for port in ports]
        stack.enter_context(json_logs())
        stack.callback(jobs.close)
        local = loopback_name(host, listeners[0])
        server = _server(OwnOriginOnly(app, origins, local, service.refused), service)
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
        # uvicorn raises the signal again once it has stopped, which would spoil the exit code.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        for listener in listeners:
            _announce(listener)
        if token_is_blank:
            log.warning("AEPO_TOKEN is set but empty, so no token is required")
        if not has_token and local is None:
            log.warning("anyone who can reach this port can play: set AEPO_TOKEN to prevent it")
        gc.set_threshold(*gc.get_threshold()[:2], _YOUNG_COLLECTIONS_BETWEEN_FULL)
        gc.freeze()  # What has been imported stays, and looking through it stops every thread.
        server.run(listeners)
        log.info("stopped")
    if service.busy:
        # A thread can't be interrupted, and Python would wait for work that nobody will collect.
        os._exit(0)
