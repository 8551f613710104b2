"""A source's groups a batch at a time, so that a fleet of any size fits in memory."""

from dataclasses import replace
from typing import NamedTuple

from aepo.adapters.sources.histories import mapped_groups
from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.adapters.sources.opening import mapping_of, recordings_of
from aepo.application.recordings.pipelines import GroupsRead
from aepo.application.recordings.request import ReadRequest, is_prometheus

VALUES_IN_A_BATCH = 750_000
"""Partitions times rows."""
_GROUPS_IN_A_BATCH = 100


class Batch(NamedTuple):
    request: ReadRequest
    """For these groups alone, and for a fixed time, so that any process may read it later."""
    groups: tuple[str, ...] = ()
    """Empty if only reading shows them, as in a file."""
    group_label: str = ""


def batches_of(request: ReadRequest) -> list[Batch]:
    """Only one Prometheus, under a built-in mapping, can be asked for a few groups at a time."""
    mapping, (source, *others) = mapping_of(request), request.sources
    if (
        others
        or not is_prometheus(source)
        or not isinstance(mapping, KnownNames)
        or mapping.required
    ):
        return [Batch(request)]
    from aepo.adapters.sources.prometheus.built_in import find_exporter
    from aepo.adapters.sources.prometheus.connecting import connect, range_of
    from aepo.adapters.sources.prometheus.measures import NO_EXPORTER

    times, step = range_of(request, mapping.timezone, mapping.day_first)
    with connect(str(source), request) as client:
        if (found := find_exporter(client, mapping, request.selection, times, step)) is None:
            raise NO_EXPORTER.error(client.name)
    fixed = replace(request, start=f"{times[0]:.3f}", end=f"{times[-1]:.3f}")
    batches: list[list[str]] = []
    room = 0
    for group, partitions in sorted(found.partitions.items()):
        if partitions * len(times) > room or len(batches[-1]) == _GROUPS_IN_A_BATCH:
            batches.append([])
            room = VALUES_IN_A_BATCH
        batches[-1].append(group)
        room -= partitions * len(times)
    return [
        Batch(replace(fixed, group=tuple(it)), tuple(it), found.exporter.group_label)
        for it in batches
    ]


def read_groups(request: ReadRequest) -> GroupsRead:
    """Every group that can be read, the inactive ones too, and why each other can't."""
    mapping = mapping_of(request)
    return mapped_groups(recordings_of(request, mapping), mapping, request.selection)
