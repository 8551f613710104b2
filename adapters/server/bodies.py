"""Bounds the memory and time that requests' bodies can take, whichever route reads them."""

import asyncio
import time
from contextlib import ExitStack, suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aepo.adapters.server.deadlines import Deadlines
from aepo.adapters.server.fair_executor import CapacityLimit
from aepo.adapters.server.wire import MAX_BODY_BYTES, StalledError, StoppingError

MAX_UPLOADS = 8
STALL_SECONDS = 15.0
SLOWEST_BYTES_A_SECOND = 16_000
_SECONDS_BETWEEN_DISCARDS = 0.005
_QUIET_SECONDS = 1.0


class BoundedBodies:
    """An upload, which is any body over the usual limit, keeps its place until it is answered."""

    def __init__(self, app: ASGIApp, deadlines: Deadlines) -> None:
        self._app, self._deadlines = app, deadlines
        self._uploads = CapacityLimit(MAX_UPLOADS, f"{MAX_UPLOADS} uploads are already under way")
        self._discarding = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        started, received, placed, complete = time.monotonic(), 0, False, False

        async def receive_in_bounds() -> Message:
            nonlocal received, placed, complete
            if complete:
                return await receive()
            if not placed and max(declared, received) > MAX_BODY_BYTES:
                held.enter_context(self._uploads.place())
                placed = True
            behind = time.monotonic() - started - received / SLOWEST_BYTES_A_SECOND
            try:
                message = await self._deadlines.within(STALL_SECONDS - max(0.0, behind), receive)
            except TimeoutError:
                if self._deadlines.stopping:
                    raise StoppingError from None
                raise StalledError(f"the body stalled after {received:,} bytes") from None
            received += len(message.get("body", b""))
            complete = not message.get("more_body")
            return message

        async def send_then_discard(message: Message) -> None:
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if is_last and not complete and max(declared, received) > MAX_BODY_BYTES:
                await send({**message, "more_body": True})
                held.close()
                await self._discard(receive)
                message = {"type": "http.response.body"}
            await send(message)

        with ExitStack() as held:
            await self._app(scope, receive_in_bounds, send_then_discard)

    async def _discard(self, receive: Receive) -> None:
        """Many clients read a refusal only once they have sent everything. Left to itself,
        uvicorn would take all that in at full speed, while everyone else waited."""
        with suppress(TimeoutError):
            while (await self._deadlines.within(_QUIET_SECONDS, receive)).get("more_body"):
                async with self._discarding:
                    await asyncio.sleep(_SECONDS_BETWEEN_DISCARDS)
