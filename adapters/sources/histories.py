"""From what a mapping's sources held to histories."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from aepo.adapters.sources.mappings.labelled import constant_series
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.application.recordings.history import History
from aepo.application.recordings.pipelines import (
    GroupsRead,
    Recorded,
    groups_in,
    histories_in,
    joined,
)
from aepo.application.recordings.selection import GroupSelection

EXAMPLE = Path(__file__).parents[1] / "example" / "recording.csv"


def _recordings(sources: Sequence[Recorded], mapping: PipelineMapping) -> Iterator[Recorded]:
    """Whatever the mapping names must be in each recording, though any of its files may hold it."""
    for origin, time_series in joined(sources):
        labels = {label for it in time_series for label in it.series}
        mapping.refuse_unmet(origin.name, {it.measure for it in time_series}, labels)
        yield Recorded(origin, [*time_series, *constant_series(mapping, time_series)])


def mapped_histories(
    sources: Sequence[Recorded], mapping: PipelineMapping, selection: GroupSelection | None = None
) -> list[History]:
    each = (histories_in(it, selection, mapping.pairing()) for it in _recordings(sources, mapping))
    return [history for histories in each for history in histories]


def mapped_groups(
    sources: Sequence[Recorded], mapping: PipelineMapping, selection: GroupSelection
) -> GroupsRead:
    read = GroupsRead([], [])
    for recording in _recordings(sources, mapping):
        histories, left_out = groups_in(recording, selection, mapping.pairing())
        read.histories.extend(histories)
        read.left_out.extend(left_out)
    return read
