"""From what a mapping's sources held to histories."""

from collections.abc import Sequence
from pathlib import Path

from aepo.adapters.schemas.codec import quoted
from aepo.adapters.sources import refusals
from aepo.adapters.sources.mappings.column_names import folded
from aepo.adapters.sources.mappings.labelled import constant_series
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.application.recordings.history import History
from aepo.application.recordings.pipelines import Recorded, histories_in, joined
from aepo.domain.errors import InvalidInputError

EXAMPLE = Path(__file__).parents[1] / "example" / "recording.csv"


def mapped_histories(
    sources: Sequence[Recorded], mapping: PipelineMapping, group: str | None = None
) -> list[History]:
    """Whatever the mapping names must be in each recording, though any of its files may hold it."""
    histories = []
    for origin, time_series in joined(sources):
        for measure in sorted(set(mapping.required) - {it.measure for it in time_series}):
            source = mapping.measures[measure]
            raise refusals.MEASURE_MISSING.error(
                origin.name, field=quoted(source.field or source.query), measure=measure
            )
        labels = {label for it in time_series for label in it.series}
        for label in (each for each in mapping.series or () if folded(each) not in labels):
            raise InvalidInputError(f"{origin.name} has no {quoted(label)}, which series names")
        histories += histories_in(
            Recorded(origin, [*time_series, *constant_series(mapping, time_series)]), group
        )
    return histories
