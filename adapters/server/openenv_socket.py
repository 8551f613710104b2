"""OpenEnv's WebSocket protocol: one private session for each connection."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from anyio import CancelScope, lowlevel, move_on_after
from fastapi import WebSocket, WebSocketDisconnect, status
from pydantic_core import to_json

from aepo.adapters.schemas.base import Message, quoted
from aepo.adapters.server import mcp
from aepo.adapters.server.served import ServedEnvironment
from aepo.adapters.server.wire import SESSION_HEADER, UnknownTypeError, parse_json, validated
from aepo.domain.errors import AepoError, BusyError, UnknownSessionError

_FAREWELL_SECONDS = 5.0
_FIRST_MESSAGE_SECONDS = 1.0


class Frame(Message):
    type: str
    data: dict[str, Any] | None = None


async def _send(socket: WebSocket, kind: str, data: Mapping[str, Any]) -> None:
    await socket.send_text(to_json({"type": kind, "data": data}).decode())


async def _send_error(socket: WebSocket, served: ServedEnvironment, error: AepoError) -> None:
    await _send(socket, "error", {"message": str(error), "code": served.service.refused(error)})


async def _answer(socket: WebSocket, served: ServedEnvironment, key: str, frame: Frame) -> None:
    data = frame.data or {}
    match frame.type:
        case "step":
            await _send(socket, "observation", await served.perform("step", key, {"action": data}))
        case "reset":
            await _send(socket, "observation", await served.perform("reset", key, data))
        case "state":
            await _send(socket, "state", await served.perform("state", key, data))
        case "mcp":
            if document := (await mcp.answer(served, data, key)).document:
                await _send(socket, "mcp", document)
        case unknown:
            raise UnknownTypeError(
                f"unknown type {quoted(unknown)}: choose from reset, step, state, mcp, close"
            )


async def _converse(socket: WebSocket, served: ServedEnvironment, key: str) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        try:
            frame = validated(Frame, parse_json(message.get("text") or message.get("bytes") or ""))
            if frame.type == "close":
                await socket.close()
                return
            await _answer(socket, served, key, frame)
        except AepoError as error:
            await served.service.pause_if_busy(error)
            await _send_error(socket, served, error)
        # A client that sends without waiting for replies must not keep the loop to itself.
        await lowlevel.checkpoint()


async def _turn_away(socket: WebSocket, served: ServedEnvironment, error: AepoError) -> None:
    busy = isinstance(error, BusyError)
    with move_on_after(_FAREWELL_SECONDS):
        await _send_error(socket, served, error)
        if busy:
            # OpenEnv's client reads only after it has sent, and a closed socket would hide why.
            with move_on_after(_FIRST_MESSAGE_SECONDS):
                if (await socket.receive())["type"] != "websocket.receive":
                    return
        code = status.WS_1013_TRY_AGAIN_LATER if busy else status.WS_1001_GOING_AWAY
        await socket.close(code, str(error))


async def _host(socket: WebSocket, served: ServedEnvironment) -> None:
    joined = socket.query_params.get("session_id", socket.headers.get(SESSION_HEADER))
    try:
        key = served.pool.open() if joined is None else joined
        player = served.pool.visit(key)
    except AepoError as error:
        await _turn_away(socket, served, error)
        return
    with CancelScope() as until_player_leaves:
        player.sockets.add(until_player_leaves)
        try:
            await _converse(socket, served, key)
        finally:
            player.sockets.discard(until_player_leaves)
            if joined is None:
                served.pool.close(key)
    if until_player_leaves.cancelled_caught:
        await _turn_away(socket, served, UnknownSessionError())


async def serve_socket(socket: WebSocket, served: ServedEnvironment) -> None:
    with suppress(WebSocketDisconnect):
        await socket.accept()
        await _host(socket, served)
