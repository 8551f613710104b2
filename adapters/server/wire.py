"""JSON in and out, and what each refusal is called on each transport."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from fastapi import Request, Response
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import ClientDisconnect

from aepo.adapters.schemas.base import first_problem, quoted
from aepo.domain.errors import (
    AepoError,
    BusyError,
    EpisodeNotRunningError,
    InvalidInputError,
    UnknownSessionError,
)

MAX_BODY_BYTES = 256 * 1024
# Checking a request of this size takes about as long as handing it to a thread.
SMALL_REQUEST_BYTES = 4096
# Clients that retry at once would otherwise keep the event loop busy refusing them.
BUSY_PAUSE_SECONDS = 1.0
SESSION_HEADER = "X-Session-Id"

Model = TypeVar("Model", bound=BaseModel)


class InvalidJsonError(InvalidInputError): ...


class UnknownTypeError(InvalidInputError): ...


class UnauthorizedError(AepoError): ...


class ForbiddenError(AepoError): ...


class StalledError(AepoError): ...


class StoppingError(AepoError):
    def __init__(self) -> None:
        super().__init__("the server is stopping")


class TooLargeError(InvalidInputError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the request is larger than the limit of {limit:,} bytes")


class Refusal(NamedTuple):
    status: int
    code: str
    headers: Mapping[str, str] | None = None


# The codes are OpenEnv's, where it has one.
_REFUSALS: dict[type, Refusal] = {
    InvalidJsonError: Refusal(400, "INVALID_JSON"),
    UnknownTypeError: Refusal(400, "UNKNOWN_TYPE"),
    UnauthorizedError: Refusal(401, "UNAUTHORIZED", {"WWW-Authenticate": "Bearer"}),
    ForbiddenError: Refusal(403, "FORBIDDEN"),
    UnknownSessionError: Refusal(404, "SESSION_ERROR"),
    StalledError: Refusal(408, "TIMEOUT", {"Connection": "close"}),
    EpisodeNotRunningError: Refusal(409, "EXECUTION_ERROR"),
    TooLargeError: Refusal(413, "VALIDATION_ERROR"),
    InvalidInputError: Refusal(422, "VALIDATION_ERROR"),
    BusyError: Refusal(429, "CAPACITY_REACHED", {"Retry-After": "5"}),
    StoppingError: Refusal(503, "EXECUTION_ERROR"),
    AepoError: Refusal(500, "EXECUTION_ERROR"),
}


def refusal_for(error: Exception) -> Refusal:
    kinds = (kind for kind in type(error).__mro__ if kind in _REFUSALS)
    return _REFUSALS[next(kinds, AepoError)]


def parse_json(text: str | bytes, limit: int = MAX_BODY_BYTES) -> Any:
    """The parser stops at 200 levels of nesting. NaN gets through, to be refused by name."""
    if len(text) > limit:
        raise TooLargeError(limit)
    try:
        return from_json(text, cache_strings=False)
    except ValueError as error:
        raise InvalidJsonError(f"invalid JSON: {error}") from None


def validated(model: type[Model], given: object) -> Model:
    if not isinstance(given, dict):
        raise InvalidInputError(f"expected a JSON object, not {quoted(given)}")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidInputError(first_problem(error)) from None


async def read_body(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(limit)
    chunks, size = [], 0
    try:
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                raise TooLargeError(limit)
    except ClientDisconnect:
        raise InvalidInputError("the connection closed before the body ended") from None
    return b"".join(chunks)


async def read_json(request: Request, limit: int = MAX_BODY_BYTES) -> Any:
    """Whatever the content type says, since `curl -d` says it is a form."""
    body = await read_body(request, limit)
    return parse_json(body, limit) if body else {}


def json_response(
    document: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(to_json(document), status, headers, "application/json")


def error_response(error: Exception) -> Response:
    status, code, headers = refusal_for(error)
    return json_response({"detail": str(error), "code": code}, status, headers)
