"""Opens a port, for the server or the sidecar."""

import os
import socket
from ipaddress import ip_address

from aepo.domain.errors import AepoError, InvalidInputError

BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InvalidInputError(f"cannot listen on {host!r}: no such host") from None
    try:
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise AepoError(f"cannot listen on {host} port {port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def loopback_name(host: str, listener: socket.socket) -> str | None:
    return host if ip_address(listener.getsockname()[0]).is_loopback else None
