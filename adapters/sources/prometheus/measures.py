"""Which of a mapping's queries give a pipeline's measures, and those measures over a past range."""

import numpy as np

from aepo.adapters.sources.mappings.labelled import time_series_of
from aepo.adapters.sources.mappings.mapping import PipelineMapping, Source
from aepo.adapters.sources.prometheus.client import PrometheusClient
from aepo.adapters.sources.prometheus.queries import Answer, ask_timed, labels_of, moments, naming
from aepo.adapters.sources.tables.measure_columns import is_total
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.time_series import without_totals
from aepo.domain.errors import InvalidInputError

SERVER_WARNED = Code("server-warned", "The server warned of {subject}: {warning}")
PARTIAL_REPLY = Code(
    "partial-reply", "Where the server had only a part of {subject}, it is left out."
)
NO_EXPORTER = Code(
    "no-exporter-metrics",
    "{subject} has none of kafka_exporter's metrics in that time, or none of that group: check"
    " {--start} and {--group}, or give a {--mapping} with queries",
)
NO_EXPORTER_NOW = Code(
    "no-exporter-metrics-now",
    "{subject} has none of kafka_exporter's metrics now, or none of that group: check {--group},"
    " or give a {--mapping} with queries",
)
_LARGEST = 1e15


def refuse_without_queries(mapping: PipelineMapping) -> None:
    for measure in mapping.required:
        if mapping.measures[measure].query is None:
            raise InvalidInputError(f'Prometheus needs query = "..." under [measures.{measure}]')


def first_answered(
    client: PrometheusClient, mapping: PipelineMapping, times: Floats, step: float
) -> dict[str, tuple[Source, Answer]]:
    """For each measure, the first of its queries that has an answer, or else its very first."""
    chosen: dict[str, tuple[Source, Answer]] = {}
    for measure, sources in mapping.candidates().items():
        for source in (each for each in sources if each.query):
            with naming(f"measures.{measure}"):
                answer = ask_timed(client, str(source.query), times, step)
            if answer.series or measure not in chosen:
                chosen[measure] = source, answer
            if answer.series:
                break
    return chosen


def measured(measure: str, source: Source, answer: Answer) -> Floats:
    """In messages and seconds. NaN where it is impossible, or the server had only a part."""
    sound = (answer.values >= 0) & (answer.values <= _LARGEST) & ~answer.partial
    return np.where(sound, answer.values * source.bare_unit(measure), np.nan)


def part_labels(series: bytes) -> dict[str, str] | None:
    """None for a total, which would count its parts twice."""
    labels = labels_of(series)
    return None if is_total(tuple(labels.items())) else labels


def doubts(measure: str, answer: Answer) -> list[Diagnostic]:
    warned = [SERVER_WARNED(measure, warning=each) for each in answer.warnings]
    return [*warned, PARTIAL_REPLY(measure)] if answer.partial.any() else warned


def read_range(
    client: PrometheusClient, mapping: PipelineMapping, times: Floats, step: float
) -> Recorded:
    refuse_without_queries(mapping)
    chosen = first_answered(client, mapping, moments(client, times, step), step)
    time_series = [
        time_series_of(
            measure, source.counted_as, labels, *columns, mapping=mapping, where=client.name
        )
        for measure, (source, answer) in chosen.items()
        for series, *columns in zip(
            answer.series, answer.sampled, measured(measure, source, answer), strict=True
        )
        if (labels := part_labels(series)) is not None
    ]
    if not time_series and not mapping.required:
        raise NO_EXPORTER.error(client.name)
    found = (each for measure, (_, answer) in chosen.items() for each in doubts(measure, answer))
    origin = Origin(client.name, mapping.timezone, mapping.stale_after, tuple(found))
    return Recorded(origin, without_totals(time_series))
