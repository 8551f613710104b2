"""The optional bearer token, in front of HTTP and WebSocket alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from hmac import compare_digest

from starlette.types import ASGIApp, Receive, Scope, Send

from aepo.adapters.server.wire import UnauthorizedError, error_response


@dataclass(frozen=True)
class RequireToken:
    app: ASGIApp
    token: str = field(repr=False)
    is_public: Callable[[str], bool]
    refused: Callable[[UnauthorizedError], object] = str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self.is_public(scope["path"]) or self._holds(scope):
            await self.app(scope, receive, send)
            return
        error = UnauthorizedError("this server needs its token: send Authorization: Bearer TOKEN")
        self.refused(error)
        await error_response(error)(scope, receive, send)

    def _holds(self, scope: Scope) -> bool:
        scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        return scheme.lower() == b"bearer" and compare_digest(given.strip(), self.token.encode())
