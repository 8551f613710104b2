"""Keeps other sites' pages out. A browser lets any page send requests to any port."""

import socket
from collections.abc import Callable, Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from aepo.adapters.schemas.base import quoted
from aepo.adapters.server.wire import ForbiddenError, error_response

ANY_ORIGIN = "*"
_LOCAL_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")


def _plain(origin: str) -> str:
    """As a browser writes it: in lower case, and without the scheme's usual port."""
    origin = origin.strip().lower().rstrip("/")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _name_in(authority: str) -> str:
    try:
        return (urlsplit(f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return authority


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


class OwnOriginOnly:
    """`loopback_name` is the name that we listen on, if only this machine can reach it. `Host` is
    then checked too, since a site can point its own name at 127.0.0.1 and so become our origin."""

    def __init__(
        self,
        app: ASGIApp,
        allowed: Iterable[str],
        loopback_name: str | None,
        on_refusal: Callable[[Exception], object] | None = None,
    ) -> None:
        self._app, self._on_refusal = app, on_refusal
        self._allowed = {_plain(origin) for origin in allowed}
        self._checks_host = loopback_name is not None
        names = (*_LOCAL_NAMES, loopback_name or "", socket.gethostname(), *self._allowed)
        self._names = {_name_in(name.rpartition("://")[2]) for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_checked = scope["type"] != "lifespan" and ANY_ORIGIN not in self._allowed
        if is_checked and (stranger := self._stranger(Headers(scope=scope))):
            error = ForbiddenError(f"{stranger} is not allowed: see --allow-origin")
            if self._on_refusal:
                self._on_refusal(error)
            await error_response(error)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _stranger(self, headers: Headers) -> str | None:
        if self._checks_host and not self._is_our_name(name := _name_in(headers.get("host", ""))):
            return f"the host {quoted(name)}"
        if (origin := headers.get("origin")) is not None:
            return None if self._is_welcome(origin, headers) else f"the origin {quoted(origin)}"
        # An image or a script is fetched with no Origin. A link or a frame is a navigation.
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign and headers.get("sec-fetch-mode") != "navigate":
            return "a request from another site's page"
        return None

    def _is_our_name(self, name: str) -> bool:
        return name in self._names or not name or name.endswith(".localhost") or _is_address(name)

    def _is_welcome(self, origin: str, headers: Headers) -> bool:
        origin = _plain(origin)
        # A proxy may have rewritten Host. No page can forge either header that then vouches for it.
        if origin in self._allowed or headers.get("sec-fetch-site") == "same-origin":
            return True
        scheme = origin.partition("://")[0]
        hosts = headers.get("host", ""), headers.get("x-forwarded-host", "").partition(",")[0]
        return any(host and origin == _plain(f"{scheme}://{host.strip()}") for host in hosts)
