"""Finds the measures, labels and times in rows of cells, for a whole file or for a stream."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.mappings.column_names import (
    NAMES_SHOWN,
    TIME_NAMES,
    TOTALS,
    USUAL_TIMES,
    folded,
    labels_in,
    matching,
    names_a_part,
    some_of,
    unnumbered,
    words,
)
from aepo.adapters.sources.mappings.labelled import (
    is_label,
    numbered_columns,
    possible,
)
from aepo.adapters.sources.mappings.mapping import PipelineMapping, Source
from aepo.adapters.sources.tables import codes
from aepo.adapters.sources.tables.cells import NO_TIME, CellReader
from aepo.adapters.sources.tables.csv_header import HeaderScore
from aepo.adapters.sources.tables.rows import Column, Rows
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings.time_series import Labels
from aepo.domain.errors import InvalidInputError

METRIC_COLUMNS = ("__name__", "metric", "name", "series")
_GUARD = re.compile(r"^'(?=[=+\-@])")
"""What keeps a spreadsheet from taking a name for a formula."""

Groups = list[tuple[Labels, Sequence[int]]]
"""The rows of each series."""


class Found(NamedTuple):
    """A column of a wide table, or a metric of a long one, that holds a measure."""

    measure: str
    rank: int
    source: Source
    labels: dict[str, str]
    name: str


class Held(NamedTuple):
    found: Found
    cells: Column
    groups: Groups


@lru_cache(maxsize=4)
def _index(names: tuple[str, ...]) -> dict[tuple[str, str], list[str]]:
    """The columns by each way in which a field can name them."""
    index: dict[tuple[str, str], list[str]] = {}
    for name in names:
        metric = labels_in(name).get("__name__") or name.partition("{")[0]
        for way in (
            ("own", folded(name)),
            ("shared", folded(unnumbered(name))),
            ("metric", words(metric)),
        ):
            index.setdefault(way, []).append(name)
    return index


def columns_for(field: str, names: Sequence[str]) -> list[str]:
    """By its own name, by a pattern, or as the metric in `lag{partition="3"}`."""
    index = _index(tuple(names))
    if own := index.get(("own", folded(field))):
        return [field] if field in own else own[:1]
    if "*" in field:
        return matching(field, names, is_count=True)
    by_metric = [] if "{" in field else index.get(("metric", words(field)), [])
    return index.get(("shared", folded(field)), by_metric)


def is_total(labels: Labels) -> bool:
    return any(text.lower() in TOTALS and names_a_part(name) for name, text in labels)


def header_score(mapping: PipelineMapping) -> HeaderScore:
    fields = [name for own in mapping.candidates().values() for it in own for name in it.fields[:3]]
    times = {folded(each) for each in (mapping.time or "time", *TIME_NAMES)}

    def score(cells: Sequence[str]) -> float:
        named = any(columns_for(field, cells[:1000]) for field in [*fields, "value"])
        return (named + (not times.isdisjoint(map(folded, cells)))) / 2

    return score


def metric_column(rows: Rows) -> str | None:
    """The column in which a long table names the metric of each row's `value`."""
    metric = next(filter(rows.cells.column, METRIC_COLUMNS), None)
    return metric if rows.cells.column("value") is not None else None


def _grouped(columns: dict[str, Column], count: int) -> Groups:
    if not columns:
        return [((), range(count))]
    rows: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    texts = (["" if cell is None else str(cell) for cell in cells] for cells in columns.values())
    for row, key in enumerate(zip(*texts, strict=True)):
        rows[key].append(row)
    groups: Groups = []
    for key, chosen in rows.items():
        pairs = zip(
            columns, [_GUARD.sub("", " ".join(it.split())[:200]) for it in key], strict=True
        )
        groups.append((tuple([pair for pair in pairs if pair[1]]), chosen))
    return groups


class MeasureColumns:
    """What the reader of a whole file and the reader of a stream share."""

    def __init__(
        self, name: str, mapping: PipelineMapping, *, point_is_usual: bool, live: bool = False
    ) -> None:
        self._name, self._mapping = name, mapping
        self._a_time: object = None
        self._candidates = {
            measure: [source for source in sources if source.is_in(name)]
            for measure, sources in mapping.candidates().items()
        }
        self._cells = CellReader(mapping, point_is_usual=point_is_usual, live=live)
        self._skipped: Counter[str] = Counter()
        self._unread: list[Diagnostic] = []
        self._met: set[tuple[str, str]] = set()
        self._names: dict[str, None] = {}
        # The last batch's, since the next one's are usually the same.
        self._columns: tuple[Sequence[str], list[str]] = (), []
        self._searched: tuple[Sequence[str], list[Found]] = (), []

    def _held(self, rows: Rows) -> list[Held]:
        self._skipped.update(rows.skipped)
        if not rows.ids:
            return []
        names = rows.cells.names
        if len(self._names) <= NAMES_SHOWN:
            self._names.update(dict.fromkeys(names[: NAMES_SHOWN + 1]))
        if names != self._columns[0]:
            self._columns = names, [name for name in names if is_label(name, self._mapping)]
        metric = metric_column(rows)
        label_cells = {
            name: rows.cells.column(name) or ()
            for name in filter(None, [*self._columns[1], metric])
        }
        groups = _grouped(label_cells, len(rows.ids))
        metrics: defaultdict[str, Groups] = defaultdict(list)
        for labels, chosen in groups if metric else ():
            rest = dict(labels)
            metrics[rest.pop(str(metric), "")].append((tuple(rest.items()), chosen))
        if metric and (wanted := self._wanted(list(metrics))):
            values = rows.cells.column("value") or ()
            self._cells.begin(rows.ids, [values])
            return [Held(found, values, metrics[found.name]) for found in wanted]
        # A wide table may happen to have columns named like a long one's.
        held = [Held(it, rows.cells.column(it.name) or (), groups) for it in self._wanted(names)]
        self._cells.begin(rows.ids, {it.found.name: it.cells for it in held}.values())
        return held

    def _wanted(self, names: Sequence[str]) -> list[Found]:
        if names != self._searched[0]:
            self._searched = names, list(self._found(names))
        return self._searched[1]

    def _found(self, names: Sequence[str]) -> Iterator[Found]:
        for measure, sources in self._candidates.items():
            for rank, source in enumerate(sources):
                each = {field: columns_for(field, names) for field in source.fields}
                if found := list(dict.fromkeys(chain.from_iterable(each.values()))):
                    self._met.update((measure, field) for field in each if each[field])
                    own = list(map(labels_in, found))
                    for name, labels in zip(
                        found, own if all(own) else numbered_columns(found), strict=True
                    ):
                        yield Found(measure, rank, source, labels, name)
                    break

    def _refuse_part_of_a_list(self) -> None:
        for measure, source in self._mapping.measures.items():
            absent = [it for it in source.fields if (measure, it) not in self._met]
            if 0 < len(absent) < len(source.fields):
                column = quoted(absent[0])
                raise codes.NO_LISTED_COLUMN.error(self._name, measure=measure, column=column)

    def _times_of(self, rows: Rows) -> Floats:
        names = [self._mapping.time] if self._mapping.time else USUAL_TIMES
        if (name := next(filter(rows.cells.column, names), None)) is None:
            if rows.arrival_times and not self._mapping.time:
                return rows.arrival_times()
            raise codes.NO_TIMES.error(self._name, column=quoted(names[0]))
        cells = rows.cells.column(name) or ()
        times = self._cells.times(name, cells)
        self._skipped[NO_TIME] += int(np.isnan(times).sum())
        self._a_time = cells[int(np.isfinite(times).argmax())] if cells else None
        return times

    def _values_of(self, found: Found, cells: Column, rows: Sequence[int]) -> Floats:
        measure, _, source, _, name = found
        unit = source.bare_unit(measure)
        return possible(
            measure, self._cells.numbers(name, cells, source.cells(measure), unit, rows)
        )

    def _note_bad_cell(self, rows: Rows) -> None:
        for row, shown, doubt in () if self._unread else self._cells.bad[:1]:
            example = f"{shown} at {rows.ids[row]}" + f", which {doubt}" * bool(doubt)
            self._unread = [codes.UNREAD(self._name, example=example)]

    def _nothing_found(self) -> InvalidInputError:
        if not self._names:
            return InvalidInputError(f"{self._name} has no readings")
        code = codes.NO_MAPPED_COLUMN if self._mapping.required else codes.NO_KNOWN_COLUMN
        return code.error(self._name, columns=some_of(list(self._names)))
