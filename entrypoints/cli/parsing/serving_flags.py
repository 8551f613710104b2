"""The flags of `aepo serve`, `aepo infer` and the `llm` policy."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from aepo.application.research.episodes.session_pool import (
    DEFAULT_CAPACITY,
    DEFAULT_CASE_MEGABYTES,
    DEFAULT_IDLE_SECONDS,
)
from aepo.entrypoints.cli.parsing.values import within
from aepo.entrypoints.cli.settings import DEFAULT_PORT

LONGEST_SECONDS = 7 * 24 * 3600


def _or_none(parse: Callable[[str], float]) -> Callable[[str], float | None]:
    return lambda text: None if text.lower() == "none" else parse(text)


def _origin(text: str) -> str:
    if not re.fullmatch(r"\*|null|[A-Za-z][\w+.-]*://[^/\s*]+/?", text):
        raise ArgumentTypeError(f"expected an origin such as https://example.org, not {text!r}")
    return text


def add_origin_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--allow-origin",
        type=_origin,
        action="append",
        metavar="URL",
        help="accept requests from this site's pages, and under its name; may be repeated, or *",
    )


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
        "--max-case-memory",
        type=within(int, 10, 1_000_000),
        default=DEFAULT_CASE_MEGABYTES,
        metavar="MB",
        help="for all sessions' unusually large cases together (default: %(default)s)",
    )
    command.add_argument(
        "--grading",
        action="store_true",
        help="keep seeds, rewards and info from clients; AEPO_GRADING_SEED fixes the episodes",
    )
    add_origin_flag(command)
    command.add_argument(
        "--audit", type=Path, metavar="FILE", help="append every episode to this trail"
    )


def add_model_flags(command: ArgumentParser, *, concurrent: bool = False) -> None:
    group = command.add_argument_group(
        "the language model", "API_BASE_URL, MODEL_NAME and HF_TOKEN (or OPENAI_API_KEY) choose it."
    )
    seconds = within(float, 0.01, LONGEST_SECONDS)
    flags: list[tuple[str, Callable[[str], float | None], int, str]] = [
        ("--timeout", seconds, 60, "seconds for each attempt at a call"),
        ("--retries", within(int, 0, 10), 2, "further attempts at a call that fails"),
        ("--budget", seconds, 1800, "seconds for an episode, after which its steps fall back"),
        ("--max-tokens", _or_none(within(int, 1, 1_000_000)), 1024, "the longest reply, or none"),
        (
            "--temperature",
            _or_none(within(float, 0, 2)),
            0,
            "for sampling, or none to leave it out",
        ),
    ]
    if concurrent:
        flags.append(("--concurrency", within(int, 1, 256), 8, "episodes in play at once"))
    for name, kind, default, meaning in flags:
        described = f"{meaning} (default: {default})"
        group.add_argument(name, type=kind, default=default, metavar="N", help=described)


def add_run_flags(command: ArgumentParser) -> None:
    group = command.add_argument_group("the language model's run")
    group.add_argument(
        "--trials",
        type=within(int, 1, 100),
        default=1,
        metavar="N",
        help="play each episode N times, and report pass^k (default: %(default)s)",
    )
    group.add_argument(
        "--record", type=Path, metavar="FILE", help="keep the settings and every transcript here"
    )
    group.add_argument(
        "--resume", action="store_true", help="play only the episodes that the record lacks"
    )


def add_infer_flags(command: ArgumentParser) -> None:
    command.epilog = (
        "SPACE_URL names the server, and AEPO_TOKEN holds its token."
        " With DRY_RUN=true the heuristic plays in the model's place."
    )
    command.add_argument(
        "--episodes",
        type=within(int, 1, 100_000),
        default=1,
        metavar="N",
        help="for each task (default: %(default)s)",
    )
    command.add_argument(
        "--seed", type=int, metavar="N", help="the first episode's (default: the task's graded one)"
    )
    add_model_flags(command)
    add_run_flags(command)
