"""What the flags that `shadow`, `backtest` and `train --recording` share come to."""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

from aepo.adapters.files.telemetry_file import CHUNK_BYTES, EXAMPLE, file_chunks
from aepo.adapters.schemas.mapping import TelemetryMapping
from aepo.adapters.telemetry.times import TimeReader
from aepo.adapters.telemetry.units import seconds_in
from aepo.application.policies.language import LLM
from aepo.application.shadow.recording import Recording
from aepo.domain.errors import InvalidInputError
from aepo.domain.rail.decisions import DECISION_BY_NUMBERS, OPTION_COUNTS, Decision
from aepo.domain.rail.priced import ENV
from aepo.entrypoints.backtesting import recording_from
from aepo.entrypoints.cli import variables
from aepo.entrypoints.cli.container import CliContainer
from aepo.entrypoints.cli.language_model import language_policy
from aepo.entrypoints.policy_names import PolicyNames
from aepo.entrypoints.shadow.advisors import Advisor, named_advisor

if TYPE_CHECKING:
    from aepo.adapters.prometheus.queries import Queries

STANDARD_INPUT = "-"


def is_prometheus(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def content_of(source: str) -> tuple[Iterator[bytes], str]:
    """The bytes as they come, and a name for them."""
    if source == STANDARD_INPUT:
        # Unbuffered, since Python can't shut down while a thread waits on sys.stdin's buffer.
        return iter(partial(os.read, sys.stdin.fileno(), CHUNK_BYTES), b""), "stdin"
    if "://" in source:
        raise InvalidInputError(f"cannot read a {source.partition('://')[0]}:// address here")
    path = EXAMPLE if source == EXAMPLE.stem and not Path(source).is_file() else Path(source)
    return file_chunks(path), os.fsencode(path.name).decode(errors="replace")


def step_of(arguments: Namespace) -> float:
    try:
        return round(seconds_in(arguments.step or "15s"), 3)
    except ValueError as error:
        raise InvalidInputError(f"--step: {error}") from None


def _moment(flag: str, text: str, mapping: TelemetryMapping, now: float) -> float:
    with suppress(ValueError):
        return now - (0 if text == "now" else seconds_in(text))
    reader = TimeReader(mapping.timezone, day_first=mapping.day_first)
    if isnan(seconds := float(reader.column([text], lambda _row, _error: None)[0])):
        raise InvalidInputError(f"{flag}: give a time such as 2026-03-01T10:00Z, or 2h for ago")
    return round(seconds, 3)


def prometheus_queries(source: str, mapping: TelemetryMapping) -> "Queries":
    from aepo.adapters.prometheus.queries import Queries

    return Queries(source, mapping, variables.secret("PROMETHEUS_TOKEN"))


def refuse_misplaced_range(arguments: Namespace) -> None:
    if not is_prometheus(arguments.source) and (arguments.start or arguments.end or arguments.step):
        raise InvalidInputError("--start, --end and --step are for a Prometheus URL")


def whole_recording(arguments: Namespace, mapping: TelemetryMapping) -> Recording:
    if not is_prometheus(arguments.source):
        return recording_from(*content_of(arguments.source), mapping)
    from aepo.adapters.prometheus.source import read_range

    if arguments.start is None:
        raise InvalidInputError("a range of Prometheus needs --start, such as 2h for two hours ago")
    now = int(time.time())
    start = _moment("--start", arguments.start, mapping, now)
    end = _moment("--end", arguments.end or "now", mapping, now)
    with closing(prometheus_queries(arguments.source, mapping)) as queries:
        return read_range(queries, start, end, step_of(arguments))


def default_action(text: str | None) -> Decision | None:
    if text is None:
        return None
    with suppress(ValueError, KeyError):
        return DECISION_BY_NUMBERS[tuple(map(int, text.split(",")))]
    raise InvalidInputError(
        f"--default-action must be six numbers, below {OPTION_COUNTS}, such as 0,1,0,0,0,2"
    )


def advisor(name: str, names: PolicyNames, arguments: Namespace) -> Advisor:
    if name != LLM:
        return named_advisor(name, names)
    model = language_policy(CliContainer(), names.catalog.named(ENV), arguments)
    return named_advisor(name, names, model)


def check_output(flag: str, path: Path, *inputs: str | Path | None) -> None:
    """Before the work, so that none is wasted and no input is overwritten."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InvalidInputError(f"{flag}: {path} is no file in an existing directory")
    for each in filter(None, inputs):
        if path.exists() and os.path.isfile(each) and path.samefile(each):  # noqa: PTH113
            raise InvalidInputError(f"{flag} would overwrite {each}, which is an input")
