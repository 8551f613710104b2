"""What every version of the mapping file has, and how one is opened."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

import webencodings
from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from aepo.adapters.schemas.base import Schema, first_problem
from aepo.adapters.sources.mappings.units import seconds_in
from aepo.adapters.storage.toml_file import read_toml
from aepo.application.diagnostics import Code
from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.domain.errors import InvalidInputError

Name = Annotated[str, Field(min_length=1, max_length=10_000)]
WRONG_KEY = Code("wrong-mapping-key", "{problem}", control="{control}")


class Strict(Schema):
    model_config = ConfigDict(strict=True)


class SourceKeys(Strict):
    """Where one measure comes from."""

    field: Name | list[Name] | None = Field(None, alias="from")
    """A column, a dotted path in a JSON object, or a pattern in which `*` is any text."""
    query: Name | None = None
    """In PromQL."""
    constant: Annotated[float, Field(ge=0, le=1e15)] | None = None
    unit: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (not self.field and self.query is None) == (self.constant is None):
            raise ValueError("give either a constant, or where it comes from (from or query)")
        return self


class CellSettings(Strict):
    """How times and numbers are written."""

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


M = TypeVar("M", bound=CellSettings)


def validated(model: type[M], document: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(dict(document))
    except ValidationError as error:
        key, *inner = error.errors()[0]["loc"]
        control = key if key in CellSettings.model_fields else "mapping"
        control = f"measure-{inner[0]}" if key == "measures" and inner else control
        raise WRONG_KEY.error(problem=first_problem(error), control=control) from None


def from_file(path: Path, checked: Callable[[Mapping[str, Any]], M]) -> M:
    document = read_toml(path)
    try:
        return checked(document)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
