"""The backtest screen's routes. A job lasts as long as its request, so to hang up is to cancel."""

import asyncio
import pkgutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from functools import partial

import anyio
from fastapi import Request, Response
from pydantic import Field
from pydantic_core import to_json
from starlette.types import Receive, Scope, Send

from aepo.adapters.console.backtest.requests import JOBS, ScreenJob
from aepo.adapters.console.pages import BACKTEST_SCRIPT
from aepo.adapters.schemas.base import Message
from aepo.adapters.server.documented import DocumentedApp, Handler
from aepo.adapters.server.fair_executor import CapacityLimit
from aepo.adapters.server.jobs import uploads
from aepo.adapters.server.jobs.threads import (
    JobRunner,
    Progress,
    Reply,
    ThreadJob,
    Work,
    failure_of,
)
from aepo.adapters.server.routes import unchanging
from aepo.adapters.server.service import Service
from aepo.adapters.server.wire import MAX_BODY_BYTES, StoppingError, read_body, read_json, validated

MAX_RUNNING, MAX_RUNNING_LONG, MAX_JOBS = 8, 4, 32
_ARRIVING_BYTES = 2 * uploads.MAX_PACKED_BYTES
_FILES_BYTES = 8 * MAX_BODY_BYTES
# Proxies drop a reply that stays silent, and this is also how soon a stopping server is noticed.
_HEARTBEAT_SECONDS = 0.5
_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
_MEDIA_TYPE = "application/x-ndjson"
_LINES = {
    "200": {
        "description": "JSON Lines: `doing` and `share`, and last `result`, or `detail` and `code`",
        "content": {_MEDIA_TYPE: {}},
    }
}
_GZIP = {"application/gzip": {"schema": {"type": "string", "format": "binary"}}}


class Screens(Message):
    scripts: dict[str, str] = Field(description="The screen's script, under /console")
    max_packed_bytes: int
    max_bytes: int
    max_cells: int


def _call(function: str, request: object, job: ThreadJob) -> object:
    return pkgutil.resolve_name(function)(request, job)


def _keep(packed: bytes, job: ThreadJob) -> object:
    return {"id": job.keep(packed)}


def _line_of(reply: Reply) -> bytes:
    line = b'{"result":%b}' % reply if isinstance(reply, bytes) else to_json(reply._asdict())
    return line + b"\n"


class _Places:
    """Long jobs never take all of them, so a short one needn't wait for a long one."""

    def __init__(self, runner: JobRunner) -> None:
        self.room = CapacityLimit(MAX_JOBS, f"{MAX_JOBS} backtests are already under way")
        self._runner = runner
        self._any, self._long = asyncio.Semaphore(MAX_RUNNING), asyncio.Semaphore(MAX_RUNNING_LONG)

    async def run(self, work: Work, long: bool, lines: asyncio.Queue[bytes | None]) -> None:
        """A job that is cancelled keeps its place until it has really stopped."""
        loop = asyncio.get_running_loop()
        with ExitStack() as taken:
            for places in (self._long, self._any)[not long :]:
                if places.locked():
                    lines.put_nowait(_line_of(Progress("Waiting for other work")))
                await places.acquire()
                taken.callback(places.release)
            held, ended = taken.pop_all(), asyncio.Event()

        def receive(reply: Reply) -> None:
            lines.put_nowait(_line_of(reply))
            if not isinstance(reply, Progress):
                lines.put_nowait(None)
                held.close()
                ended.set()

        def send(reply: Reply) -> None:
            with suppress(RuntimeError):  # The server has stopped.
                loop.call_soon_threadsafe(receive, reply)

        cancel = self._runner.start(work, send)
        try:
            await ended.wait()
        finally:
            cancel()


class _JobResponse(Response):
    def __init__(
        self, places: _Places, service: Service, work: Work, long: bool, held: ExitStack
    ) -> None:
        self.status_code, self.media_type, self.background = 200, _MEDIA_TYPE, None
        self.init_headers(_HEADERS)
        self._run, self._service, self._held = partial(places.run, work, long), service, held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        lines: asyncio.Queue[bytes | None] = asyncio.Queue()

        async def until_hung_up() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            tasks.cancel_scope.cancel()

        with self._held:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(until_hung_up)
                tasks.start_soon(self._run, lines)
                async for line in self._until_the_last(lines):
                    await send({"type": "http.response.body", "body": line, "more_body": True})
                tasks.cancel_scope.cancel()
            await send({"type": "http.response.body"})

    async def _until_the_last(self, lines: asyncio.Queue[bytes | None]) -> AsyncIterator[bytes]:
        while not self._service.deadlines.stopping:
            line: bytes | None = b"\n"
            with anyio.move_on_after(_HEARTBEAT_SECONDS):
                line = await lines.get()
            if line is None:
                return
            yield line
        yield _line_of(failure_of(StoppingError()))


def add_backtest_routes(app: DocumentedApp, service: Service, runner: JobRunner) -> None:
    places = _Places(runner)
    arriving = CapacityLimit(_ARRIVING_BYTES, "too many large files are being sent")

    async def upload(request: Request) -> Response:
        limit = uploads.MAX_PACKED_BYTES
        with ExitStack() as held:
            held.enter_context(places.room.place())
            declared = int(request.headers.get("content-length", limit))
            held.enter_context(arriving.place(min(declared, limit)))
            work = partial(_keep, await read_body(request, limit))
            return _JobResponse(places, service, work, False, held.pop_all())

    def handler_of(job: ScreenJob) -> Handler:
        async def handler(request: Request) -> Response:
            limit = _FILES_BYTES if job.holds_files else MAX_BODY_BYTES
            given = validated(job.request_model, await read_json(request, limit))
            (held := ExitStack()).enter_context(places.room.place())
            work = partial(_call, job.function, given)
            return _JobResponse(places, service, work, job.long, held)

        return handler

    terms = {
        "scripts": {"pipeline": BACKTEST_SCRIPT},
        "max_packed_bytes": uploads.MAX_PACKED_BYTES,
        "max_bytes": uploads.MAX_BYTES,
        "max_cells": uploads.MAX_CELLS,
    }
    app.offer(
        "GET", "/backtest/screens", "See the limits on files", unchanging(lambda: terms), Screens
    )
    post = partial(app.offer, "POST", refusals=(429,), other_replies=_LINES)
    body = {"requestBody": {"required": True, "content": _GZIP}}
    post("/backtest/files", "Keep a gzipped file for a while", upload, None, inputs=body)
    for job in JOBS:
        post(
            f"/backtest/pipeline/{job.name}", job.summary, handler_of(job), None, job.request_model
        )
