"""Applies a mapping to a batch of rows, a column at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from time import monotonic

import numpy as np

from aepo.adapters.environments.rail.telemetry.labels import HiddenLabels, label_text, row_keys
from aepo.adapters.environments.rail.telemetry.mapping import TelemetryMapping
from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.mappings.column_names import (
    TIME_NAMES,
    folded,
    matching,
    names_a_part,
    names_a_system,
    series_keys,
    siblings,
    words,
)
from aepo.adapters.sources.tables.cells import NO_TIME, CellReader
from aepo.adapters.sources.tables.rows import Cells, Column, Rows, first_present
from aepo.adapters.sources.tables.times import looks_like_time
from aepo.application.arrays import Floats, Ints
from aepo.application.rail.shadow.series import MAX_SERIES, SeriesCombiner, SeriesRows
from aepo.application.recordings.readings.ports import BATCH_ROWS, UNKNOWN, Expectations, Readings
from aepo.application.recordings.readings.vocabulary import LoggedAction, Measure
from aepo.domain.errors import InvalidInputError

AMBIGUOUS_TIME = "an ambiguous time (set day_first or timezone in the mapping)"
NO_FIELD = "none of the mapped fields"

OTHER_SERIES = "another label than the mapping's only"
# So long a silence means that no more series of the last time are on their way.
_QUIET_SECONDS = 2.0


def mapped_fields(mapping: TelemetryMapping) -> dict[str, str]:
    """The field that each measure and each logged action is read from."""
    for name, source in mapping.sources().items():
        if source.field is None and source.query is not None:
            raise InvalidInputError(
                f"{mapping.key_of(name)} has only a query, which needs Prometheus: give it a from"
            )
    vocabulary = mapping.vocabulary
    usual = () if mapping.measures else (*vocabulary.measure_names, *vocabulary.action_names)
    named = {name: it.field for name, it in mapping.sources().items() if it.field}
    return {name: name for name in usual} | named


def required_fields(mapping: TelemetryMapping) -> list[str]:
    fields = mapped_fields(mapping)
    named = [name for name in fields if name in mapping.sources()]
    wanted = [*(fields[name] for name in (*mapping.vocabulary.required, *named)), mapping.time]
    wanted += [*(mapping.add_up or ()), *mapping.only]
    return list(dict.fromkeys(filter(None, wanted)))


class Translator:
    """Turns cells into readings."""

    def __init__(
        self, mapping: TelemetryMapping, *, point_is_usual: bool = True, live: bool = False
    ) -> None:
        self._mapping, self._live = mapping, live
        self._fields = mapped_fields(mapping)
        self.cells = CellReader(mapping, point_is_usual=point_is_usual, live=live)
        self._timed = mapping.time is not None
        constants = {name for name, it in mapping.measures.items() if it.constant is not None}
        measures = [
            replace(it, adds_up=False) if it.name in constants else it
            for it in mapping.vocabulary.measures
        ]
        self.combiner = SeriesCombiner(measures, mapping.stale_after)
        self.hidden_labels = HiddenLabels()
        self._labels = list(mapping.add_up or ())
        self._noted: set[str] = set()
        self._rows_seen, self._heard = 0, monotonic()

    def expectations(self, has_column: Callable[[str], bool] = lambda _: False) -> Expectations:
        vocabulary = self._mapping.vocabulary
        usual = {*vocabulary.required, *filter(has_column, vocabulary.measure_names)}
        mapped = set(self._mapping.measures) or usual
        units = self._mapping.site_units()
        return Expectations(frozenset(mapped), self._mapping.stale_after, self._live, units)

    def __call__(self, rows: Rows, *, last: bool = False) -> Readings:
        """For a stream. A row that holds part of a reading may come out with a later batch."""
        opening, parts = self._rows_seen < BATCH_ROWS, self.apart(rows)
        if rows.ids:
            self._heard = monotonic()
        quiet = monotonic() - self._heard > _QUIET_SECONDS
        readings = self.combiner.stream(parts, flush=last or quiet)
        if rows.ids and opening and (doubt := self.hidden_labels.complaint("the stream")):
            return readings._replace(notes=[*readings.notes, *self._once([doubt])])
        return readings

    def apart(self, rows: Rows) -> SeriesRows:
        """A row for each row that can be read, with no series combined yet."""
        count, mapping, vocabulary = len(rows.ids), self._mapping, self._mapping.vocabulary
        found = {name: self._columns(name, rows.cells) for name in self._fields}
        mapped = {title: cells for each in found.values() for title, cells in each.items()}
        # One odd message must not change how the rest are read.
        self.cells.begin(rows.ids, () if self._live else mapped.values())
        values = mapping.constant_values(count)
        split: dict[tuple[int, str], Floats] = {}
        for place, measure in enumerate(vocabulary.measures):
            source, columns = mapping.source(measure.name), found.get(measure.name, {})
            keys = series_keys(source.field or "", list(columns)) if columns else []
            for key, (title, cells) in zip(keys, columns.items(), strict=True):
                numbers = self.cells.numbers(title, cells, measure, source.bare_unit) * source.scale
                if title == source.field:
                    values[:, place] = numbers
                else:
                    split[place, key] = np.fmax(numbers, split.get((place, key), np.nan))
        actions = np.full((count, len(vocabulary.actions)), UNKNOWN)
        for which, action in enumerate(vocabulary.actions):
            for title, cells in found.get(action.name, {}).items():
                actions[:, which] = self._options(action, title, cells)

        stamps = self._time_cells(rows)
        times, dropped = self._times_of(rows, stamps)
        required = [measure.required for measure in vocabulary.measures]
        for row in np.flatnonzero(np.isnan(values[:, required]).all(axis=1)).tolist():
            if all(cells is None or cells[row] is None for cells in (stamps, *mapped.values())):
                dropped[row] = NO_FIELD
        for label, wanted in mapping.only.items():
            texts = map(label_text, rows.cells.column(label) or [None] * count)
            dropped |= {at: OTHER_SERIES for at, it in enumerate(texts) if it != label_text(wanted)}

        used = set(map(folded, [*mapped, *mapping.only, *self._time_names()]))
        others = [name for name in rows.cells.names if folded(name) not in used]
        series, systems = self._labelled(rows, others)
        if mapping.add_up != [] and (not self._live or self._rows_seen < BATCH_ROWS):
            handled = set(map(folded, [*self._labels, *systems]))
            usable = times.copy()
            usable[list(dropped)] = np.nan
            unused = [name for name in others if folded(name) not in handled]
            self.hidden_labels.watch(unused, rows.cells.column, usable, series)
        notes = self._once(self._notes(rows.cells, found, others, series, timed=bool(stamps)))
        self._rows_seen += count

        warnings: defaultdict[int, list[str]] = defaultdict(list)
        for row, shown, doubt in self.cells.bad:
            warnings[row].append(f"{shown} {doubt}" if doubt else f"cannot read {shown}")
        skipped = Counter(rows.skipped) + Counter(dropped.values())
        readings = Readings(
            rows.ids, times, values, actions, self._keys(rows, systems), None, warnings
        )._replace(skipped=skipped, notes=notes)
        parts = SeriesRows(readings, series, split)
        return parts.take(np.delete(np.arange(count), list(dropped))) if dropped else parts

    def _columns(self, name: str, cells: Cells) -> dict[str, Column]:
        field, vocabulary = self._fields[name], self._mapping.vocabulary
        if own := cells.column(field):
            return {field: own}
        is_measure = name in vocabulary.measure_names
        is_count = is_measure and vocabulary.measure(name).is_count
        titles = matching(field, cells.names, is_count=is_count)[: MAX_SERIES + 1]
        if len(titles) > 1 and not is_measure:
            raise InvalidInputError(
                f"{len(titles)} columns fit {quoted(field)}: map one, such as {quoted(titles[0])}"
            )
        return {title: column for title in titles if (column := cells.column(title))}

    def _options(self, action: LoggedAction, title: str, cells: Column) -> Ints:
        words = {word: at for at, word in enumerate(action.options)}
        numbers = self.cells.numbers(title, cells, Measure(action.name, words=words), 1.0)
        known = np.isin(numbers, range(len(words)))
        for row in np.flatnonzero(~known & ~np.isnan(numbers)).tolist():
            self.cells.reject(title, cells, (), row, None)
        return np.where(known, numbers, UNKNOWN).astype(np.int64)

    def _time_names(self) -> Sequence[str]:
        return [self._mapping.time] if self._mapping.time else TIME_NAMES

    def _time_cells(self, rows: Rows) -> Column | None:
        if not (columns := list(filter(None, map(rows.cells.column, self._time_names())))):
            return [None] * len(rows.ids) if self._timed else None
        self._timed = True
        return reduce(first_present, columns)

    def _times_of(self, rows: Rows, stamps: Column | None) -> tuple[Floats, dict[int, str]]:
        """With the rows to skip for want of one, and why."""
        named, dropped = self._mapping.time, {}
        arrived = rows.arrival_times() if rows.arrival_times else np.full(len(rows.ids), np.nan)
        if stamps is None:
            return arrived, {}
        times = self.cells.times(named or "time", stamps)
        ambiguous = {it.row for it in self.cells.bad if it.doubt}
        for row in np.flatnonzero(np.isnan(times)).tolist():
            if stamps[row] is None and not named and not np.isnan(arrived[row]):
                times[row] = arrived[row]
            else:
                dropped[row] = AMBIGUOUS_TIME if row in ambiguous else NO_TIME
        return times, dropped

    def _labelled(self, rows: Rows, others: Sequence[str]) -> tuple[list[str] | None, list[str]]:
        """Each row's series key, and the labels that keep a stream's systems apart."""
        if self._mapping.add_up is None:
            self._labels = sorted({*self._labels, *map(folded, filter(names_a_part, others))})
        if not (columns := {it: cells for it in self._labels if (cells := rows.cells.column(it))}):
            return None, []
        systems = filter(names_a_system, others if self._live else ())
        added = set(map(folded, self._labels))
        return row_keys(columns), [name for name in systems if folded(name) not in added]

    @staticmethod
    def _keys(rows: Rows, systems: Sequence[str]) -> Sequence[str | None] | None:
        if not systems:
            return rows.keys
        labels = row_keys({name: rows.cells.column(name) or () for name in sorted(systems)})
        pairs = zip(rows.keys or [None] * len(labels), labels, strict=True)
        return [" ".join(filter(None, pair)) or None for pair in pairs]

    def _notes(
        self,
        cells: Cells,
        found: Mapping[str, Mapping[str, Column]],
        others: Sequence[str],
        series: Sequence[str] | None,
        *,
        timed: bool,
    ) -> Iterator[str]:
        if len(set(series or ())) > 1:
            labels = " and ".join(map(quoted, self._labels))
            yield f"Rows that differ in {labels} are added up into one reading for each time."
        if self._rows_seen:
            return
        for measure in self._mapping.vocabulary.measures:
            if not (titles := list(found.get(measure.name, ()))):
                continue
            field, kind = self._fields[measure.name], words(measure.name).split()[-1]
            if len(titles) > 1:
                how = "total" if measure.adds_up else "highest"
                yield f"{measure.name} is the {how} of {len(titles):,} columns: {quoted(field)}."
            elif measure.adds_up and (alike := siblings(field, others, kind)):
                yield (
                    f"{measure.name} is read from {quoted(field)} alone, without the likes of"
                    f" {quoted(alike[0])}. To add columns up, put a * in its from."
                )
        for name in () if timed or self._live else others:
            if looks_like_time((cells.column(name) or [None])[0]):
                yield f"No times were read. If they are in {quoted(name)}, name it as the time."
                break

    def _once(self, notes: Iterable[str]) -> list[str]:
        new = [note for note in notes if note not in self._noted]
        self._noted.update(new)
        return new
