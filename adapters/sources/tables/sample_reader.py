"""Samples from a stream's rows of cells, wide or long, one batch at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import isnan, nan

from aepo.adapters.sources import refusals
from aepo.adapters.sources.mappings.column_names import folded, labels_in, names_a_summary
from aepo.adapters.sources.mappings.labelled import COLUMN, series_key_of
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables.cells import NO_TIME
from aepo.adapters.sources.tables.measure_columns import (
    Found,
    Held,
    MeasureColumns,
    is_total,
    metric_column,
)
from aepo.adapters.sources.tables.records import Records
from aepo.adapters.sources.tables.rows import Rows
from aepo.application.recordings.stream.samples import Ending, Sample, Samples
from aepo.application.recordings.time_series import QUEUE, SeriesKey
from aepo.domain.errors import InvalidInputError

NOTHING_MAPPED = "none of the mapping's columns"


class SampleReader(MeasureColumns):
    def __init__(self, name: str, mapping: PipelineMapping, *, point_is_usual: bool = True) -> None:
        super().__init__(name, mapping, point_is_usual=point_is_usual, live=True)
        self._has_header = self._has_read = self._has_complained = False
        self._last_times: dict[SeriesKey, float] = {}

    def check_header(self, nothing: Rows) -> None:
        """Refuses a table whose columns, as an empty batch shows them, can give no advice."""
        names, mapping = nothing.cells.names, self._mapping
        self._names.update(dict.fromkeys(names))
        if mapping.time and nothing.cells.column(mapping.time) is None:
            self._times_of(nothing)
        if "value" in map(folded, names):  # A long table names its measures in its rows.
            return
        self._has_header = True
        if not (found := self._wanted(names)):
            raise self._nothing_found()
        self._refuse_part_of_a_list()
        measures = {each.measure for each in found}
        labels = [*names, *(label for each in found for label in each.labels)]
        mapping.refuse_unmet(self._name, measures, labels)
        if len((measures | mapping.measures.keys()) & {*QUEUE}) < 2:
            raise refusals.MEASURES_UNNAMED.error(self._name)

    def check_end(self) -> None:
        if self._has_read:
            return
        if self._has_header:
            raise InvalidInputError(f"{self._name} ended with no row that could be read")
        raise self._nothing_found()

    def read(self, rows: Rows) -> Samples:
        held = self._held(rows)
        by_row: list[list[Sample]] = [[] for _ in rows.ids]
        if held:
            self._fill(by_row, rows, held)
            self._note_bad_cell(rows)
        elif rows.ids:
            self._skipped[NOTHING_MAPPED] += len(rows.ids)
        skipped, self._skipped = +self._skipped, Counter()
        notes, self._has_complained = self._unread[self._has_complained :], bool(self._unread)
        values = [sample for row in by_row for sample in row]
        self._has_read |= bool(values)
        whole = bool(values) and not metric_column(rows) and self._rows_are_whole(by_row)
        ending = Ending.WHOLE_ROWS if whole else Ending.OPEN
        return Samples(values, ending, skipped=skipped, notes=notes)

    def _rows_are_whole(self, by_row: Sequence[Sequence[Sample]]) -> bool:
        """Whether the only labels in a row's cells are those that name its pipeline."""
        last = next(row for row in reversed(by_row) if row)
        series = {name for key, *_ in last for name, _ in key.series}
        measures = {key.measure for key, *_ in last} | self._mapping.measures.keys()
        return len(measures & {*QUEUE}) > 1 and series >= set(map(folded, self._columns[1]))

    def _fill(self, by_row: list[list[Sample]], rows: Rows, held: Sequence[Held]) -> None:
        try:
            times = self._times_of(rows).tolist()
        except InvalidInputError:
            self._skipped[NO_TIME] += len(rows.ids)
            return
        # The cells of one source are read in one go, however many columns and series they are in.
        alike: defaultdict[tuple[str, int], list[Held]] = defaultdict(list)
        for each in held:
            alike[each.found.measure, each.found.rank].append(each)
        is_json = isinstance(rows.cells, Records)
        for (measure, _), columns in alike.items():
            keys, places, cells = [], [], []
            source = columns[0].found.source
            for found, column, groups in columns:
                rank = 2 * found.rank + self._may_be_a_total(found)
                for labels, chosen in groups:
                    if is_total(labels := (*labels, *found.labels.items())):
                        continue
                    key = series_key_of(
                        measure, source.counted_as, dict(labels), self._mapping, rank
                    )
                    for at in chosen:
                        if column[at] is not None or not is_json:
                            keys.append(key)
                            places.append(at)
                            cells.append(column[at])
            values = self._values_of(columns[0].found, cells, places).tolist()
            for key, at, value in zip(keys, places, values, strict=True):
                if isnan(time := times[at]):
                    continue
                seconds = self._since_last(key, time) if source.is_per_row else 1.0
                by_row[at].append((key, time, value / seconds))

    def _since_last(self, key: SeriesKey, time: float) -> float:
        last = self._last_times.get(key, nan)
        self._last_times[key] = max(time, last)
        return time - last if time > last else nan

    def _may_be_a_total(self, found: Found) -> bool:
        return "*" in "".join(found.source.fields) and names_a_summary(found.name)

    def _found(self, names: Sequence[str]) -> Iterator[Found]:
        """With no header, a name's labels can't depend on which others share its batch."""
        for found in super()._found(names):
            if self._has_header:
                yield found
            else:
                is_pattern = "*" in str(found.source.field) or len(found.source.fields) > 1
                own = labels_in(found.name) or ({COLUMN: found.name} if is_pattern else {})
                yield found._replace(labels=own)
