"""From what a mapping's sources held to histories."""

from collections.abc import Sequence
from pathlib import Path

from aepo.adapters.sources.mappings.labelled import constant_series
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.application.recordings.history import History
from aepo.application.recordings.pipelines import Recorded, histories_in, joined

EXAMPLE = Path(__file__).parents[1] / "example" / "recording.csv"


def mapped_histories(
    sources: Sequence[Recorded], mapping: PipelineMapping, group: str | None = None
) -> list[History]:
    """Whatever the mapping names must be in each recording, though any of its files may hold it."""
    histories = []
    for origin, time_series in joined(sources):
        labels = {label for it in time_series for label in it.series}
        mapping.refuse_unmet(origin.name, {it.measure for it in time_series}, labels)
        histories += histories_in(
            Recorded(origin, [*time_series, *constant_series(mapping, time_series)]), group
        )
    return histories
