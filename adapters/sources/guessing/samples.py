"""A first look into an export: what could be mapped, and the first values of each."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from aepo.adapters.sources.mappings.column_names import (
    USUAL_TIMES,
    folded,
    labels_in,
    matching,
    unnumbered,
    words,
)
from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.adapters.sources.mappings.labelled import is_label
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.mappings.units import COUNTS, MILLISECONDS, rates
from aepo.adapters.sources.tables.csv_header import HeaderScore
from aepo.adapters.sources.tables.measure_columns import header_score, metric_column
from aepo.adapters.sources.tables.numbers import UNDECODED, NumberReader
from aepo.adapters.sources.tables.rows import Column, Rows
from aepo.adapters.sources.tables.text_tables import Table, open_table
from aepo.adapters.sources.tables.times import TimeReader, looks_like_time
from aepo.application.arrays import Floats
from aepo.application.recordings.readings.vocabulary import Measure
from aepo.domain.errors import InvalidInputError

_BATCH_CELLS, _MOST_VALUES, _MOST_NAMES = 100_000, 2_000, 500
_VALUES_OF_A_METRIC = 300
_ANY_UNIT = Measure("any", units=MILLISECONDS | rates(1.0) | {"%": 1.0})
_HEADER_WORDS = {"time", "timestamp", "lag", "offset", "value", "members", "consumers", "partition"}
# Percentiles and windows, whose columns are no parts of a total.
_NO_PART = re.compile(r"\bp(?:50|75|9\d+)\b|\b\d+(?:th| ?(?:[smhd]|min))\b|\bm\d+ rate\b")


@dataclass(frozen=True)
class Candidate:
    """What a measure's `from` could be."""

    field: str | list[str]
    columns: Sequence[str]
    values: Floats
    """The first of one of its series, oldest first."""
    level: float = 0.0
    """The mean of all its columns' total."""
    cell_unit: str = ""
    """What its cells write after their number, unless that is only a size such as K."""
    is_part: bool = False
    """Of another candidate."""


@dataclass(frozen=True)
class Sample:
    name: str
    columns: list[str]
    times: list[str]
    """The columns whose cells look like times."""
    candidates: dict[str, Candidate]
    """By what a person would call each."""
    garbled: bool = False


def families(columns: Sequence[str]) -> list[tuple[str | list[str], list[str]]]:
    """Columns that share a name or differ only in numbers, with a `from` that fits just them."""
    by_shape: dict[tuple[str, ...], list[str]] = {}
    for column in (it for it in columns if not re.fullmatch(r"column \d+", it)):  # No header.
        by_shape.setdefault(tuple(re.split(r"\d+", column)), []).append(column)
    found: list[tuple[str | list[str], list[str]]] = []
    for between, members in [it for it in by_shape.items() if len(it[1]) > 1][:_MOST_NAMES]:
        numbers = zip(*(re.findall(r"\d+", member) for member in members), strict=True)
        slots = [each[0] if len(set(each)) == 1 else "*" for each in numbers]
        field = "".join(text + slot for text, slot in zip(between, [*slots, ""], strict=True))
        if len(set(map(unnumbered, members))) == 1:
            field = unnumbered(members[0])
        elif all(_NO_PART.search(words(it)) for it in members) and not _NO_PART.search(
            words(field.replace("*", "x"))
        ):
            continue
        # Bare numbers give a pattern that would fit the columns of another file too.
        fits = field != "*" and matching(field, columns, is_count=True) == members
        found.append((field if fits else members, members))
    return found


def _filled(cells: Column | None) -> list[Any]:
    return [cell for cell in cells or () if cell not in (None, "")]


def _numbers(cells: Column) -> Floats:
    cells, reader = _filled(cells)[:_MOST_VALUES], NumberReader(None, point_is_usual=True)
    reader.study([cells, ["0.5"]])
    numbers = reader.column(cells, _ANY_UNIT, 1.0, lambda *_: None)
    return numbers[~np.isnan(numbers)]


def _unit_of(cells: Column) -> str:
    written = (re.sub(r"^.*\d\s*", "", str(cell)[:100]).strip() for cell in _filled(cells)[:20])
    return next((it for it in written if it in _ANY_UNIT.units and it not in COUNTS), "")


def candidates_in(cells: Mapping[str, Column]) -> dict[str, Candidate]:
    numbers = {name: _numbers(own) for name, own in cells.items()}
    # A column that is empty so far may fill later.
    names = [
        name
        for name, own in cells.items()
        if len(numbers[name])
        or not (filled := _filled(own))
        or any(str(cell).lstrip("+- ")[:1].isdigit() for cell in filled)
    ]

    def candidate(field: str | list[str], own: Sequence[str], is_part: bool = False) -> Candidate:
        busiest = max(own, key=lambda it: len(np.unique(numbers[it])))
        level = sum(float(numbers[it].mean()) for it in own if len(numbers[it]))
        return Candidate(field, own, numbers[busiest], level, _unit_of(cells[busiest]), is_part)

    metrics: dict[str, list[str]] = {}
    plain = []
    for name in names:
        if unnumbered(name).endswith("}") and labels_in(name):
            metric = labels_in(name).get("__name__") or name.partition("{")[0].strip()
            metrics.setdefault(metric or "{*", []).append(name)
        else:
            plain.append(name)
    found = {metric: candidate(metric, own) for metric, own in metrics.items()}
    parts = set()
    for field, own in families(plain):
        found[field if isinstance(field, str) else f"{own[0]} to {own[-1]}"] = candidate(field, own)
        parts.update(own)
    return found | {name: candidate(name, [name], name in parts) for name in plain}


def _series_of_rows(rows: Rows, mapping: PipelineMapping) -> list[tuple[str, ...]]:
    labels = [rows.cells.column(it) or () for it in rows.cells.names if is_label(it, mapping)]
    return [tuple(str(column[row]) for column in labels) for row in range(len(rows.ids))]


def _in_time_order(rows: Sequence[int], stamps: Column | None) -> list[int]:
    if stamps is None:
        return list(rows)
    times = TimeReader(day_first=True).column([stamps[row] for row in rows], lambda *_: None)
    return [rows[at] for at in np.argsort(times, kind="stable")]


def _long(
    table: Table, rows: Rows, metric: str, time: str, mapping: PipelineMapping
) -> dict[str, Column]:
    """A long file may list one metric after another, so all of it is looked through."""
    kept: dict[str, list[tuple[Any, Any]]] = {}
    series: dict[str, tuple[str, ...]] = {}
    rest, size = table.rows(), len(rows.ids)
    while names := [" ".join(str(it or "").split()) for it in rows.cells.column(metric) or ()]:
        if any(len(kept.get(name, ())) < _VALUES_OF_A_METRIC for name in set(names)):
            stamps = rows.cells.column(time) or [None] * len(names)
            values = rows.cells.column("value") or [None] * len(names)
            for row, labels in enumerate(_series_of_rows(rows, mapping)):
                has_room = names[row] in series or len(series) < _MOST_NAMES
                if has_room and series.setdefault(names[row], labels) == labels:
                    own = kept.setdefault(names[row], [])
                    own += [(stamps[row], values[row])] * (len(own) < _VALUES_OF_A_METRIC)
        rows = table.batch(list(islice(rest, size)))
    return {
        name: [own[at][1] for at in _in_time_order(range(len(own)), [it[0] for it in own])]
        for name, own in kept.items()
        if name
    }


def _wide(rows: Rows, time: str, mapping: PipelineMapping) -> dict[str, Column]:
    """Each column's cells in the commonest series that has any."""
    series = _series_of_rows(rows, mapping)
    ordered: dict[tuple[str, ...], list[int]] = {it: [] for it, _ in Counter(series).most_common()}
    for row in _in_time_order(range(len(series)), rows.cells.column(time)):
        ordered[series[row]].append(row)

    def cells(column: Column) -> Column:
        each = (_filled([column[row] for row in own]) for own in ordered.values())
        return next(filter(None, each), [])

    return {
        name: cells(rows.cells.column(name) or ())
        for name in rows.cells.names
        if folded(unnumbered(name)) != folded(time) and not is_label(name, mapping)
    }


def _header_score(mapping: PipelineMapping) -> HeaderScore:
    known = header_score(mapping)

    def score(cells: Sequence[str]) -> float:
        """A title with one such word in it loses to the header below."""
        clues = sum(not _HEADER_WORDS.isdisjoint(words(it).split()) for it in cells[:90])
        return (known(cells) + clues / 200) * (1 if len(_filled(cells)) > 1 else 0.1)

    return score


def sample_of(chunks: Iterable[bytes], name: str, mapping: KnownNames) -> Sample:
    table = open_table(chunks, name, mapping.encoding, _header_score(mapping))
    size = max(20, _BATCH_CELLS // max(10, len(table.columns)))
    rows = table.batch(list(islice(table.rows(), size)))
    if not rows.ids:
        raise InvalidInputError(f"{name} has no readings")
    names = list(rows.cells.names)
    shown = {it: _filled(rows.cells.column(it)) for it in names[:_MOST_NAMES]}
    garbled = any(UNDECODED in str(each) for each in (names, *shown.values()))
    times = [
        unnumbered(column)
        for column, own in shown.items()
        if 2 * sum(map(looks_like_time, own[:20])) > len(own[:20]) and "offset" not in words(column)
    ]
    usual = filter(rows.cells.column, USUAL_TIMES)
    time = mapping.time or next(usual, None) or next(iter(times), "")
    cells = _wide(rows, time, mapping)
    if metric := metric_column(rows):  # A wide table may have columns named like a long one's.
        cells = {column: own for column, own in cells.items() if folded(column) != "value"}
        cells |= _long(table, rows, metric, time, mapping)
    found = candidates_in(cells)
    if not found:
        raise InvalidInputError(f"{name} holds no readings: no column of it has numbers")
    return Sample(name, names, times, found, garbled)
