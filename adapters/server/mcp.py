"""The operations as MCP tools, over JSON-RPC 2.0."""

from typing import Any, NamedTuple

from pydantic import ConfigDict, Field
from pydantic_core import to_json

from aepo.adapters.schemas.base import Message, quoted
from aepo.adapters.server.models import RpcRequest
from aepo.adapters.server.served import ServedEnvironment
from aepo.adapters.server.wire import validated
from aepo.domain.errors import AepoError, InvalidInputError, UnknownSessionError

SESSION_HEADER = "Mcp-Session-Id"
VERSION_HEADER = "MCP-Protocol-Version"
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
SERVER_ERROR = -32000
# The revision after these has no sessions, so its clients would all share one episode.
# Refused as below, they fall back to `initialize`.
_PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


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


def refuse_version(version: str | None, given: object) -> Answer | None:
    """`initialize` is where the revision is agreed, so there any may be proposed."""
    request = given if isinstance(given, dict) else {}
    if version is None or version in _PROTOCOLS or request.get("method") == "initialize":
        return None
    message = f"unsupported {VERSION_HEADER} {quoted(version)}: choose from {', '.join(_PROTOCOLS)}"
    request_id = request.get("id")
    return failure(INVALID_REQUEST, message, request_id if type(request_id) in (int, str) else None)


async def _call_tool(served: ServedEnvironment, params: _Params, key: str | None) -> dict[str, Any]:
    name, given = params.name, params.arguments or {}
    if name in served.named_tools:
        name, given = "step", {"action": {"tool_name": name, "arguments": given}}
    elif name not in served.operations:
        names = ", ".join(tool["name"] for tool in served.tools)
        raise InvalidInputError(f"unknown tool {quoted(name)}: choose from {names}")
    try:
        reply = await served.perform(name, key, given)
    except UnknownSessionError:
        raise
    except AepoError as error:
        # As a result rather than a protocol error, so that the model gets to read it.
        served.service.refused(error)
        await served.service.pause_if_busy(error)
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    if served.named_tools and name in ("reset", "step"):
        # Only the text, since clients show a model structured content in its place.
        seen = reply["observation"]
        text = "\n\n".join(filter(None, (seen["briefing"], seen["text"])))
        return {"content": [{"type": "text", "text": text}], "isError": seen["failed"]}
    content = [{"type": "text", "text": to_json(reply).decode()}]
    return {"content": content, "structuredContent": reply, "isError": False}


def _greeting(served: ServedEnvironment, params: _Params) -> dict[str, Any]:
    then = "follow its briefing" if served.named_tools else "read its briefing, and step until done"
    return {
        "protocolVersion": params.protocol if params.protocol in _PROTOCOLS else _PROTOCOLS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": f"aepo-{served.environment.name}", "version": served.version},
        "instructions": f"{served.environment.summary} Call reset, then {then}.",
    }


async def answer(served: ServedEnvironment, given: object, key: str | None) -> Answer:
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
                opened = served.pool.open() if key is None else None
                result = _greeting(served, params)
            case "ping":
                result = {}
            case "tools/list":
                result = {"tools": served.tools}
            case "tools/call":
                result = await _call_tool(served, params, key)
            case "openenv/session/create":
                result = {"session_id": served.pool.open()}
            case "openenv/session/close":
                served.pool.visit(key or "")
                served.pool.close(key or "")
                result = {"session_id": key, "closed": True}
            case unknown:
                return failure(NO_SUCH_METHOD, f"unknown method {quoted(unknown)}", request.id)
    except AepoError as error:
        served.service.refused(error)
        await served.service.pause_if_busy(error)
        code = INVALID_PARAMS if isinstance(error, InvalidInputError) else SERVER_ERROR
        return failure(code, error, request.id)
    return Answer({"jsonrpc": "2.0", "id": request.id, "result": result}, opened)
