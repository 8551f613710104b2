"""Evaluates queries over a stretch of time, as tables. Every reader of Prometheus asks here."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import compress, repeat
from operator import itemgetter
from typing import NamedTuple

import msgspec
import numpy as np

from aepo.adapters.sources.prometheus.client import (
    POINTS_PER_REQUEST,
    Points,
    PrometheusClient,
    QueryError,
    TooLargeError,
)
from aepo.application.arrays import Bools, Floats
from aepo.domain.errors import AepoError

_ONE_METRIC = re.compile(r'\s*[A-Za-z_:][\w:]*\s*(\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*+\})?\s*')
_SAME_MOMENT = 0.0005
_TAG = "aepo_part"
Reply = tuple[Iterator[Points], list[str], bool]
_encoder = msgspec.json.Encoder(order="sorted")


class Answer(NamedTuple):
    """Its tables have a row for each series, and a column for each time that was asked for."""

    series: list[bytes]
    """Their labels as JSON, which is far smaller than a dict of them. `labels_of` reads it."""
    values: Floats
    present: Bools
    """Where a series has a point. A point's own value can be NaN."""
    sampled: Floats
    """When each value was measured, if that was asked for and can be told, or else its time."""
    warnings: Mapping[str, Bools]
    """Each of the server's warnings, and the times that it came with."""
    partial: Bools
    """The times for which the server says that some of its data was left out."""

    def highest(self) -> Floats:
        return np.asarray(np.fmax.reduce(self.values, initial=np.nan))


def labels_of(series: bytes) -> dict[str, str]:
    return msgspec.json.decode(series, type=dict[str, str])


@contextmanager
def naming(key: str) -> Iterator[None]:
    """Says which key of the mapping a refused query stands under."""
    try:
        yield
    except QueryError as error:
        raise QueryError(f"{key}: {error}") from None


class _Gathered:
    """One query's points. A page's are kept flat, since its table is filled far faster at once."""

    def __init__(self, server: str) -> None:
        self._server = server
        self._series: dict[bytes, int] = {}
        self._tables: list[tuple[slice, Floats, Bools]] = []
        self._rows, self.stamps, self.values = array("i"), array("d"), array("d")

    def add(self, points: Points) -> None:
        row = self._series.setdefault(_encoder.encode(points.metric), len(self._series))
        self._rows.extend(repeat(row, len(points.values)))
        self.stamps.extend(map(itemgetter(0), points.values))
        try:
            self.values.extend(map(float, map(itemgetter(1), points.values)))
        except ValueError:
            raise AepoError(f"{self._server} gave a value that is no number") from None

    def place(self, page: slice, times: Floats) -> None:
        """Each point goes by its own timestamp. One for any other time is left out."""
        stamps = np.asarray(self.stamps)
        columns = np.searchsorted(times, stamps - _SAME_MOMENT).clip(max=len(times) - 1)
        asked = np.abs(times[columns] - stamps) <= _SAME_MOMENT
        cells = np.asarray(self._rows)[asked], columns[asked]
        values, present = self._blank(len(times))
        values[cells], present[cells] = np.asarray(self.values)[asked], True
        self._tables.append((page, values, present))
        self._rows, self.stamps, self.values = array("i"), array("d"), array("d")

    def answer(self, times: Floats, warnings: Mapping[str, Bools], partial: Bools) -> Answer:
        values, present = self._blank(len(times))
        while self._tables:
            page, own, there = self._tables.pop()
            values[: len(own), page], present[: len(own), page] = own, there
        kept = np.asarray(present.any(axis=1))
        series = list(compress(self._series, kept))
        sampled = np.broadcast_to(times, (len(series), len(times)))
        return Answer(series, values[kept], present[kept], sampled, warnings, partial)

    def _blank(self, times: int) -> tuple[Floats, Bools]:
        shape = len(self._series), times
        return np.full(shape, np.nan), np.zeros(shape, np.bool_)


def _pages(times: Floats, step: float) -> Iterator[slice]:
    first = 0
    while first < len(times):
        end = int(np.searchsorted(times, times[first] + (POINTS_PER_REQUEST - 0.5) * step))
        yield slice(first, end)
        first = end


def replies(
    fetch: Callable[[str, Floats, float], Reply], query: str, times: Floats, step: float
) -> Iterator[tuple[slice, Reply]]:
    """A page that is more than the server will load is halved."""
    for whole in _pages(times, step):
        first, size = whole.start, whole.stop - whole.start
        while first < whole.stop:
            page = slice(first, min(first + size, whole.stop))
            try:
                reply = fetch(query, times[page], step)
            except TooLargeError:
                if not (size := size // 2):
                    raise
            else:
                yield page, reply
                first = page.stop


def _evaluate(
    client: PrometheusClient, query: str, times: Floats, step: float, *, named: bool = True
) -> defaultdict[str, Answer]:
    """By the tag that its series bear, which is "" for a query that gave them none."""
    gathered: defaultdict[str, _Gathered] = defaultdict(lambda: _Gathered(client.name))
    warnings: dict[str, Bools] = {}
    partial = np.zeros(len(times), np.bool_)
    for page, (series, warned, is_partial) in replies(client.points, query, times, step):
        partial[page] = is_partial
        for warning in warned:
            warnings.setdefault(warning, np.zeros_like(partial))[page] = True
        for points in series:
            if not named:  # As `timestamp` leaves them.
                points.metric.pop("__name__", None)
            gathered[points.metric.pop(_TAG, "")].add(points)
        for each in gathered.values():
            each.place(page, times[page])
    answers = {tag: each.answer(times, warnings, partial) for tag, each in gathered.items()}
    return defaultdict(lambda: _Gathered(client.name).answer(times, warnings, partial), answers)


def moments(client: PrometheusClient, times: Floats, step: float) -> Floats:
    """The times within `times`, which are `step` apart, that the server really evaluates.

    Thanos and Mimir may move them to multiples of `step`. VictoriaMetrics fills its newest
    points with copies of an older one. Asking for the time itself shows both.
    """
    clock = _Gathered(client.name)
    for _, (series, _, _) in replies(client.points, "vector(time())", times, step):
        for points in series:
            clock.add(points)
    stamps = np.asarray(clock.stamps)
    found = np.unique(stamps[np.abs(np.asarray(clock.values) - stamps) < 4 * _SAME_MOMENT])
    return np.asarray(found[(found > times[0] - _SAME_MOMENT) & (found < times[-1] + _SAME_MOMENT)])


def ask(client: PrometheusClient, query: str, times: Floats, step: float) -> Answer:
    """`times` are among the server's `moments`."""
    return _evaluate(client, query, times, step)[""]


def most_of_each(
    client: PrometheusClient, query: str, times: Floats, step: float
) -> dict[bytes, int]:
    """Each series' highest count, from the first of `times` to the last, every `step` or so."""
    span = times[-1] - step * np.arange(np.ceil((times[-1] - times[0]) / step) + 1)[::-1]
    most: dict[bytes, int] = {}
    for _, (series, _, _) in replies(client.points, query, span, step):
        for points in series:
            labels, highest = (
                _encoder.encode(points.metric),
                max(float(it) for _, it in points.values),
            )
            most[labels] = max(most.get(labels, 0), int(highest))
    return most


def _timed(answer: Answer, stamps: Answer) -> Answer:
    rows = {labels: row for row, labels in enumerate(stamps.series)}
    table = np.vstack([stamps.values, np.full(len(stamps.partial), np.nan)])
    taken = table[[rows.get(labels, -1) for labels in answer.series]]
    return answer._replace(sampled=np.where(np.isnan(taken), answer.sampled, taken).round(3))


def is_one_metric(query: str) -> bool:
    return bool(_ONE_METRIC.fullmatch(query))


def ask_timed(client: PrometheusClient, query: str, times: Floats, step: float) -> Answer:
    """A dead series repeats its last value for five minutes. A plain metric's own times tell."""
    if not is_one_metric(query):
        answer = ask(client, query, times, step)
        return answer._replace(sampled=answer.sampled.round(3))
    if not (answer := _evaluate(client, query, times, step, named=False)[""]).series:
        return answer
    return _timed(answer, ask(client, f"timestamp({query})", times, step))


def ask_together(
    client: PrometheusClient, queries: Mapping[str, str], times: Floats, step: float
) -> dict[str, Answer]:
    """`ask_timed` for the present, of each query by its key in the mapping.

    Plain metrics go in one request, with their times: between two requests a scrape could land,
    and pair a value with another's time.
    """
    plain = [key for key, query in queries.items() if is_one_metric(query)]
    answers = {}
    if plain:
        parts = (
            f'label_replace({text}, "{_TAG}", "{tag}", "", "")'
            for key in plain
            for text, tag in ((queries[key], key), (f"timestamp({queries[key]})", f"{key}@"))
        )
        with naming("measures"):
            tagged = _evaluate(client, " or ".join(parts), times, step, named=False)
        answers = {key: _timed(tagged[key], tagged[f"{key}@"]) for key in plain}
    for key in (key for key in queries if key not in answers):
        with naming(key):
            answers[key] = ask_timed(client, queries[key], times, step)
    return answers
