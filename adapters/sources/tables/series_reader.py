"""Time series from rows of cells: wide or long CSV, JSON Lines, or a topic's messages."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from aepo.adapters.sources.mappings.labelled import (
    time_series_of,
)
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables import codes, damage
from aepo.adapters.sources.tables.measure_columns import MeasureColumns, is_total
from aepo.adapters.sources.tables.rows import Rows
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.readings.ports import MAX_ROWS, skipped_in_words
from aepo.application.recordings.time_series import (
    COUNTS,
    FALLS,
    Kind,
    Labels,
    TimeSeries,
    without_totals,
)
from aepo.domain.errors import InvalidInputError

MAX_VALUES = 100_000_000
MAX_SERIES = 200_000
_CELLS_KEPT = 1000


def _a_second(times: Floats, increases: Floats) -> Floats:
    """After a gap, an increase covers only the usual time between two rows."""
    moments = np.unique(times[np.isfinite(times)])
    if len(moments) < 2:
        return increases * np.nan
    seconds = np.diff(moments)
    usual = np.median(seconds)
    seconds = np.append(usual, np.where(seconds > 1.5 * usual, usual, seconds))
    return np.asarray(
        increases / seconds[np.searchsorted(moments, times).clip(max=len(moments) - 1)]
    )


class SeriesReader(MeasureColumns):
    """Is given batches of rows, and then gives all the time series that were in them."""

    def __init__(self, name: str, mapping: PipelineMapping, *, point_is_usual: bool = True) -> None:
        super().__init__(name, mapping, point_is_usual=point_is_usual)
        self._pieces: defaultdict[tuple[str, int, Labels], list[Floats]] = defaultdict(list)
        self._some_cells: defaultdict[tuple[str, int], list[Any]] = defaultdict(list)
        self._rows = self._values = 0

    def add(self, rows: Rows) -> None:
        if not (held := self._held(rows)):
            return
        times = self._times_of(rows)
        for found, column, groups in held:
            measure, rank, _, own_labels, _ = found
            for labels, places in groups:
                is_whole = len(places) == len(column)
                chosen = slice(None) if is_whole else np.array(places)
                own = column if is_whole else [column[at] for at in places]
                piece = np.array([times[chosen], self._values_of(found, own, places)])
                self._pieces[measure, rank, (*labels, *own_labels.items())].append(piece)
                self._values += len(places)
                if len(some := self._some_cells[measure, rank]) < _CELLS_KEPT:
                    some += filter(None, own[:: 1 + len(own) // 20])
        self._note_bad_cell(rows)
        self._rows += len(rows.ids)
        self._refuse_too_much()

    def _series(self, measure: str, rank: int, labels: Labels) -> TimeSeries:
        source, name = self._candidates[measure][rank], self._name
        times, values = np.concatenate(self._pieces[measure, rank, labels], axis=1)
        if self._cells.assumed_utc:
            damage.refuse_clock_change(name, times, values)
        if self._a_time is not None:
            damage.refuse_coarse_times(name, measure, self._a_time, times, values)
        values = _a_second(times, values) if source.is_per_row else values
        if source.counted_as is Kind.RATE and len(times) > 1:
            # The first row has none before it, so it needs no rate.
            first, second = np.argsort(times)[:2]
            values[first] = values[second if np.isnan(values[first]) else first]
        return time_series_of(
            measure,
            source.counted_as,
            dict(labels),
            times,
            values,
            mapping=self._mapping,
            where=name,
        )

    def finish(self, notes: Sequence[Diagnostic] = ()) -> Recorded:
        if not self._pieces:
            raise self._nothing_found()
        self._refuse_part_of_a_list()
        best = {measure: rank for measure, rank, _ in sorted(self._pieces, key=lambda it: -it[1])}
        time_series = [
            self._series(measure, rank, labels)
            for measure, rank, labels in self._pieces
            if rank == best[measure] and not is_total(labels)
        ]
        for measure, rank in (it for it in best.items() if it[0] in COUNTS):
            if counts := [
                it.values for it in time_series if it.measure == measure and it.kind in FALLS
            ]:
                damage.refuse_too_large(self._name, measure, self._some_cells[measure, rank])
                damage.refuse_rounded(self._name, measure, self._some_cells[measure, rank], counts)
        warnings = list(notes)
        if skipped := +self._skipped:
            warnings.append(codes.SKIPPED(self._name, reasons=skipped_in_words(skipped)))
        mapping = self._mapping
        return Recorded(
            Origin(self._name, mapping.timezone, mapping.stale_after, (*warnings, *self._unread)),
            without_totals(time_series),
        )

    def _refuse_too_much(self) -> None:
        for count, limit, what in (
            (self._rows, MAX_ROWS, "rows"),
            (self._values, MAX_VALUES, "values"),
            (len(self._pieces), MAX_SERIES, "series"),
        ):
            if count > limit:
                raise InvalidInputError(f"{self._name} has more than {limit:,} {what}: split it")
