"""Backtests of uploaded recordings. An upload is the request's whole body, and is never stored."""

from functools import partial
from typing import Any

from fastapi import Request, Response
from pydantic import Field

from aepo.adapters.schemas.codec import Message, quoted
from aepo.adapters.server.documented import DocumentedApp
from aepo.adapters.server.jobs import Backtests, Tools
from aepo.adapters.server.routes import unchanging
from aepo.adapters.server.service import Service
from aepo.adapters.server.wire import parse_json, read_body
from aepo.domain.errors import InvalidInputError

MAX_UPLOAD_BYTES = 8 * 1024 * 1024
# The work goes with the rows, and 8 MiB can hold millions of them.
MAX_UPLOAD_LINES = 100_000

_UPLOAD_NAME = "the recording"
OFFERED_UNITS = ("ms", "s", "us", "ns", "%", "fraction")
_UPLOAD = {
    "requestBody": {
        "required": True,
        "description": f"A CSV or JSON Lines recording of at most {MAX_UPLOAD_BYTES:,} bytes",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_MAPPING = {
    "name": "mapping",
    "in": "query",
    "description": "A mapping file's keys, as a JSON object",
    "schema": {"type": "string"},
}


class MappedSignal(Message):
    name: str
    description: str
    units: list[str] = Field(description="The one that is assumed comes first")
    critical: float | None = Field(description="The rail's line, if a mapping may give its own")


class BacktestTerms(Message):
    max_bytes: int
    max_lines: int
    signals: list[MappedSignal]
    example: str = Field(description="A generated recording, as CSV")


class Columns(Message):
    columns: list[str]
    mapping: dict[str, Any] = Field(description="Guessed from the names")


class BacktestReport(Message):
    report: str = Field(description="A self-contained HTML page")
    summary: dict[str, Any] = Field(description="As `aepo backtest --json` prints it")


def _what_is_accepted(backtests: Backtests) -> dict[str, Any]:
    telemetry = backtests.telemetry()
    signals = [
        {
            "name": measure.name,
            "description": measure.description,
            "units": [unit for unit in OFFERED_UNITS if unit in measure.units],
            "critical": measure.critical,
        }
        for measure in telemetry.vocabulary.measures
    ]
    return {
        "max_bytes": MAX_UPLOAD_BYTES,
        "max_lines": MAX_UPLOAD_LINES,
        "signals": signals,
        "example": telemetry.example.read_bytes().decode(),
    }


def _draft(content: bytes, tools: Tools) -> dict[str, Any]:
    from aepo.adapters.sources.tables.file_source import content_chunks

    draft = tools.backtests.telemetry().draft_mapping(content_chunks(content), _UPLOAD_NAME)
    return {"columns": draft.columns, "mapping": draft.mapping}


def _backtest(content: bytes, document: dict[str, Any] | None, tools: Tools) -> dict[str, Any]:
    from aepo.adapters.sources.mappings.rail_mapping import TelemetryMapping
    from aepo.adapters.sources.mappings.rail_mapping_file import mapping_from_document
    from aepo.adapters.sources.tables.file_source import content_chunks, read_recording_or_trail

    telemetry = tools.backtests.telemetry()
    mapping = TelemetryMapping(telemetry.vocabulary)
    if document is not None:
        mapping = mapping_from_document(document, telemetry.vocabulary)
    result = tools.backtests.use_case()(
        partial(read_recording_or_trail, content_chunks(content), _UPLOAD_NAME, mapping, telemetry)
    )
    return {"report": result.draw_report(), "summary": result.findings}


async def _recording_in(request: Request) -> bytes:
    content = await read_body(request, MAX_UPLOAD_BYTES)
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_UPLOAD_LINES:
        raise InvalidInputError(
            f"the recording is over the limit of {MAX_UPLOAD_LINES:,} lines:"
            " run aepo backtest on it instead"
        )
    return content


def _mapping_of(request: Request) -> dict[str, Any] | None:
    if "mapping" not in request.query_params:
        return None
    mapping = parse_json(request.query_params["mapping"])
    if not isinstance(mapping, dict):
        raise InvalidInputError(f"mapping: expected a JSON object, not {quoted(mapping)}")
    return mapping


def add_backtest_routes(app: DocumentedApp, service: Service, backtests: Backtests) -> None:
    async def columns(request: Request) -> Response:
        job = partial(_draft, await _recording_in(request))
        return await service.in_background(job)

    async def run(request: Request) -> Response:
        job = partial(_backtest, await _recording_in(request), _mapping_of(request))
        return await service.in_background(job)

    accepted = unchanging(partial(_what_is_accepted, backtests))
    app.offer("GET", "/backtest", "See what a backtest accepts", accepted, BacktestTerms)
    upload = partial(app.offer, "POST", refusals=(429,))
    upload("/backtest/columns", "Draft a recording's mapping", columns, Columns, inputs=_UPLOAD)
    inputs = _UPLOAD | {"parameters": [_MAPPING]}
    upload("/backtest", "Replay a recording under two policies", run, BacktestReport, inputs=inputs)
