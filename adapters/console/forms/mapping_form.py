"""A mapping's document under the user's corrections, and the choices that a form offers."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from aepo.adapters.console.forms.recording_request import RecordingRequest
from aepo.adapters.console.forms.wording import only_about
from aepo.adapters.console.jobs import ControlError
from aepo.adapters.sources.mappings.base import CellSettings
from aepo.adapters.storage.toml_file import parse_toml
from aepo.domain.errors import InvalidInputError

MAPPING_NAME = "mapping.toml"
MOST_COLUMNS_OFFERED = 500

Document = dict[str, Any]


def own_document(request: RecordingRequest) -> Document | None:
    with only_about("mapping"):
        return None if request.mapping is None else parse_toml(request.mapping, MAPPING_NAME)


def with_cells(document: Mapping[str, Any], request: RecordingRequest) -> Document:
    chosen: Document = {
        key: it.strip() if isinstance(it, str) else it for key, it in request.cells.items()
    }
    return {key: value for key, value in {**document, **chosen}.items() if value != ""}


def usual_zone(request: RecordingRequest) -> Document:
    """Exports are mostly in the clock of whoever made them. Browsers know a few more zones."""
    with suppress(ValidationError):
        if zone := CellSettings(timezone=request.zone or None).timezone:
            return {"timezone": zone}
    return {}


def encoding_in(document: Mapping[str, Any]) -> str | None:
    try:
        return document.get("encoding") and CellSettings(encoding=document["encoding"]).encoding
    except ValidationError:
        raise ControlError("encoding", "give a name such as utf-8 or windows-1252") from None


def tables_in(document: Mapping[str, Any], key: str) -> dict[str, Document]:
    """A user's own text may hold anything. Checking it is left to the mapping's reader."""
    tables = document.get(key, {})
    if not isinstance(tables, dict) or not all(isinstance(it, dict) for it in tables.values()):
        raise ControlError("mapping", f"{key} must hold a table for each name")
    return {name: dict(table) for name, table in tables.items()}


def offered(fields: Mapping[str, int], chosen: Iterable[object]) -> list[dict[str, Any]]:
    """`fields` have the number of columns that each adds up."""
    names = [*list(fields)[:MOST_COLUMNS_OFFERED], *(it for it in chosen if isinstance(it, str))]
    return [{"from": name, "columns": fields.get(name, 1)} for name in dict.fromkeys(names)]


def cells_of(document: Mapping[str, Any]) -> Document:
    return {key: document.get(key) for key in CellSettings.model_fields}


def problem_of(error: InvalidInputError) -> Document:
    return {"control": getattr(error, "control", "files"), "detail": str(error)}
