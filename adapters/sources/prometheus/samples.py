"""Samples from Prometheus as the present unfolds, after those of its recent past."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import nan
from operator import itemgetter
from typing import NamedTuple

import msgspec

from aepo.adapters.schemas.codec import quoted
from aepo.adapters.sources.mappings.column_names import folded
from aepo.adapters.sources.mappings.labelled import strand_of
from aepo.adapters.sources.mappings.mapping import PipelineMapping, Source
from aepo.adapters.sources.prometheus.client import Points, PrometheusClient, QueryError
from aepo.adapters.sources.prometheus.past_range import (
    ONE_METRIC,
    refuse_without_queries,
)
from aepo.adapters.sources.prometheus.source import LivePrometheus
from aepo.adapters.sources.tables.cells import is_total
from aepo.adapters.sources.tables.samples import live_expectations
from aepo.application.arrays import Floats
from aepo.application.pipeline.advise.group_advisor import WARM_UP_SECONDS
from aepo.application.recordings.readings.ports import Log
from aepo.application.recordings.stream.samples import Ending, ReplayPhase, Sample, Samples
from aepo.application.recordings.time_series import QUEUE, SeriesKey
from aepo.domain.errors import AepoError, InvalidInputError

LONGEST_CATCH_UP = 6 * 3600.0
LEAST_WARM_UP = 600.0
_WARM_UP_VALUES = 1_000_000
_VALUES_AT_ONCE = 50_000
_TAG = "aepo_part"
_TIMES = "t"
_LARGEST = 1e15

_Answer = dict[bytes, list[tuple[float, str]]]
"""Each series' points, by its labels as JSON, which is far smaller than a dict of them."""
_encoder = msgspec.json.Encoder(order="sorted")


class _Query(NamedTuple):
    measure: str
    source: Source
    text: str

    @property
    def is_one_metric(self) -> bool:
        return bool(ONE_METRIC.fullmatch(self.text))


def _tagged(query: str, tag: str) -> str:
    return f'label_replace({query}, "{_TAG}", "{tag}", "", "")'


def _by_tag(series: Iterable[Points]) -> defaultdict[str, _Answer]:
    answers: defaultdict[str, _Answer] = defaultdict(dict)
    for points in series:
        tag = points.metric.pop(_TAG, "")
        points.metric.pop("__name__", None)  # As `timestamp` does.
        answers[tag].setdefault(_encoder.encode(points.metric), []).extend(points.values)
    return answers


class _Asking:
    """A mapping's queries. Plain metrics are asked for as one, with their samples' own times:
    between two requests a scrape could land, and pair a value with another's time."""

    caveats: Sequence[str] = ()

    def __init__(self, client: PrometheusClient, mapping: PipelineMapping, *, strict: bool) -> None:
        refuse_without_queries(mapping)
        self.client, self.expectations = client, live_expectations(mapping)
        self._mapping, self._strict = mapping, strict
        self._queries: list[_Query] = []
        self._found: dict[str, list[Points]] = {}
        self._strands: dict[str, dict[bytes, SeriesKey | None]] = {}
        """By measure, what each series of its last answer is of. A total is of nothing."""
        self._remarks: set[str] = set()
        self.series = 0
        """The most that an answer has had."""

    def readings(self, times: Floats, step: float) -> Samples:
        self._remarks = set()
        if not self._queries:
            self._choose(times, step)
            return Samples()
        plain = [(str(at), it) for at, it in enumerate(self._queries) if it.is_one_metric]
        parts = (
            _tagged(text, tag)
            for at, query in plain
            for text, tag in ((query.text, at), (f"timestamp({query.text})", at + _TIMES))
        )
        answers = _by_tag(self._ask(" or ".join(parts), "measures", times, step) if plain else ())
        values: list[Sample] = []
        count = 0
        for at, query in enumerate(self._queries):
            if query.is_one_metric:
                answer = answers.pop(str(at), {})
            else:
                answer = _by_tag(self._ask(query.text, f"measures.{query.measure}", times, step))[
                    ""
                ]
            count += len(answer)
            try:
                values += self._samples(query, answer, answers.pop(f"{at}{_TIMES}", {}))
            except ValueError:
                raise AepoError(f"{self.client.name} gave a value that is no number") from None
        self.series = max(self.series, count)
        values.sort(key=itemgetter(1))
        age = max(time.time() - values[-1][1], 0.0) if values else 0.0
        return Samples(values, Ending.SETTLED, age=age)

    def unanswered(self, times: Floats, reason: str) -> Samples:
        return Samples(
            skipped={"a query that Prometheus refused": len(times)} if len(times) else {}
        )

    def remarks(self, readings: Samples) -> set[str]:
        return self._remarks

    def refuse_useless(self) -> None:
        """To Prometheus, a query that matches nothing is no error."""
        found, mapping, self._found = self._found, self._mapping, {}
        self.series = sum(map(len, found.values()))
        if not self._strict:
            return
        for measure in (it for it in mapping.required if not found[it]):
            query = quoted(mapping.measures[measure].query)
            raise InvalidInputError(f"measures.{measure}: {query} matches nothing now")
        if not (mapping.required or self.series):
            raise InvalidInputError(
                f"{self.client.name} has none of kafka_exporter's metrics now, or none of that"
                " group: check --group, or give a --mapping with queries"
            )
        if len({*filter(found.get, found), *mapping.measures} & {*QUEUE}) < 2:
            raise InvalidInputError(
                f"{self.client.name} gives fewer than two of lag, produced and consumed"
            )
        labels = {folded(it) for each in found.values() for points in each for it in points.metric}
        for label in (each for each in mapping.series or () if folded(each) not in labels):
            raise InvalidInputError(
                f"{self.client.name} has no {quoted(label)}, which series names"
            )

    def _choose(self, times: Floats, step: float) -> None:
        """For each measure, the first of its queries that has an answer."""
        chosen = []
        for measure, sources in self._mapping.candidates().items():
            queries = [_Query(measure, it, it.query) for it in sources if it.query]
            for query in queries:
                self._found[measure] = [*self._ask(query.text, f"measures.{measure}", times, step)]
                if self._found[measure]:
                    queries = [query]
                    break
            chosen += queries[:1]
        self._queries = chosen

    def _ask(self, query: str, key: str, times: Floats, step: float) -> Iterable[Points]:
        try:
            answer, warnings, is_partial = self.client.points(query, times, step)
        except QueryError as error:
            raise QueryError(f"{key}: {error}") from None
        self._remarks.update(f"the server warns: {warning}" for warning in warnings)
        if is_partial and self._queries:
            self._remarks.add("the server's reply is partial, so it is left out")
            return []
        return answer

    def _samples(self, query: _Query, answer: _Answer, stamps: _Answer) -> Iterator[Sample]:
        """A dead series repeats its last value for five minutes. Its samples' own times tell."""
        unit, known = query.source.bare_unit(query.measure), self._strands.get(query.measure, {})
        strands = self._strands[query.measure] = {}
        for labels, points in answer.items():
            strand = strands[labels] = known.get(labels) or self._strand_of(query, labels)
            if strand is None:
                continue
            taken = dict(stamps.get(labels, ()))
            for asked, text in points:
                value = float(text)
                when = round(float(taken.get(asked, asked)), 3)
                yield strand, when, value * unit if 0 <= value <= _LARGEST else nan

    def _strand_of(self, query: _Query, encoded: bytes) -> SeriesKey | None:
        labels: dict[str, str] = msgspec.json.decode(encoded)
        if is_total(tuple(labels.items())):
            return None
        return strand_of(query.measure, query.source.counted_as, labels, self._mapping)


class PrometheusSamples(LivePrometheus[Samples]):
    """`after` is the time of the last line that an earlier run wrote."""

    def __init__(
        self,
        client: PrometheusClient,
        mapping: PipelineMapping,
        step: float,
        log: Log,
        after: float | None,
    ) -> None:
        # What an earlier run wrote shows that the configuration is right.
        self._asking = _Asking(client, mapping, strict=after is None)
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
