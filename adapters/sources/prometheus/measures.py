"""Which of a mapping's queries give a pipeline's measures, and those measures over a past range."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.adapters.sources.mappings.labelled import possible, time_series_of
from aepo.adapters.sources.mappings.mapping import PipelineMapping, Source
from aepo.adapters.sources.prometheus.built_in import find_exporter, queries_for
from aepo.adapters.sources.prometheus.client import PrometheusClient
from aepo.adapters.sources.prometheus.freshness import Freshness
from aepo.adapters.sources.prometheus.queries import (
    Answer,
    is_one_metric,
    labels_of,
    moments,
    naming,
)
from aepo.adapters.sources.prometheus.scraped import ask_scraped
from aepo.adapters.sources.tables.measure_columns import is_total
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.time_series import OWN, QUEUE, TimeSeries, without_totals
from aepo.domain.errors import InvalidInputError

SERVER_WARNED = Code("server-warned", "The server warned of {subject}: {warning}")
PARTIAL_REPLY = Code(
    "partial-reply", "Where the server had only a part of {subject}, it is left out."
)
NO_EXPORTER = Code(
    "no-exporter-metrics",
    "{subject} has no known exporter's metrics in that time, or none of that group: check"
    " {--start} and {--group}, or give a {--mapping} with queries",
)
NO_EXPORTER_NOW = Code(
    "no-exporter-metrics-now",
    "{subject} has no known exporter's metrics now. If its exporter is not just down, give a"
    " {--mapping} with queries",
)
NO_GROUP_NOW = Code("no-such-group-now", "{subject} has no group {groups} now: check {--group}")


def refuse_without_queries(mapping: PipelineMapping) -> None:
    for measure in mapping.required:
        if mapping.measures[measure].query is None:
            raise InvalidInputError(f'Prometheus needs query = "..." under [measures.{measure}]')


def queries_of(
    client: PrometheusClient,
    mapping: PipelineMapping,
    selection: GroupSelection,
    times: Floats,
    step: float,
    *,
    lasting: bool = False,
) -> Mapping[str, Sequence[Source]]:
    """The mapping's own, and those of the exporter that the server turns out to scrape."""
    if not isinstance(mapping, KnownNames):
        return mapping.candidates()
    if len(times) and (found := find_exporter(client, mapping, selection, times, step)):
        return queries_for(found, mapping, selection, lasting=lasting)
    return {measure: [source] for measure, source in mapping.measures.items()}


def _is_by_partition(answer: Answer) -> bool:
    return any(b"partition" in it for it in answer.series[:1])


def first_answered(
    client: PrometheusClient,
    queries: Mapping[str, Sequence[Source]],
    times: Floats,
    step: float,
    own: Mapping[str, Source],
) -> Iterator[tuple[str, Source, Answer]]:
    """For each measure, the first of its queries that has an answer, or else its very first.

    What others already give is not asked for, unless it is among the mapping's `own`.
    """
    answered: dict[str, bool] = {}
    for measure, sources in queries.items():
        given_by = {"produced": OWN, "idle": ("busy",)}.get(measure, ())
        is_given = (
            given_by and answered.keys() >= {*given_by} and len({*map(answered.get, given_by)}) == 1
        )
        if is_given and measure not in own:
            continue
        chosen = None
        for source in (each for each in sources if each.query):
            with naming(f"measures.{measure}"):
                answer = ask_scraped(client, str(source.query), times, step)
            if answer.series or chosen is None:
                chosen = measure, source, answer
            if answer.series:
                answered[measure] = _is_by_partition(answer)
                break
        if chosen:
            yield chosen


class NewSamples:
    """A query such as `sum(lag)` repeats itself for five minutes after its series have died."""

    def __init__(self, client: PrometheusClient, stale_after: float) -> None:
        self._client, self._stale_after = client, stale_after
        self._freshness: dict[str, Freshness] = {}
        self._last: dict[str, tuple[float, float]] = {}
        """By measure, the last time that was asked about, and when its sample was taken."""

    def only(self, measure: str, query: str, answer: Answer, step: float) -> Answer:
        if measure not in QUEUE or is_one_metric(query) or not answer.series:
            return answer
        if measure not in self._freshness:
            self._freshness[measure] = Freshness(self._client, query, self._stale_after)
        times = answer.sampled[0]
        with naming(f"measures.{measure}"):
            sampled = self._freshness[measure].sampled(times, step)
        asked, before = self._last.get(measure, (np.inf, -np.inf))
        self._last[measure] = times[-1], sampled[-1]
        known = np.nan_to_num(np.append(before if asked < times[0] else -np.inf, sampled))
        is_new = known[1:] > np.maximum(known[:-1], 0.0)
        values = np.where(is_new, answer.values, np.nan)
        return answer._replace(values=values, present=answer.present & is_new)


def measured(measure: str, source: Source, answer: Answer) -> Floats:
    """In messages and seconds. NaN where it is impossible, or the server had only a part."""
    sound = (np.abs(answer.values) <= source.cells(measure).largest) & ~answer.partial
    return np.where(sound, possible(measure, answer.values) * source.bare_unit(measure), np.nan)


def part_labels(series: bytes) -> dict[str, str] | None:
    """None for a total, which would count its parts twice."""
    labels = labels_of(series)
    return None if is_total(tuple(labels.items())) else labels


def doubts(measure: str, answer: Answer) -> list[Diagnostic]:
    warned = [SERVER_WARNED(measure, warning=each) for each in answer.warnings]
    return [*warned, PARTIAL_REPLY(measure)] if answer.partial.any() else warned


def read_range(
    client: PrometheusClient,
    mapping: PipelineMapping,
    times: Floats,
    step: float,
    selection: GroupSelection | None = None,
) -> Recorded:
    refuse_without_queries(mapping)
    times = moments(client, times, step)
    queries = queries_of(client, mapping, selection or GroupSelection(), times, step)
    time_series, found = list[TimeSeries](), list[Diagnostic]()
    new_samples = NewSamples(client, mapping.stale_after)
    for measure, source, whole in first_answered(client, queries, times, step, mapping.measures):
        answer = new_samples.only(measure, str(source.query), whole, step)
        time_series += [
            time_series_of(
                measure, source.counted_as, labels, *columns, mapping=mapping, where=client.name
            )
            for series, *columns in zip(
                answer.series, answer.sampled, measured(measure, source, answer), strict=True
            )
            if (labels := part_labels(series)) is not None
        ]
        found += doubts(measure, answer)
    if not time_series and not mapping.required:
        raise NO_EXPORTER.error(client.name)
    origin = Origin(client.name, mapping.timezone, mapping.stale_after, tuple(found))
    return Recorded(origin, without_totals(time_series))
