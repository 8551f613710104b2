"""The mapping file, versions 2 and 3: where each of a pipeline's measures comes from."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, Final, Literal, Self

from pydantic import Field, field_validator

from aepo.adapters.schemas.base import quoted
from aepo.adapters.schemas.tables import checked_table
from aepo.adapters.sources import refusals
from aepo.adapters.sources.mappings.base import (
    WRONG_KEY,
    CellSettings,
    Name,
    SourceKeys,
    from_file,
    validated,
)
from aepo.adapters.sources.mappings.column_names import fits_pattern, folded
from aepo.adapters.sources.mappings.units import COUNTS as COUNT_UNITS
from aepo.adapters.sources.mappings.units import (
    DURATIONS,
    MILLISECONDS,
    PER,
    rates,
    seconds_in,
    speed_of,
)
from aepo.application.recordings.pairing import Pairing
from aepo.application.recordings.readings.vocabulary import Measure
from aepo.application.recordings.time_series import COUNTS, EFFORT, MEASURES, Kind
from aepo.domain.errors import InvalidInputError

FORMAT_VERSION: Final = 3
_SECONDS = {unit: worth / 1000 for unit, worth in MILLISECONDS.items()}
TIMED = ("downstream", "wait", "age")
"""The measures that are lengths of time."""
_SHARES = ("busy", "idle", "cpu")
"""Seconds in a second, or a counter of those seconds."""
_SHARE_UNITS = {"%": 0.01, "m": 0.001}


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


class Source(SourceKeys):
    file: Name | list[Name] | None = None
    kind: Literal["offset", "counter", "rate", "increase"] | None = None
    over: float | None = None
    """The seconds that an increase covers, unless that is since the row before."""

    @field_validator("over", mode="before")
    @classmethod
    def _as_seconds(cls, value: object) -> float:
        return seconds_in(value)

    @property
    def fields(self) -> list[str]:
        return _listed(self.field)

    @property
    def counted_as(self) -> Kind:
        return Kind.RATE if self.kind == "increase" else Kind(self.kind or Kind.LEVEL)

    @property
    def is_per_row(self) -> bool:
        return self.kind == "increase" and self.over is None

    def is_in(self, file: str) -> bool:
        name = PurePath(file).name
        return not self.file or any(fits_pattern(name, it) for it in _listed(self.file))

    def cells(self, measure: str) -> Measure:
        """How its cells may be written."""
        if measure in _SHARES:
            # A count of nanoseconds passes the usual limit in twelve days.
            return Measure(measure, units=_SECONDS if self.kind else _SHARE_UNITS, largest=1e19)
        if self.kind == "rate":
            return Measure(measure, units=rates(speed_of(self.unit)))
        sizes = {size: worth / (self.over or 1.0) for size, worth in COUNT_UNITS.items()}
        return Measure(
            measure, units=_SECONDS if measure in TIMED else sizes, signed=measure == "lag"
        )

    def bare_unit(self, measure: str) -> float:
        """A bare length of time is in milliseconds, as in version 1."""
        usual = _SECONDS["ms"] if measure in TIMED else 1 / (self.over or 1.0)
        return self.cells(measure).units[self.unit] if self.unit else usual


class PipelineMapping(CellSettings):
    version: Literal[2, 3]
    guess: bool = False
    """Whether the measures that it doesn't give are guessed."""
    series: list[Name] | None = None
    add_up: list[Name] = Field(default_factory=list)
    measures: dict[str, Source] = Field(default_factory=dict)
    workloads: dict[Name, Name | list[Name]] = Field(default_factory=dict)
    """By group, the deployment or application that runs it, if that has another name."""

    def pairing(self) -> Pairing:
        named = {group: _listed(names) for group, names in self.workloads.items()}
        return Pairing(named, frozenset(self.measures))

    def paired(self, workloads: Mapping[str, Sequence[str]]) -> Self:
        """Its own pairs come first."""
        more = {group: list(names) for group, names in workloads.items()}
        return self.model_copy(update={"workloads": more | self.workloads})

    def candidates(self) -> Mapping[str, list[Source]]:
        """The ways to find each measure. The first that a source has is used."""
        return {measure: [source] for measure, source in self.measures.items()}

    @property
    def required(self) -> list[str]:
        return [measure for measure, source in self.measures.items() if source.constant is None]

    def refuse_unmet(self, where: str, measures: Iterable[str], labels: Iterable[str]) -> None:
        """Whatever it names must be among what a source was found to have."""
        for measure in sorted(set(self.required).difference(measures)):
            given = quoted(self.measures[measure].field or self.measures[measure].query)
            raise refusals.MEASURE_MISSING.error(where, field=given, measure=measure)
        known = set(map(folded, labels))
        for label in (each for each in self.series or () if folded(each) not in known):
            raise InvalidInputError(f"{where} has no {quoted(label)}, which series names")


def _problem(measure: str, source: Source) -> str | None:
    key = f"measures.{measure}"
    if measure in (*COUNTS, "handled") and source.kind is None:
        return f'{key} needs kind = "offset", "counter", "rate" or "increase"'
    if source.over and source.kind != "increase":
        return f'{key}.over is for kind = "increase"'
    if source.is_per_row and not (source.field and source.query is None):
        return f'{key} needs the time that it covers, such as over = "5m"'
    if measure in _SHARES and source.kind not in (None, "counter"):
        return f'{key} takes no kind, or kind = "counter" for seconds so far'
    if measure not in (*COUNTS, *EFFORT) and source.kind:
        return f"{key} takes no kind: only {', '.join(COUNTS)} do"
    if source.constant is not None and (measure == "lag" or source.kind in ("offset", "counter")):
        return f"{key} can't be a constant"
    if source.unit is not None and source.unit not in source.cells(measure).units:
        counts = [*PER, *COUNT_UNITS] if source.kind == "rate" else COUNT_UNITS
        counts = [*source.cells(measure).units] if measure in _SHARES else counts
        allowed = ", ".join(DURATIONS if measure in TIMED else counts)
        return f"{key}.unit must be one of {allowed}, not {source.unit!r:.40}"
    return None


def mapping_from_document(document: Mapping[str, Any]) -> PipelineMapping:
    if "signals" in document or document.get("version", 1) == 1:
        raise InvalidInputError(
            "a pipeline's mapping has version = 3 and [measures.NAME] tables."
            " Version 1, with [signals.NAME], is for the rail's shadow mode"
        )
    checked_table(document, PipelineMapping.model_fields, "")
    checked_table(document.get("measures", {}), MEASURES, "measures")
    mapping = validated(PipelineMapping, document)
    for measure, source in mapping.measures.items():
        if problem := _problem(measure, source):
            raise WRONG_KEY.error(problem=problem, control=f"measure-{measure}")
    return mapping


def read_mapping(path: Path) -> PipelineMapping:
    return from_file(path, mapping_from_document)
