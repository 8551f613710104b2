"""A request's range and headers, and the secrets of the process's variables, as a client needs."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from math import isnan

import numpy as np

from aepo.adapters.sources import refusals
from aepo.adapters.sources.mappings.units import seconds_in
from aepo.adapters.sources.prometheus.client import PrometheusClient
from aepo.adapters.sources.tables.times import TimeReader
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code
from aepo.application.recordings.readings.ports import MAX_ROWS
from aepo.application.recordings.request import ReadRequest
from aepo.domain.errors import InvalidInputError

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):([ -~]*)", re.ASCII)


def _headers(lines: Sequence[str], origin: str) -> dict[str, str]:
    headers = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := _HEADER.fullmatch(line):
            headers[found[1].lower()] = found[2].strip()
        elif line:  # Not quoted back: it may hold a secret.
            raise InvalidInputError(f"{origin} {number} must be NAME: VALUE, in plain ASCII")
    return headers


def connect(url: str, request: ReadRequest) -> closing[PrometheusClient]:
    lines = os.environ.get("PROMETHEUS_HEADERS", "").strip().splitlines()
    secret = _headers(lines, "PROMETHEUS_HEADERS line")
    if token := os.environ.get("PROMETHEUS_TOKEN", "").strip():
        if not (token.isascii() and token.isprintable()):
            raise InvalidInputError(
                "PROMETHEUS_TOKEN holds a character that an HTTP header can't carry"
            )
        secret["authorization"] = f"Bearer {token}"
    return closing(PrometheusClient(url, _headers(request.headers, "--header number"), secret))


def step_of(request: ReadRequest) -> float:
    try:
        return round(seconds_in(request.step or "15s"), 3)
    except ValueError as error:
        raise refusals.WRONG_STEP.error(problem=str(error)) from None


def range_of(
    request: ReadRequest, timezone: str | None, day_first: bool | None
) -> tuple[Floats, float]:
    """Its times, and the step between them."""
    if request.start is None:
        raise refusals.NO_START.error()
    now = int(time.time())

    def moment(wrong: Code, text: str) -> float:
        with suppress(ValueError):
            return now - (0 if text == "now" else seconds_in(text))
        reader = TimeReader(timezone, day_first=day_first)
        if isnan(seconds := float(reader.column([text], lambda _row, _error: None)[0])):
            raise wrong.error()
        return round(seconds, 3)

    start = moment(refusals.WRONG_START, request.start)
    end = moment(refusals.WRONG_END, request.end or "now")
    step = step_of(request)
    if end < start:
        raise refusals.ENDS_FIRST.error()
    if (points := int((end - start) / step + 1e-6) + 1) > MAX_ROWS:
        raise refusals.TOO_MANY_POINTS.error(most=MAX_ROWS)
    return start + step * np.arange(points, dtype=np.float64), step
