"""A mapping as the readers use it: where each measure comes from, and how cells are written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.application.recordings.readings.site_units import SiteUnit, SiteUnits
from aepo.application.recordings.readings.vocabulary import Vocabulary


class Source(NamedTuple):
    """Where one measure or logged action comes from."""

    field: str | None = None
    """A column, a dotted path in a JSON object, or a pattern in which `*` is any text."""
    query: str | None = None
    """In PromQL."""
    constant: float | None = None
    bare_unit: float = 1.0
    """What a number that is written without a unit is worth."""
    scale: float = 1.0
    """From the site's size to the environment's."""
    unit: str = ""
    scale_given: bool = False


@dataclass(frozen=True)
class TelemetryMapping:
    """With no `measures`, fields that are named as in the vocabulary are read as they stand."""

    vocabulary: Vocabulary
    measures: Mapping[str, Source] = field(default_factory=dict)
    actions: Mapping[str, Source] = field(default_factory=dict)
    time: str | None = None
    timezone: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    stale_after: float = DEFAULT_STALE_AFTER
    add_up: Sequence[str] | None = None
    """The labels whose series make one reading. None finds partitions and topics by name."""
    only: Mapping[str, str | int] = field(default_factory=dict)
    """Rows with another value of one of these labels are skipped."""

    def sources(self) -> dict[str, Source]:
        return {**self.measures, **self.actions}

    def source(self, name: str) -> Source:
        return self.sources().get(name, Source(name))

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
