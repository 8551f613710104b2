"""The operations as MCP tools, over JSON-RPC 2.0."""

from typing import Any, NamedTuple

from pydantic import ConfigDict, Field
from pydantic_core import to_json

from aepo.adapters.fastapi.desk import Desk
from aepo.adapters.fastapi.models import Message, RpcRequest
from aepo.adapters.fastapi.wire import validated
from aepo.adapters.schemas.codec import quoted
from aepo.application.lobby import UnknownSessionError
from aepo.domain.errors import AepoError, InvalidInputError

SESSION_HEADER = "Mcp-Session-Id"
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
SERVER_ERROR = -32000
_PROTOCOLS = ("2025-06-18", "2025-03-26", "2024-11-05")


class Answer(NamedTuple):
    document: dict[str, Any] | None
    """None for a notification."""
    opened_session: str | None = None


class _Params(Message):
    # MCP lets clients add keys of their own here. A tool's arguments are still checked strictly.
    model_config = ConfigDict(extra="ignore")

    name: str = ""
    arguments: dict[str, Any] | None = None
    session_id: str | None = None
    protocol: str = Field("", alias="protocolVersion")


def failure(code: int, message: object, request_id: int | str | None = None) -> Answer:
    error = {"code": code, "message": str(message)}
    return Answer({"jsonrpc": "2.0", "id": request_id, "error": error})


def _tools(desk: Desk) -> list[dict[str, Any]]:
    return [
        {
            "name": operation.name,
            "description": operation.summary,
            "inputSchema": (operation.request_model or Message).model_json_schema(),
        }
        for operation in desk.operations.values()
    ]


async def _call_tool(desk: Desk, params: _Params, key: str | None) -> dict[str, Any]:
    if params.name not in desk.operations:
        names = ", ".join(desk.operations)
        raise InvalidInputError(f"unknown tool {quoted(params.name)}: choose from {names}")
    try:
        reply = await desk.perform(params.name, key, params.arguments or {})
    except UnknownSessionError:
        raise
    except AepoError as error:
        # As a result rather than a protocol error, so that the model gets to read it.
        desk.service.refused(error)
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    content = [{"type": "text", "text": to_json(reply).decode()}]
    return {"content": content, "structuredContent": reply, "isError": False}


def _greeting(desk: Desk, params: _Params) -> dict[str, Any]:
    return {
        "protocolVersion": params.protocol if params.protocol in _PROTOCOLS else _PROTOCOLS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": f"aepo-{desk.environment.name}", "version": desk.version},
        "instructions": f"{desk.environment.summary} Call reset, then step until done is true.",
    }


async def answer(desk: Desk, given: object, key: str | None) -> Answer:
    try:
        request = validated(RpcRequest, given)
    except InvalidInputError as error:
        return failure(INVALID_REQUEST, error)
    if "id" not in request.model_fields_set:
        return Answer(None)

    opened = None
    try:
        params = validated(_Params, request.params)
        key = key if params.session_id is None else params.session_id
        match request.method:
            case "initialize":
                opened = desk.lobby.open() if key is None else None
                result = _greeting(desk, params)
            case "ping":
                result = {}
            case "tools/list":
                result = {"tools": _tools(desk)}
            case "tools/call":
                result = await _call_tool(desk, params, key)
            case "openenv/session/create":
                result = {"session_id": desk.lobby.open()}
            case "openenv/session/close":
                desk.lobby.visit(key or "")
                desk.lobby.close(key or "")
                result = {"session_id": key, "closed": True}
            case unknown:
                return failure(NO_SUCH_METHOD, f"unknown method {quoted(unknown)}", request.id)
    except AepoError as error:
        desk.service.refused(error)
        code = INVALID_PARAMS if isinstance(error, InvalidInputError) else SERVER_ERROR
        return failure(code, error, request.id)
    return Answer({"jsonrpc": "2.0", "id": request.id, "result": result}, opened)
