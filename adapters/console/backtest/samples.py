"""A first look into an export: what could be mapped, and the first values of each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from aepo.adapters.console.forms.mapping_form import MOST_COLUMNS_OFFERED, families
from aepo.adapters.sources.mappings.column_names import labels_in, unnumbered, words
from aepo.adapters.sources.mappings.labelled import is_label
from aepo.adapters.sources.mappings.mapping import FORMAT_VERSION, PipelineMapping
from aepo.adapters.sources.mappings.units import COUNTS, MILLISECONDS
from aepo.adapters.sources.tables.cells import METRIC_COLUMNS
from aepo.adapters.sources.tables.numbers import UNDECODED, NumberReader
from aepo.adapters.sources.tables.rows import Cells, Column
from aepo.adapters.sources.tables.text_tables import Table, open_table
from aepo.adapters.sources.tables.times import looks_like_time
from aepo.application.arrays import Floats
from aepo.application.recordings.readings.vocabulary import Measure
from aepo.domain.errors import InvalidInputError

_BATCH_CELLS, _VALUES = 100_000, 300
_NO_MAPPING = PipelineMapping(version=FORMAT_VERSION)
_SPEEDS = dict.fromkeys(("/s", "c/s", "ops/s", "req/s", "msg/s", "mps", "rps"), 1.0)
_ANY_UNIT = Measure("any", units=MILLISECONDS | COUNTS | _SPEEDS)
_HEADER_WORDS = {"time", "timestamp", "lag", "offset", "value", "members", "consumers", "partition"}


@dataclass(frozen=True)
class Candidate:
    """What a measure's `from` could be."""

    columns: int
    values: Floats
    """The first of one of its series, oldest first."""


@dataclass(frozen=True)
class Sample:
    columns: list[str]
    times: list[str]
    """The columns whose cells look like times."""
    candidates: dict[str, Candidate]
    garbled: bool


def _header_score(cells: Sequence[str]) -> float:
    """Under 1, so that a title with one such word in it loses to the header below."""
    return sum(not _HEADER_WORDS.isdisjoint(words(it).split()) for it in cells[:90]) / 100


def _filled(cells: Column | None) -> list[object]:
    return [cell for cell in cells or () if cell not in (None, "")]


def _numbers(cells: Column) -> Floats:
    cells, reader = _filled(cells)[:_VALUES], NumberReader(None, point_is_usual=True)
    reader.study([cells, ["0.5"]])
    numbers = reader.column(cells, _ANY_UNIT, 1.0, lambda *_: None)
    return numbers[~np.isnan(numbers)]


def _series_of_rows(cells: Cells, count: int) -> list[tuple[str, ...]]:
    labels = [cells.column(it) or () for it in cells.names if is_label(it, _NO_MAPPING)]
    return [tuple(str(column[row]) for column in labels) for row in range(count)]


def _metrics(table: Table, cells: Cells, metric: str, size: int) -> dict[str, Candidate]:
    """A long file may list one metric after another, so all of it is looked through."""
    values: dict[str, list[object]] = {}
    series: dict[str, tuple[str, ...]] = {}
    rows = table.rows()
    while names := list(map(str, cells.column(metric) or ())):
        if any(len(values.get(name, ())) < _VALUES for name in set(names)):
            each = zip(
                names, _series_of_rows(cells, len(names)), cells.column("value") or (), strict=False
            )
            for name, labels, value in each:
                has_room = name in series or len(series) < MOST_COLUMNS_OFFERED
                if has_room and series.setdefault(name, labels) == labels:
                    values.setdefault(name, []).append(value)
        cells = table.batch(list(islice(rows, size))).cells
    return {name: Candidate(1, _numbers(own)) for name, own in values.items() if name}


def _columns(cells: Cells, names: Sequence[str], count: int) -> dict[str, Candidate]:
    series = _series_of_rows(cells, count)
    commonest = Counter(series).most_common(1)[0][0]
    rows = [row for row, labels in enumerate(series) if labels == commonest]
    members: dict[str, list[str]] = {}
    for name in names:
        if labels := labels_in(name):
            metric = labels.get("__name__") or name.partition("{")[0].strip()
            members.setdefault(metric or "{*", []).append(name)
    plain = [name for name in names if not labels_in(name)]
    members |= families(plain) | {name: [name] for name in plain[:MOST_COLUMNS_OFFERED]}

    def values(own: Sequence[str]) -> Floats:
        columns = (cells.column(name) or () for name in own[:4])
        return max((_numbers([it[row] for row in rows]) for it in columns), key=len)

    def holds_only_words(column: str) -> bool:
        filled = _filled(cells.column(column))[:_VALUES]
        return bool(filled) and not any(str(cell).lstrip("+- ")[:1].isdigit() for cell in filled)

    # A column that is empty so far may fill later.
    found = {field: Candidate(len(own), values(own)) for field, own in members.items()}
    return {
        field: it
        for field, it in found.items()
        if len(it.values) or not holds_only_words(members[field][0])
    }


def sample_of(chunks: Iterable[bytes], name: str, encoding: str) -> Sample:
    table = open_table(chunks, name, encoding, _header_score)
    size = max(20, _BATCH_CELLS // max(10, len(table.columns)))
    first = table.batch(list(islice(table.rows(), size)))
    if not first.ids:
        raise InvalidInputError(f"{name} has no readings")
    cells, names = first.cells, list(first.cells.names)
    shown = {it: _filled(cells.column(it)) for it in names[:MOST_COLUMNS_OFFERED]}
    garbled = any(UNDECODED in str(each) for each in (names, *shown.values()))
    times = [
        column
        for column, own in shown.items()
        if 2 * sum(map(looks_like_time, own[:20])) > len(own[:20]) and "offset" not in words(column)
    ]
    metric = next(filter(cells.column, METRIC_COLUMNS), None)
    if metric and cells.column("value") is not None:
        candidates = _metrics(table, cells, metric, size)
    else:
        free = [it for it in names if it not in times[:1] and not is_label(it, _NO_MAPPING)]
        candidates = _columns(cells, free, len(first.ids))
    if not candidates:
        raise InvalidInputError(f"{name} holds no readings: no column of it has numbers")
    return Sample(list(shown), list(map(unnumbered, times)), candidates, garbled)
