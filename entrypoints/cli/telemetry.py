"""Opens the sources and policies that `shadow`, `backtest` and `train --recording` name."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

from aepo.adapters.sources.mappings.rail_mapping import TelemetryMapping
from aepo.adapters.sources.mappings.units import seconds_in
from aepo.adapters.sources.tables.file_source import (
    CHUNK_BYTES,
    file_chunks,
    read_recording_or_trail,
)
from aepo.adapters.sources.tables.text_tables import JOIN_PANELS
from aepo.adapters.sources.tables.times import TimeReader
from aepo.application.recordings.readings.recording import Recording
from aepo.application.research.policies.chosen import ChosenPolicy
from aepo.application.research.registration import Telemetry
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import variables
from aepo.entrypoints.cli.language_model import language_policy
from aepo.entrypoints.cli.output import warn
from aepo.entrypoints.cli.settings import PrometheusSettings, TelemetrySettings
from aepo.entrypoints.wiring import CoreContainer

if TYPE_CHECKING:
    from aepo.adapters.sources.prometheus.client import PrometheusClient
    from aepo.adapters.sources.prometheus.queries import Queries

STANDARD_INPUT = "-"
_PASSWORD = re.compile(r":(?!\\).*@", re.DOTALL)  # Not a Windows drive.
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):([ -~]*)", re.ASCII)


def without_password(address: str) -> str:
    return _PASSWORD.sub(":***@", address)


def is_prometheus(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def content_of(source: str, example: Path) -> tuple[Iterator[bytes], str]:
    """The bytes as they come, and a name for them."""
    if source == STANDARD_INPUT:
        # Unbuffered, since Python can't shut down while a thread waits on sys.stdin's buffer.
        return iter(partial(os.read, sys.stdin.fileno(), CHUNK_BYTES), b""), "stdin"
    if (shown := without_password(source)) != source and not os.path.exists(source):  # noqa: PTH110
        raise InvalidInputError(
            f"{shown} is no file. An address starts with kafka://, http:// or https://,"
            " and Kafka's credentials go in --kafka-config"
        )
    if "://" in source:
        raise InvalidInputError(f"cannot read a {source.partition('://')[0]}:// address here")
    path = example if source == "example" and not Path(source).is_file() else Path(source)
    return file_chunks(path), os.fsencode(path.name).decode(errors="replace")


def step_of(settings: PrometheusSettings) -> float:
    try:
        return round(seconds_in(settings.step or "15s"), 3)
    except ValueError as error:
        raise InvalidInputError(f"--step: {error}") from None


def _moment(flag: str, text: str, reader: TimeReader, now: float) -> float:
    with suppress(ValueError):
        return now - (0 if text == "now" else seconds_in(text))
    if isnan(seconds := float(reader.column([text], lambda _row, _error: None)[0])):
        raise InvalidInputError(f"{flag}: give a time such as 2026-03-01T10:00Z, or 2h for ago")
    return round(seconds, 3)


def _headers(lines: Sequence[str], origin: str) -> dict[str, str]:
    headers = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := _HEADER.fullmatch(line):
            headers[found[1].lower()] = found[2].strip()
        elif line:  # Not quoted back: it may hold a secret.
            raise InvalidInputError(f"{origin} {number} must be NAME: VALUE, in plain ASCII")
    return headers


def range_of(
    settings: PrometheusSettings, timezone: str | None, day_first: bool | None
) -> tuple[float, float, float]:
    """Its start, end and step."""
    if settings.start is None:
        raise InvalidInputError("a range of Prometheus needs --start, such as 2h for two hours ago")
    now, reader = int(time.time()), partial(TimeReader, timezone, day_first=day_first)
    start = _moment("--start", settings.start, reader(), now)
    return start, _moment("--end", settings.end or "now", reader(), now), step_of(settings)


def prometheus_client(url: str, settings: PrometheusSettings) -> "PrometheusClient":
    from aepo.adapters.sources.prometheus.client import PrometheusClient

    lines = (variables.text("PROMETHEUS_HEADERS") or "").splitlines()
    secret = _headers(lines, "PROMETHEUS_HEADERS line")
    if token := variables.secret("PROMETHEUS_TOKEN"):
        secret["authorization"] = f"Bearer {token}"
    return PrometheusClient(url, _headers(settings.header or (), "--header number"), secret)


def prometheus_queries(settings: TelemetrySettings, mapping: TelemetryMapping) -> "Queries":
    from aepo.adapters.sources.prometheus.queries import Queries

    return Queries(prometheus_client(settings.source, settings.prometheus), mapping)


def refuse_second_source(second: str | None) -> None:
    if second is not None:
        shown = without_password(second)
        raise InvalidInputError(f"give one source, not also {shown!r}: {JOIN_PANELS}")


def refuse_misplaced_range(settings: TelemetrySettings) -> None:
    if not is_prometheus(settings.source) and (
        settings.prometheus.start or settings.prometheus.end or settings.prometheus.step
    ):
        raise InvalidInputError("--start, --end and --step are for a Prometheus URL")
    if not is_prometheus(settings.source) and settings.prometheus.header:
        raise InvalidInputError("--header is for a Prometheus URL")


def whole_recording(
    settings: TelemetrySettings, mapping: TelemetryMapping, telemetry: Telemetry
) -> Recording:
    if not is_prometheus(settings.source):
        return read_recording_or_trail(
            *content_of(settings.source, telemetry.example), mapping, telemetry
        )
    from aepo.adapters.sources.prometheus.source import read_range

    start, end, step = range_of(settings.prometheus, mapping.timezone, mapping.day_first)
    with closing(prometheus_queries(settings, mapping)) as queries:
        recording = read_range(queries, start, end, step)
    for caveat in queries.caveats:
        warn(caveat)
    return recording


def policy_chooser(
    container: CoreContainer, settings: TelemetrySettings
) -> Callable[[str], ChosenPolicy]:
    model = partial(language_policy, container, container.telemetry_env(), settings.model)
    return partial(container.choose_policy, language_model=model)


def check_output(flag: str, path: Path, *inputs: str | Path | None) -> None:
    """Before the work, so that none is wasted and no input is overwritten."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        shown = without_password(str(path))
        raise InvalidInputError(f"{flag}: {shown} is no file in an existing directory")
    for each in filter(None, inputs):
        if path.exists() and os.path.isfile(each) and path.samefile(each):  # noqa: PTH113
            raise InvalidInputError(f"{flag} would overwrite {each}, which is an input")
