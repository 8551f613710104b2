"""Makes a time series of a labelled series, by what each of its labels stands for."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from aepo.adapters.sources.mappings.column_names import (
    folded,
    names_a_part,
    names_a_reporter,
    names_a_system,
    words,
)
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code
from aepo.application.recordings.reporters import names_a_place
from aepo.application.recordings.time_series import (
    NO_COMMIT,
    OF_PODS,
    Kind,
    SeriesKey,
    TimeSeries,
    in_time_order,
)

COLUMN = "__column__"
"""The label of a wide file's column whose name holds no labels."""
_WHOLE_NUMBER = re.compile(r"\d{1,9}([.,]0*)?|\d([.,]\d{1,15})?[eE]\+?0?\d")
_ABOUT = ("protocol", "assignor")
_WORKLOADS = ("deployment", "statefulset", "application")
_PLACES = ("namespace", "strimzi_io_cluster", "kafka_id", "clusterarn", "redpanda_namespace")
# Kubernetes names a pod after its deployment and two hashes, or its stateful set and a number.
POD_SUFFIX = "-(?:[a-z0-9]{5,10}-[a-z0-9]{5}|[0-9]+)"
_MOST_CLASHES = 0.2
SEVERAL_SERIES = Code(
    "several-series",
    "{subject} has several values of {measure} at each time. At the top of the mapping, name the"
    " column that tells them apart: in series = [...] if they are different pipelines, or in"
    " add_up = [...] if they are parts of one",
    control="mapping",
)


def is_series_label(label: str, mapping: PipelineMapping) -> bool:
    if mapping.series is not None:
        return folded(label) in map(folded, mapping.series)
    return names_a_system(label) and not is_added_up(label, mapping)


def is_added_up(label: str, mapping: PipelineMapping) -> bool:
    return folded(label) in map(folded, mapping.add_up)


def is_label(column: str, mapping: PipelineMapping) -> bool:
    known = names_a_part(column) or names_a_reporter(column) or names_a_system(column)
    known = known or folded(column) in (*_ABOUT, *_WORKLOADS, *_PLACES)
    return known or is_series_label(column, mapping) or is_added_up(column, mapping)


def numbered_columns(names: Sequence[str]) -> list[dict[str, str]]:
    """Labels for the columns of one measure. Names that differ only in a number are partitions."""
    shapes = {re.sub(r"\d+", "0", name) for name in names}
    numbers = [re.findall(r"\d+", name) for name in names]
    varying = [each for each in zip(*numbers, strict=False) if len(set(each)) > 1]
    if len(shapes) > 1 or len(varying) != 1 or any(map(names_a_reporter, map(_stem, shapes))):
        return [{COLUMN: name} if len(names) > 1 else {} for name in names]
    return [{"partition": number, COLUMN: "column"} for number in varying[0]]


def _stem(shape: str) -> str:
    return shape.rstrip("0-_ )(")


@lru_cache(maxsize=1024)
def _role(label: str, series: tuple[str, ...] | None, add_up: tuple[str, ...]) -> str:
    mapping = PipelineMapping(
        version=2, series=None if series is None else list(series), add_up=list(add_up)
    )
    if is_series_label(label, mapping):
        return "series"
    if names_a_part(label):
        return "topic" if "topic" in words(label) else "part"
    if is_added_up(label, mapping) or names_a_system(label):
        return "added"
    if folded(label) in _ABOUT:
        return "about"
    return "reporter" if names_a_reporter(label) or names_a_place(label) else "unknown"


def _workload_in(labels: Mapping[str, str]) -> str:
    """Pods that name their group need no pairing."""
    named = {folded(label): value for label, value in labels.items()}
    if any("group" in label for label in named):
        return ""
    name = next(filter(None, map(named.get, _WORKLOADS)), "")
    if not name and (pod := re.fullmatch(f"(.+?){POD_SUFFIX}", named.get("pod", ""))):
        name = pod[1] if "namespace" in named else ""
    return f"{named['namespace']}/{name}" if name and "namespace" in named else name


def possible(measure: str, values: Floats) -> Floats:
    """A lag is below zero where its end was read before its commit. Only -1 may mean "unknown"."""
    if measure != "lag":
        return np.where(values >= 0, values, np.nan)
    return np.where((values < 0) & (values != NO_COMMIT), 0.0, values)


def series_key_of(
    measure: str, kind: Kind, labels: Mapping[str, str], mapping: PipelineMapping, rank: int = 0
) -> SeriesKey:
    series, reporter, other = dict[str, str](), list[str](), list[str]()
    topic, partition, about = None, None, list[tuple[str, str]]()
    named = None if mapping.series is None else tuple(mapping.series), tuple(mapping.add_up)
    for label, value in sorted(labels.items()):
        role = _role(label, *named)
        if role == "series":
            series[folded(label)] = value
        elif role == "about":
            about.append((folded(label), value))
        elif role == "topic":
            topic = value
        elif role == "part" and _WHOLE_NUMBER.fullmatch(value):
            partition = int(float(value.replace(",", ".")))
        elif label == COLUMN:
            other.append(value)
        elif role in ("part", "added"):
            other.append(f"{label}={value}")
        elif label != "__name__":
            # Beside a partition, a label such as a pod's namespace can only say who reported it.
            reports = role == "reporter" or any("partition" in words(each) for each in labels)
            reports |= measure == "consumers" or (measure in OF_PODS and label == "name")
            (reporter if reports else other).append(f"{label}={value}")
    parts = topic, partition, ", ".join(other), ", ".join(reporter)
    workload = _workload_in(labels) if measure in OF_PODS else ""
    return SeriesKey(measure, kind, tuple(series.items()), *parts, rank, workload, tuple(about))


def time_series_of(
    measure: str,
    kind: Kind,
    labels: Mapping[str, str],
    times: Floats,
    values: Floats,
    *,
    mapping: PipelineMapping,
    where: str,
) -> TimeSeries:
    key = series_key_of(measure, kind, labels, mapping)
    ordered, known, clashes = in_time_order(times, possible(measure, values))
    if clashes > _MOST_CLASHES * len(ordered):
        raise SEVERAL_SERIES.error(where, measure=measure)
    return TimeSeries(
        measure=measure,
        kind=kind,
        times=ordered,
        values=known,
        series=dict(key.series),
        topic=key.topic,
        partition=key.partition,
        other=key.other,
        reporter=key.reporter,
        workload=key.workload,
        about=key.about,
    )


def constant_series(mapping: PipelineMapping, beside: Sequence[TimeSeries]) -> list[TimeSeries]:
    constants = {name: it for name, it in mapping.measures.items() if it.constant is not None}
    if not (constants and beside):
        return []
    times = np.unique(np.concatenate([it.times for it in beside]))
    return [
        TimeSeries(
            measure=measure,
            kind=source.counted_as,
            times=times,
            values=np.full(len(times), (source.constant or 0.0) * source.bare_unit(measure)),
        )
        for measure, source in constants.items()
    ]
