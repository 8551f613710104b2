"""Tracks from a past range of a Prometheus-compatible server."""

import re
from collections.abc import Iterator

import numpy as np

from aepo.adapters.sources.mappings.labelled import track_of
from aepo.adapters.sources.mappings.mapping import PipelineMapping, Source
from aepo.adapters.sources.prometheus.client import PrometheusClient, QueryError, Series
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.time_series import TimeSeries
from aepo.domain.errors import InvalidInputError

SERVER_WARNED = Code("server-warned", "The server warned of {subject}: {warning}")
PARTIAL_REPLY = Code(
    "partial-reply", "Where the server had only a part of {subject}, it is left out."
)
ONE_METRIC = re.compile(r"\s*[A-Za-z_:][\w:]*\s*(\{[^{}]*\})?\s*")


def _key(series: Series) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in series.labels.items() if pair[0] != "__name__")


class _Range:
    def __init__(
        self, client: PrometheusClient, mapping: PipelineMapping, times: Floats, step: float
    ) -> None:
        self._client, self._mapping, self._step = client, mapping, step
        self._times = client.moments(times, step)
        self.warnings: dict[Diagnostic, None] = {}

    def tracks(self, measure: str, source: Source) -> Iterator[TimeSeries]:
        query = source.query or ""
        try:
            answer = self._client.query_range(query, self._times, self._step)
        except QueryError as error:
            raise InvalidInputError(f"measures.{measure}: {error}") from None
        self.warnings |= {SERVER_WARNED(measure, warning=it): None for it in answer.warnings}
        if answer.partial.any():
            self.warnings[PARTIAL_REPLY(measure)] = None
        # A dead series repeats its last value for five minutes. Its samples' own times tell.
        sampled = {}
        if answer.series and ONE_METRIC.fullmatch(query):
            stamps = self._client.query_range(f"timestamp({query})", self._times, self._step)
            sampled = {_key(each): each.values for each in stamps.series}
        for each in answer.series:
            values = np.where(answer.partial, np.nan, each.values * source.bare_unit(measure))
            times = sampled.get(_key(each), self._times).round(3)
            where = self._client.name
            yield track_of(
                measure,
                source.counted_as,
                each.labels,
                times,
                values,
                mapping=self._mapping,
                where=where,
            )


def refuse_without_queries(mapping: PipelineMapping) -> None:
    for measure in mapping.required:
        if mapping.measures[measure].query is None:
            raise InvalidInputError(f'Prometheus needs query = "..." under [measures.{measure}]')


def read_range(
    client: PrometheusClient, mapping: PipelineMapping, times: Floats, step: float
) -> Recorded:
    refuse_without_queries(mapping)
    asking, tracks = _Range(client, mapping, times, step), list[TimeSeries]()
    for measure, sources in mapping.candidates().items():
        answers = (list(asking.tracks(measure, source)) for source in sources if source.query)
        tracks += next(filter(None, answers), [])
    if not tracks and not mapping.required:
        raise InvalidInputError(
            f"{client.name} has none of kafka_exporter's metrics in that time, or none of that"
            " group: check --start and --group, or give a --mapping with queries"
        )
    origin = Origin(client.name, mapping.timezone, mapping.stale_after, tuple(asking.warnings))
    return Recorded(origin, tracks)
