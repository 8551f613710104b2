"""The rail's readings from the answers to its mapping's queries."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from aepo.adapters.environments.rail.telemetry.mapping import TelemetryMapping
from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.prometheus.client import POINTS_PER_REQUEST, PrometheusClient
from aepo.adapters.sources.prometheus.freshness import Freshness
from aepo.adapters.sources.prometheus.queries import ask, moments, naming
from aepo.application.arrays import Bools, Floats
from aepo.application.rail.shadow.recording import Recording, collect
from aepo.application.recordings.readings.ports import UNKNOWN, Expectations, Readings
from aepo.application.recordings.times import iso_times
from aepo.domain.errors import InvalidInputError

_SEVERAL = "gives several series at once: combine them, with sum() or max()"

Notes = defaultdict[int, list[str]]


class SignalQueries:
    """A server, and the queries to ask it.

    A value that can't be trusted is given no time of sampling, and so its row gets no advice.
    """

    def __init__(self, client: PrometheusClient, mapping: TelemetryMapping) -> None:
        self._queries = {name: it.query for name, it in mapping.sources().items() if it.query}
        constants = {name for name, it in mapping.measures.items() if it.constant is not None}
        for name in (*mapping.vocabulary.required, *mapping.sources()):
            if name not in self._queries and name not in constants:
                raise InvalidInputError(
                    'Prometheus needs a --mapping with query = "..."'
                    f" under [{mapping.key_of(name)}]"
                )
        self.client, self._mapping = client, mapping
        self.expectations = Expectations(
            frozenset(mapping.measures), mapping.stale_after, units=mapping.site_units()
        )
        self._freshness = {
            name: Freshness(client, query, mapping.stale_after)
            for name, query in self._queries.items()
            if name in mapping.measures
        }
        self.caveats = [
            f"{mapping.key_of(name)}: the times of this query's samples can't be found,"
            " so a dead series behind it won't go stale"
            for name, freshness in self._freshness.items()
            if freshness.is_unknowable
        ]
        # What is wrong with each query that has not yet given one series.
        self._faults = dict.fromkeys(self._queries, "matches nothing in that time")

    def recording(self, times: Floats, step: float) -> Recording:
        times, size = moments(self.client, times, step), POINTS_PER_REQUEST
        parts = (self.readings(times[at : at + size], step) for at in range(0, len(times), size))
        recording = collect(self.client.name, self.expectations, parts)
        self.refuse_useless()
        return replace(recording, notes=self.caveats)

    def readings(self, times: Floats, step: float) -> Readings:
        """`times` are among the server's `moments`."""
        mapping, vocabulary = self._mapping, self._mapping.vocabulary
        measured = mapping.constant_values(len(times))
        sampled = np.repeat(times[:, None], measured.shape[1], axis=1)
        actions = np.full((len(times), len(vocabulary.action_names)), UNKNOWN)
        notes: Notes = defaultdict(list)
        for name in self._queries:
            with naming(mapping.key_of(name)):
                values, doubtful = self._values(name, times, step, notes)
                if name in vocabulary.action_names:
                    which = vocabulary.action_names.index(name)
                    options = range(len(vocabulary.actions[which].options))
                    known = np.isin(values, options) & ~doubtful
                    actions[known, which] = values[known]
                    continue
                column = vocabulary.measure_names.index(name)
                values *= mapping.source(name).bare_unit * mapping.source(name).scale
                measured[:, column] = np.where((values >= 0) & (values < 1e15), values, np.nan)
                taken = self._freshness[name].sampled(times, step)
                sampled[:, column] = np.where(doubtful, np.nan, np.minimum(taken, times))
            for row in np.flatnonzero(np.isnan(taken) & ~np.isnan(values)).tolist():
                notes[row].append(f"{name}: a series behind the query has no recent sample")
        return Readings(_ids(times), times, measured, actions, sampled=sampled, warnings=notes)

    def unanswered(self, times: Floats, reason: str) -> Readings:
        """Rows that hold nothing but why."""
        measured = self._mapping.constant_values(len(times))
        sampled = np.repeat(times[:, None], measured.shape[1], axis=1)
        # A missing value would only keep the one before it.
        for column in map(self._mapping.vocabulary.measure_names.index, self._freshness):
            measured[:, column], sampled[:, column] = 0.0, np.nan
        actions = np.full((len(times), len(self._mapping.vocabulary.action_names)), UNKNOWN)
        notes = {row: [reason] for row in range(len(times))}
        return Readings(_ids(times), times, measured, actions, sampled=sampled, warnings=notes)

    def remarks(self, readings: Readings) -> set[str]:
        return {remark for notes in readings.warnings.values() for remark in notes}

    def refuse_useless(self) -> None:
        """Refuses a query that never gave one series. To Prometheus, that is no error."""
        for name, fault in self._faults.items():
            query = quoted(self._queries[name])
            raise InvalidInputError(f"{self._mapping.key_of(name)}: {query} {fault}")

    def _values(self, name: str, times: Floats, step: float, notes: Notes) -> tuple[Floats, Bools]:
        """The query's values, and which of them can't be trusted."""
        answer = ask(self.client, self._queries[name], times, step)
        values, count = answer.highest(), answer.present.sum(axis=0)
        if (count == 1).any() or answer.partial.any():
            self._faults.pop(name, None)
        elif count.any() and name in self._faults:
            self._faults[name] = _SEVERAL
        remarks = {
            f"the query {_SEVERAL}": count > 1,
            "the server's reply is partial": answer.partial,
            **{f"the server warns: {text}": rows for text, rows in answer.warnings.items()},
        }
        for remark, rows in remarks.items():
            for row in np.flatnonzero(rows).tolist():
                notes[row].append(f"{name}: {remark}")
        return values, (count > 1) | answer.partial


def _ids(times: Floats) -> list[str]:
    return list(map(str, iso_times(times)))
