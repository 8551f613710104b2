"""Samples from Prometheus as the present unfolds, after those of its recent past."""

import time
from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np

from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.files import live_expectations
from aepo.adapters.sources.mappings.labelled import series_key_of
from aepo.adapters.sources.mappings.mapping import PipelineMapping, Source
from aepo.adapters.sources.prometheus import measures
from aepo.adapters.sources.prometheus.client import PrometheusClient
from aepo.adapters.sources.prometheus.polling import LivePrometheus
from aepo.adapters.sources.prometheus.queries import Answer, ask_together, labels_of
from aepo.application.arrays import Floats
from aepo.application.pipeline.advise.group_advisor import WARM_UP_SECONDS
from aepo.application.recordings.readings.ports import Log
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.stream.samples import Ending, ReplayPhase, Sample, Samples
from aepo.application.recordings.time_series import OF_PODS, QUEUE, SeriesKey
from aepo.domain.errors import AepoError, InvalidInputError

LONGEST_CATCH_UP = 6 * 3600.0
LEAST_WARM_UP = 600.0
_WARM_UP_VALUES = 1_000_000
_VALUES_AT_ONCE = 50_000
_SETTLED_SECONDS = 600.0
"""How often the queries are chosen again, so that a new group gets its pods."""


class _MeasureQueries:
    """A mapping's queries. A look at the present settles which of them are asked."""

    caveats: Sequence[str] = ()

    def __init__(
        self,
        client: PrometheusClient,
        mapping: PipelineMapping,
        selection: GroupSelection,
        *,
        strict: bool,
    ) -> None:
        measures.refuse_without_queries(mapping)
        self.client, self.expectations = client, live_expectations(mapping)
        self._mapping, self._strict = mapping, strict
        self._selection, self._began, self._settled = selection, 0.0, 0.0
        self._new_samples = measures.NewSamples(client, mapping.stale_after)
        self._sources: dict[str, Source] = {}
        self._keys: dict[str, dict[bytes, SeriesKey | None]] = {}
        """By measure, what each series of its last answer is of. A total is of nothing."""
        self._step = 0.0
        self._remarks: set[str] = set()
        self.series = 0
        """The most that an answer has had."""

    def readings(self, times: Floats, step: float) -> Samples:
        if not self._sources:
            self._settle(times, step)
            self._began = self._settled
            return Samples()
        # Soon at first, since the pods' series may only be a scrape behind the exporter's.
        due = self._settled + min(max(self._settled - self._began, step / 2), _SETTLED_SECONDS)
        if not self._mapping.required and times[-1] > due:
            self._settle(times[-1:], step)
        queries = {f"measures.{name}": str(it.query) for name, it in self._sources.items()}
        asked = ask_together(self.client, queries, times, step)
        answers = {
            measure: self._new_samples.only(
                measure, str(it.query), asked[f"measures.{measure}"], step
            )
            for measure, it in self._sources.items()
        }
        self._remarks = {str(it) for each in answers.items() for it in measures.doubts(*each)}
        self.series = max(self.series, sum(len(each.series) for each in answers.values()))
        values = [sample for each in answers.items() for sample in self._samples(*each)]
        values.sort(key=itemgetter(1))
        age = max(time.time() - values[-1][1], 0.0) if values else 0.0
        return Samples(values, Ending.SETTLED, age=age)

    def _settle(self, times: Floats, step: float) -> None:
        """What was once answered is asked for still, since its exporter may only be down."""
        client, own = self.client, self._mapping.measures
        queries = measures.queries_of(
            client, self._mapping, self._selection, times, step, lasting=True
        )
        chosen = list(measures.first_answered(client, queries, times, step, own))
        for measure, source, answer in chosen:
            is_wanted = measure in own or measure not in OF_PODS
            if answer.series or (is_wanted and measure not in self._sources):
                self._sources[measure], self._keys[measure] = source, dict.fromkeys(answer.series)
        self._settled, self.series = times[-1], max(self.series, sum(map(len, self._keys.values())))
        self._step = step

    def unanswered(self, times: Floats, reason: str) -> Samples:
        return Samples(
            skipped={"a query that Prometheus refused": len(times)} if len(times) else {}
        )

    def remarks(self, readings: Samples) -> set[str]:
        return self._remarks

    def refuse_useless(self) -> None:
        """To Prometheus, a query that matches nothing is no error."""
        found, mapping = self._keys, self._mapping
        needed = [it for it in QUEUE if it in mapping.required or not mapping.required]
        if not any(map(found.get, needed)) and (self._strict or not mapping.required):
            self._sources, self._keys = {}, {}
            raise self._nothing_there(needed)
        if not self._strict:
            return
        for measure in (it for it in mapping.required if not found[it]):
            query = quoted(mapping.measures[measure].query)
            raise InvalidInputError(f"measures.{measure}: {query} matches nothing now")
        if len({*filter(found.get, found), *mapping.measures} & {*QUEUE}) < 2:
            raise InvalidInputError(
                f"{self.client.name} gives fewer than two of lag, produced and consumed"
            )
        labels = {label for each in found.values() for it in each for label in labels_of(it)}
        mapping.refuse_unmet(self.client.name, found, labels)

    def _nothing_there(self, needed: Sequence[str]) -> AepoError:
        """An exporter may be down, which is waited out. If it is up, the group's name is wrong."""
        client, mapping = self.client, self._mapping
        if mapping.required:
            measure = next(iter(needed), mapping.required[0])
            query = quoted(mapping.measures[measure].query)
            return AepoError(f"measures.{measure}: {query} matches nothing now")
        if self._strict and self._selection.include:
            now = np.array([self._settled])
            if measures.queries_of(client, mapping, GroupSelection(), now, self._step).get("lag"):
                return measures.NO_GROUP_NOW.error(client.name, groups=str(self._selection))
        return AepoError(str(measures.NO_EXPORTER_NOW(client.name)))

    def _samples(self, measure: str, answer: Answer) -> Iterator[Sample]:
        known = self._keys[measure]
        keys = [known.get(series) or self._key_of(measure, series) for series in answer.series]
        self._keys[measure] = dict(zip(answer.series, keys, strict=True))
        cells = np.nonzero(answer.present & ~answer.partial)
        values = measures.measured(measure, self._sources[measure], answer)
        columns = cells[0].tolist(), answer.sampled[cells].tolist(), values[cells].tolist()
        for row, when, value in zip(*columns, strict=True):
            if (key := keys[row]) is not None:
                yield key, when, value

    def _key_of(self, measure: str, series: bytes) -> SeriesKey | None:
        if (labels := measures.part_labels(series)) is None:
            return None
        return series_key_of(measure, self._sources[measure].counted_as, labels, self._mapping)


class PrometheusSamples(LivePrometheus[Samples]):
    """`after` is the time of the last line that an earlier run wrote."""

    def __init__(
        self,
        client: PrometheusClient,
        mapping: PipelineMapping,
        step: float,
        log: Log,
        after: float | None,
        selection: GroupSelection | None = None,
    ) -> None:
        # What an earlier run wrote shows that the configuration is right.
        self._asking = _MeasureQueries(
            client, mapping, selection or GroupSelection(), strict=after is None
        )
        super().__init__(self._asking, step, log, None)
        if after is not None:
            now = time.time()
            if now - after > LONGEST_CATCH_UP:
                log.warning(
                    f"of the time since the last line, {LONGEST_CATCH_UP / 3600:g} h are read"
                )
            # The last run may have died among the lines of one time.
            self._done = int(min(max(after, now - LONGEST_CATCH_UP), now) / step) - 1
        self._past = 0
        """The last point that is read only to warm up."""

    def _first(self) -> Samples:
        resumes = self._done is not None
        nothing = super()._first()
        self._past = (self._done or 0) - (not resumes)
        affordable = _WARM_UP_VALUES / max(self._asking.series, 1) * self._step
        seconds = min(max(affordable, LEAST_WARM_UP), WARM_UP_SECONDS)
        self._done = self._past - int(seconds / self._step)
        self._log.info(f"warming up on the {seconds / 60:.0f} minutes before the first line")
        return nothing

    def _next(self) -> Samples | None:
        phase = ReplayPhase.PAST if (self._done or 0) < self._past else ReplayPhase.NEW
        samples = super()._next()
        return samples and samples._replace(phase=phase)

    def _furthest(self, done: int) -> int:
        fitting = done + max(1, _VALUES_AT_ONCE // max(self._asking.series, 1))
        return min(fitting, self._past if done < self._past else super()._furthest(done))
