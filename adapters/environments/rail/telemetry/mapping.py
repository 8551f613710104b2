"""The mapping file, version 1: where each of the rail's signals and logged actions comes from."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, InstanceOf, model_validator

from aepo.adapters.schemas.base import quoted
from aepo.adapters.schemas.tables import checked_table
from aepo.adapters.sources.mappings.base import (
    CellSettings,
    Name,
    SourceKeys,
    Strict,
    from_file,
    validated,
)
from aepo.adapters.sources.mappings.column_names import names_a_duration
from aepo.adapters.sources.mappings.units import DURATIONS
from aepo.application.arrays import Floats
from aepo.application.recordings.readings.site_units import SiteUnit, SiteUnits
from aepo.application.recordings.readings.vocabulary import Vocabulary
from aepo.domain.errors import InvalidInputError

FORMAT_VERSION = 1

Positive = Annotated[float, Field(ge=1e-12, le=1e15)]


class _SignalTable(SourceKeys):
    field: Name | None = Field(None, alias="from")
    critical: Positive | None = None
    scale: Positive | None = None

    @model_validator(mode="after")
    def _has_one_scale(self) -> Self:
        if self.critical and self.scale:
            raise ValueError("give critical or scale, not both")
        return self


class _ActionTable(Strict):
    field: Name | None = Field(None, alias="from")
    query: Name | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.field is None and self.query is None:
            raise ValueError("give where it comes from (from or query)")
        return self


class _Settings(CellSettings):
    add_up: list[Name] | None = None
    """The labels whose series make one reading. None finds partitions and topics by name."""
    only: dict[Name, str | int] = Field(default_factory=dict)
    """Rows with another value of one of these labels are skipped."""


class _Document(_Settings):
    version: Literal[1] = 1
    signals: dict[str, _SignalTable] = Field(default_factory=dict)
    actions: dict[str, _ActionTable] = Field(default_factory=dict)


class Signal(NamedTuple):
    """A signal's or a logged action's table, with its units worked out."""

    field: str | None = None
    query: str | None = None
    constant: float | None = None
    bare_unit: float = 1.0
    """What a number that is written without a unit is worth."""
    scale: float = 1.0
    """From the site's size to the environment's."""
    unit: str = ""
    scale_given: bool = False


class TelemetryMapping(_Settings):
    """With no `measures`, fields that are named as in the vocabulary are read as they stand."""

    vocabulary: InstanceOf[Vocabulary]
    measures: Mapping[str, Signal] = {}
    actions: Mapping[str, Signal] = {}

    def sources(self) -> dict[str, Signal]:
        return {**self.measures, **self.actions}

    def source(self, name: str) -> Signal:
        return self.sources().get(name, Signal(name))

    def site_units(self) -> SiteUnits:
        units = {
            name: SiteUnit(it.bare_unit * it.scale, it.unit, it.scale_given)
            for name, it in self.measures.items()
        }
        return SiteUnits(units, self.timezone)

    def key_of(self, name: str) -> str:
        """Its table in the mapping file, for messages."""
        return f"{'actions' if name in self.vocabulary.action_names else 'signals'}.{name}"

    def constant_values(self, rows: int) -> Floats:
        """The start of `Readings.values`: the constants, and NaN for the rest."""
        names = self.vocabulary.measure_names
        values = np.full((rows, len(names)), np.nan)
        for name, source in self.measures.items():
            if source.constant is not None:
                values[:, names.index(name)] = source.constant * source.bare_unit * source.scale
        return values


def _signal_source(table: _SignalTable, name: str, vocabulary: Vocabulary) -> Signal:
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
    return Signal(table.field, table.query, table.constant, bare_unit, scale, unit, given)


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
    parsed = validated(_Document, given)
    for name in vocabulary.required if "signals" in given else ():
        if name not in parsed.signals or parsed.signals[name].constant is not None:
            raise InvalidInputError(f"{name} is required: {add(name)}")
    return TelemetryMapping.model_construct(
        vocabulary=vocabulary,
        measures={
            name: _signal_source(it, name, vocabulary) for name, it in parsed.signals.items()
        },
        actions={name: Signal(it.field, it.query) for name, it in parsed.actions.items()},
        **parsed.model_dump(exclude={"version", "signals", "actions"}),
    )


def read_mapping(path: Path | None, vocabulary: Vocabulary) -> TelemetryMapping:
    if path is None:
        return TelemetryMapping(vocabulary=vocabulary)
    return from_file(path, partial(mapping_from_document, vocabulary=vocabulary))
