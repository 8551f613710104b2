"""Something that a remote player can ask of its session."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from aepo.application.research.episodes.session import Session


@dataclass(frozen=True)
class Operation:
    """The server offers each as an HTTP route and as an MCP tool."""

    name: str
    summary: str
    run: Callable[[Session, Any], Mapping[str, Any]]
    """From the session and the validated request to JSON values."""
    reply_model: type[Any]
    request_model: type[Any] | None = None
    method: Literal["GET", "POST"] = "POST"
    slow: bool = False
    """Whether it can take more than about a millisecond, even in a compiled environment."""
