"""The mapping file, version 2: where each of a pipeline's measures comes from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, ValidationError, model_validator

from aepo.adapters.schemas.codec import Message, first_problem
from aepo.adapters.schemas.tables import checked_table
from aepo.adapters.sources.mappings.rail_mapping_file import CellSettings, Name
from aepo.adapters.sources.mappings.units import COUNTS as COUNT_UNITS
from aepo.adapters.sources.mappings.units import DURATIONS, MILLISECONDS
from aepo.adapters.storage.toml_file import read_toml
from aepo.application.recordings.readings.vocabulary import Measure
from aepo.application.recordings.time_series import COUNTS, MEASURES, Kind
from aepo.domain.errors import InvalidInputError

FORMAT_VERSION: Final = 2
_SECONDS = {unit: worth / 1000 for unit, worth in MILLISECONDS.items()}
_DURATIONS = ("downstream", "wait")
_SPEEDS = ("/s", "c/s", "ops/s", "req/s", "msg/s", "mps", "rps")
_COUNTS = {"": 1.0, **COUNT_UNITS}
_RATES = COUNT_UNITS | {
    f"{size}{gap}{speed}".strip(): worth
    for size, worth in _COUNTS.items()
    for gap in ("", " ")
    for speed in _SPEEDS
}


class Source(Message):
    field: Name | None = Field(None, alias="from")
    query: Name | None = None
    constant: Annotated[float, Field(ge=0, le=1e15)] | None = None
    kind: Literal["offset", "counter", "rate"] | None = None
    unit: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.field is None and self.query is None) == (self.constant is None):
            raise ValueError("give either a constant, or where it comes from (from or query)")
        return self

    @property
    def counted_as(self) -> Kind:
        return Kind(self.kind or Kind.LEVEL)

    def cells(self, measure: str) -> Measure:
        """How its cells may be written."""
        rate = self.counted_as is Kind.RATE
        return Measure(
            measure, units=_SECONDS if measure in _DURATIONS else _RATES if rate else COUNT_UNITS
        )

    def bare_unit(self, measure: str) -> float:
        """A bare length of time is in milliseconds, as in version 1."""
        usual = _SECONDS["ms"] if measure in _DURATIONS else 1.0
        return self.cells(measure).units[self.unit] if self.unit else usual


class PipelineMapping(CellSettings):
    version: Literal[2]
    series: list[Name] | None = None
    add_up: list[Name] = Field(default_factory=list)
    measures: dict[str, Source] = Field(default_factory=dict)

    def candidates(self) -> Mapping[str, list[Source]]:
        """The ways to find each measure. The first that a source has is used."""
        return {measure: [source] for measure, source in self.measures.items()}

    @property
    def required(self) -> list[str]:
        return [measure for measure, source in self.measures.items() if source.constant is None]


def _check(measure: str, source: Source) -> None:
    key = f"measures.{measure}"
    if measure in COUNTS and source.kind is None:
        raise InvalidInputError(f'{key} needs kind = "offset", "counter" or "rate"')
    if measure not in COUNTS and source.kind:
        raise InvalidInputError(f"{key} takes no kind: only {', '.join(COUNTS)} do")
    if source.constant is not None and (measure == "lag" or source.kind in ("offset", "counter")):
        raise InvalidInputError(f"{key} can't be a constant")
    if source.unit is not None and source.unit not in source.cells(measure).units:
        allowed = ", ".join(DURATIONS if measure in _DURATIONS else COUNT_UNITS)
        raise InvalidInputError(f"{key}.unit must be one of {allowed}, not {source.unit!r:.40}")


def mapping_from_document(document: Mapping[str, Any]) -> PipelineMapping:
    if "signals" in document or document.get("version", 1) == 1:
        raise InvalidInputError(
            "a pipeline's mapping has version = 2 and [measures.NAME] tables."
            " Version 1, with [signals.NAME], is for the rail, without --site"
        )
    checked_table(document, PipelineMapping.model_fields, "")
    checked_table(document.get("measures", {}), MEASURES, "measures")
    try:
        mapping = PipelineMapping.model_validate(dict(document))
    except ValidationError as error:
        raise InvalidInputError(first_problem(error)) from None
    for measure, source in mapping.measures.items():
        _check(measure, source)
    return mapping


def read_mapping(path: Path) -> PipelineMapping:
    document = read_toml(path)
    try:
        return mapping_from_document(document)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
