"""The mapping file, version 1: checks it against a vocabulary and gives a `TelemetryMapping`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import webencodings
from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from aepo.adapters.schemas.codec import Schema, first_problem, quoted
from aepo.adapters.schemas.tables import checked_table
from aepo.adapters.sources.mappings.column_names import names_a_duration
from aepo.adapters.sources.mappings.rail_mapping import Source, TelemetryMapping
from aepo.adapters.sources.mappings.units import DURATIONS, seconds_in
from aepo.adapters.storage.toml_file import read_toml
from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.application.recordings.readings.vocabulary import Vocabulary
from aepo.domain.errors import InvalidInputError

FORMAT_VERSION = 1

Name = Annotated[str, Field(min_length=1, max_length=10_000)]
Positive = Annotated[float, Field(ge=1e-12, le=1e15)]


class _Strict(Schema):
    model_config = ConfigDict(strict=True)


class _SignalTable(_Strict):
    field: Name | None = Field(None, alias="from")
    query: Name | None = None
    constant: Annotated[float, Field(ge=0, le=1e15)] | None = None
    unit: str | None = None
    critical: Positive | None = None
    scale: Positive | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.field is None and self.query is None) == (self.constant is None):
            raise ValueError("give either a constant, or where it comes from (from or query)")
        if self.critical and self.scale:
            raise ValueError("give critical or scale, not both")
        return self


class _ActionTable(_Strict):
    field: Name | None = Field(None, alias="from")
    query: Name | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.field is None and self.query is None:
            raise ValueError("give where it comes from (from or query)")
        return self


class CellSettings(_Strict):
    """How times and numbers are written. Every version of the mapping has these."""

    time: Name | None = None
    timezone: Name | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    stale_after: float = DEFAULT_STALE_AFTER

    @field_validator("stale_after", mode="before")
    @classmethod
    def _as_seconds(cls, value: object) -> float:
        return seconds_in(value)

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("give a name such as UTC or Asia/Kolkata") from None

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if not re.fullmatch(r"[\w:.-]+", name, re.ASCII) or webencodings.lookup(name) is None:
            raise ValueError("give a name such as utf-8 or windows-1252")
        return name


class _Document(CellSettings):
    version: Literal[1] = 1
    add_up: list[Name] | None = None
    only: dict[Name, str | int] = Field(default_factory=dict)
    signals: dict[str, _SignalTable] = Field(default_factory=dict)
    actions: dict[str, _ActionTable] = Field(default_factory=dict)


def _signal_source(table: _SignalTable, name: str, vocabulary: Vocabulary) -> Source:
    measure = vocabulary.measure(name)
    if table.unit is not None and table.unit not in measure.units:
        usual = DURATIONS if "ms" in measure.units else measure.units
        allowed = f"one of {', '.join(usual)}" if usual else "left out"
        raise InvalidInputError(f"signals.{name}.unit must be {allowed}, not {table.unit!r}")
    unscaled = table.field and not (table.critical or table.scale)
    if measure.is_count and unscaled and names_a_duration(table.field or ""):
        raise InvalidInputError(
            f"signals.{name}: {quoted(table.field)} is named like a length of time, not a count."
            " Map a count, or give the column's own critical value"
        )
    bare_unit, scale = measure.units[table.unit] if table.unit else 1.0, table.scale or 1.0
    if table.critical:
        if measure.critical is None:
            lines = ", ".join(each.name for each in vocabulary.measures if each.critical)
            raise InvalidInputError(f"signals.{name}: only {lines} take critical; use scale")
        scale = measure.critical / (table.critical * bare_unit)
    unit = "" if table.unit in (None, "fraction") else str(table.unit)
    given = bool(table.critical or table.scale)
    return Source(table.field, table.query, table.constant, bare_unit, scale, unit, given)


def mapping_from_document(document: object, vocabulary: Vocabulary) -> TelemetryMapping:
    """Without a `signals` table, fields named like the measures are read as they stand."""

    def add(name: str) -> str:
        return f'add [signals.{name}] with from = "..."'

    if not isinstance(document, Mapping) or not document:
        first = (vocabulary.required or vocabulary.measure_names)[0]
        raise InvalidInputError(f"it is empty: {add(first)}")
    if "measures" in document:
        raise InvalidInputError("this mapping, with [measures], is a pipeline's: it needs --site")
    given: dict[str, Any] = dict(checked_table(document, _Document.model_fields, ""))
    checked_table(given.get("signals", {}), vocabulary.measure_names, "signals")
    checked_table(given.get("actions", {}), vocabulary.action_names, "actions")
    try:
        parsed = _Document.model_validate(given)
    except ValidationError as error:
        raise InvalidInputError(first_problem(error)) from None
    for name in vocabulary.required if "signals" in given else ():
        if name not in parsed.signals or parsed.signals[name].constant is not None:
            raise InvalidInputError(f"{name} is required: {add(name)}")
    return TelemetryMapping(
        vocabulary,
        {name: _signal_source(it, name, vocabulary) for name, it in parsed.signals.items()},
        {name: Source(it.field, it.query) for name, it in parsed.actions.items()},
        **parsed.model_dump(exclude={"version", "signals", "actions"}),
    )


def read_mapping(path: Path | None, vocabulary: Vocabulary) -> TelemetryMapping:
    if path is None:
        return TelemetryMapping(vocabulary)
    document = read_toml(path)
    try:
        return mapping_from_document(document, vocabulary)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
