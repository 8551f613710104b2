"""The flags of `aepo serve`."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from aepo.application.lobby import DEFAULT_CAPACITY, DEFAULT_IDLE_SECONDS

DEFAULT_PORT = 7860
LONGEST_SECONDS = 7 * 24 * 3600


def within(kind: type[int] | type[float], low: float, high: int) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            if low <= (number := kind(text)) <= high:
                return number
        what = "a whole number" if kind is int else "a number"
        raise ArgumentTypeError(f"expected {what} from {low} to {high:,}, not {text!r}")

    return parse


def add_serve_flags(command: ArgumentParser) -> None:
    command.epilog = "Set AEPO_TOKEN to require that bearer token of every client."
    command.add_argument("--host", default="127.0.0.1", metavar="H", help="default: %(default)s")
    command.add_argument(
        "--port",
        type=within(int, 0, 65535),
        action="append",
        metavar="N",
        help=f"may be repeated; 0 picks a free one (default: {DEFAULT_PORT})",
    )
    command.add_argument(
        "--max-sessions",
        type=within(int, 1, 1_000_000),
        default=DEFAULT_CAPACITY,
        metavar="N",
        help="private sessions and sockets at once (default: %(default)s)",
    )
    command.add_argument(
        "--idle-timeout",
        type=within(float, 0.01, LONGEST_SECONDS),
        default=DEFAULT_IDLE_SECONDS,
        metavar="SECONDS",
        help="how long a session lasts without a request (default: %(default).0f)",
    )
    command.add_argument(
        "--audit", type=Path, metavar="FILE", help="append every episode to this trail"
    )
