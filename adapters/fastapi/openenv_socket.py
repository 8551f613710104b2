"""OpenEnv's WebSocket protocol: one private session for each connection."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from anyio import CancelScope, lowlevel, move_on_after
from fastapi import WebSocket, WebSocketDisconnect, status
from pydantic_core import to_json

from aepo.adapters.fastapi import mcp
from aepo.adapters.fastapi.desk import Desk
from aepo.adapters.fastapi.models import Message
from aepo.adapters.fastapi.wire import SESSION_HEADER, UnknownTypeError, parse_json, validated
from aepo.adapters.schemas.codec import quoted
from aepo.application.lobby import BusyError, UnknownSessionError
from aepo.domain.errors import AepoError

_FAREWELL_SECONDS = 5.0
_FIRST_MESSAGE_SECONDS = 1.0


class Frame(Message):
    type: str
    data: dict[str, Any] | None = None


async def _send(socket: WebSocket, kind: str, data: Mapping[str, Any]) -> None:
    await socket.send_text(to_json({"type": kind, "data": data}).decode())


async def _send_error(socket: WebSocket, desk: Desk, error: AepoError) -> None:
    await _send(socket, "error", {"message": str(error), "code": desk.service.refused(error)})


async def _answer(socket: WebSocket, desk: Desk, key: str, frame: Frame) -> None:
    data = frame.data or {}
    match frame.type:
        case "step":
            # OpenEnv's typed actions all carry this field.
            if data.get("metadata") == {}:
                del data["metadata"]
            await _send(socket, "observation", await desk.perform("step", key, {"action": data}))
        case "reset":
            await _send(socket, "observation", await desk.perform("reset", key, data))
        case "state":
            await _send(socket, "state", await desk.perform("state", key, data))
        case "mcp":
            if document := (await mcp.answer(desk, data, key)).document:
                await _send(socket, "mcp", document)
        case unknown:
            raise UnknownTypeError(
                f"unknown type {quoted(unknown)}: choose from reset, step, state, mcp, close"
            )


async def _converse(socket: WebSocket, desk: Desk, key: str) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        try:
            frame = validated(Frame, parse_json(message.get("text") or message.get("bytes") or ""))
            if frame.type == "close":
                await socket.close()
                return
            await _answer(socket, desk, key, frame)
        except AepoError as error:
            await _send_error(socket, desk, error)
        # A client that sends without waiting for replies must not keep the loop to itself.
        await lowlevel.checkpoint()


async def _turn_away(socket: WebSocket, desk: Desk, error: AepoError) -> None:
    busy = isinstance(error, BusyError)
    with move_on_after(_FAREWELL_SECONDS):
        await _send_error(socket, desk, error)
        if busy:
            # OpenEnv's client reads only after it has sent, and a closed socket would hide why.
            with move_on_after(_FIRST_MESSAGE_SECONDS):
                if (await socket.receive())["type"] != "websocket.receive":
                    return
        code = status.WS_1013_TRY_AGAIN_LATER if busy else status.WS_1001_GOING_AWAY
        await socket.close(code, str(error))


async def _host(socket: WebSocket, desk: Desk) -> None:
    joined = socket.query_params.get("session_id", socket.headers.get(SESSION_HEADER))
    try:
        key = desk.lobby.open() if joined is None else joined
        seat = desk.lobby.visit(key)
    except AepoError as error:
        await _turn_away(socket, desk, error)
        return
    with CancelScope() as until_seat_closes:
        seat.sockets.add(until_seat_closes)
        try:
            await _converse(socket, desk, key)
        finally:
            seat.sockets.discard(until_seat_closes)
            if joined is None:
                desk.lobby.close(key)
    if until_seat_closes.cancelled_caught:
        await _turn_away(socket, desk, UnknownSessionError())


async def serve_socket(socket: WebSocket, desk: Desk) -> None:
    with suppress(WebSocketDisconnect):
        await socket.accept()
        await _host(socket, desk)
