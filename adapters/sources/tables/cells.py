"""Finds the measures, labels and times in rows of cells, for a whole file or for a stream."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from aepo.adapters.schemas.codec import quoted
from aepo.adapters.sources.mappings.column_names import (
    TIME_NAMES,
    folded,
    labels_in,
    matching,
    names_a_part,
    words,
)
from aepo.adapters.sources.mappings.labelled import (
    is_label,
    numbered_columns,
)
from aepo.adapters.sources.mappings.mapping import PipelineMapping, Source
from aepo.adapters.sources.tables.csv_header import HeaderScore
from aepo.adapters.sources.tables.numbers import AmbiguousError, NumberReader
from aepo.adapters.sources.tables.rows import Column, Rows
from aepo.adapters.sources.tables.times import TimeReader
from aepo.application.arrays import Floats
from aepo.application.recordings.time_series import Labels
from aepo.domain.errors import InvalidInputError

METRIC_COLUMNS = ("__name__", "metric", "name", "series")
_TOTALS = {"total", "sum", "all"}
_NAMES_SHOWN = 20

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


def columns_for(field: str, names: Sequence[str]) -> list[str]:
    """By its own name, by a pattern, or as the metric in `lag{partition="3"}`."""
    if own := [name for name in names if folded(name) == folded(field)]:
        return [field] if field in own else own[:1]
    if found := matching(field, names, is_count=True):
        return found
    metrics = (labels_in(name).get("__name__") or name.partition("{")[0] for name in names)
    wanted = None if "*" in field or "{" in field else words(field)
    return [name for name, metric in zip(names, metrics, strict=True) if words(metric) == wanted]


def is_total(labels: Labels) -> bool:
    return any(text.lower() in _TOTALS and names_a_part(name) for name, text in labels)


def header_score(mapping: PipelineMapping) -> HeaderScore:
    fields = [it.field for sources in mapping.candidates().values() for it in sources if it.field]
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
        pairs = zip(columns, [text.strip()[:200] for text in key], strict=True)
        groups.append((tuple([pair for pair in pairs if pair[1]]), chosen))
    return groups


class CellReader:
    """In a `live` source a cell that could mean two things is only missing, and stops nothing."""

    def __init__(
        self, name: str, mapping: PipelineMapping, *, point_is_usual: bool, live: bool = False
    ) -> None:
        self._name, self._mapping, self._candidates = name, mapping, mapping.candidates()
        self._live = live
        self._numbers = NumberReader(mapping.decimal, point_is_usual=point_is_usual)
        self._times = TimeReader(mapping.timezone, day_first=mapping.day_first, live=live)
        self._skipped: Counter[str] = Counter()
        self._unread: list[str] = []
        self._names: dict[str, None] = {}
        # The last batch's, since the next one's are usually the same.
        self._columns: tuple[Sequence[str], list[str]] = (), []
        self._searched: tuple[Sequence[str], list[Found]] = (), []

    def _held(self, rows: Rows) -> list[Held]:
        self._skipped.update(rows.skipped)
        if not rows.ids:
            return []
        names = rows.cells.names
        if len(self._names) <= _NAMES_SHOWN:
            self._names.update(dict.fromkeys(names[: _NAMES_SHOWN + 1]))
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
            self._numbers.study([values])
            return [Held(found, values, metrics[found.name]) for found in wanted]
        # A wide table may happen to have columns named like a long one's.
        held = [Held(it, rows.cells.column(it.name) or (), groups) for it in self._wanted(names)]
        self._numbers.study({it.found.name: it.cells for it in held}.values())
        return held

    def _wanted(self, names: Sequence[str]) -> list[Found]:
        if names != self._searched[0]:
            self._searched = names, list(self._found(names))
        return self._searched[1]

    def _found(self, names: Sequence[str]) -> Iterator[Found]:
        for measure, sources in self._candidates.items():
            for rank, source in enumerate(sources):
                if source.field and (found := columns_for(source.field, names)):
                    own = list(map(labels_in, found))
                    for name, labels in zip(
                        found, own if all(own) else numbered_columns(found), strict=True
                    ):
                        yield Found(measure, rank, source, labels, name)
                    break

    def _times_of(self, rows: Rows) -> Floats:
        names = [self._mapping.time] if self._mapping.time else [*TIME_NAMES, "datetime", "date"]
        if (name := next(filter(rows.cells.column, names), None)) is None:
            if rows.arrival_times and not self._mapping.time:
                return rows.arrival_times()
            raise InvalidInputError(
                f"{self._name} has no column {quoted(names[0])}: name the column of times with"
                ' time = "..." at the top of a mapping'
            )
        cells = rows.cells.column(name) or ()
        every_row = range(len(cells))
        times = self._times.column(cells, partial(self._complain, rows.ids, every_row, name, cells))
        self._skipped["no readable time"] += int(np.isnan(times).sum())
        return times

    def _complain(
        self,
        ids: Sequence[str],
        rows: Sequence[int],
        name: str,
        cells: Column,
        at: int,
        error: ValueError,
    ) -> None:
        cell, place = f"{quoted(cells[at])} in {quoted(name)}", ids[rows[at]]
        is_ambiguous = isinstance(error, AmbiguousError)
        if is_ambiguous and not self._live:
            raise InvalidInputError(f"{place}: {cell} {error}")
        self._unread = self._unread or [f"{cell} at {place}" + f", which {error}" * is_ambiguous]

    def _nothing_found(self) -> str:
        if not self._names:
            return f"{self._name} has no readings"
        names = list(map(quoted, self._names))
        shown = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
        if self._mapping.required:
            return f"{self._name} has none of the mapping's columns, only {shown}"
        return (
            f"{self._name} needs a --mapping: none of its columns has a name that we know ({shown})"
        )
