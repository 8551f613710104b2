"""Files and pipes, with their columns guessed: read whole, or followed row by row."""

import time
from collections.abc import Iterable, Iterator
from itertools import tee

import numpy as np

from aepo.adapters.sources.guessing.guesses import completed
from aepo.adapters.sources.guessing.samples import Sample, candidates_in, sample_of
from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.adapters.sources.mappings.labelled import is_label
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables import codes
from aepo.adapters.sources.tables.measure_columns import header_score
from aepo.adapters.sources.tables.pipes import arriving_rows
from aepo.adapters.sources.tables.sample_reader import SampleReader
from aepo.adapters.sources.tables.series_reader import SeriesReader
from aepo.adapters.sources.tables.text_tables import Csv, open_table
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.readings.ports import BATCH_ROWS, Expectations
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.stream.assembler import StreamSettings
from aepo.application.recordings.stream.samples import Ending, Samples
from aepo.application.recordings.time_series import SeriesKey

_BATCH_VALUES = 20_000
_LONGEST_PAUSE = 30.0


def stream_settings_of(
    mapping: PipelineMapping, selection: GroupSelection | None, *, in_time_order: bool
) -> StreamSettings:
    constants = {
        SeriesKey(measure, source.counted_as): source.constant * source.bare_unit(measure)
        for measure, source in mapping.measures.items()
        if source.constant is not None
    }
    return StreamSettings(
        mapping.stale_after,
        constants,
        selection or GroupSelection(),
        in_time_order,
        mapping.pairing(),
    )


def live_expectations(mapping: PipelineMapping) -> Expectations:
    return Expectations(frozenset(), mapping.stale_after, live=True)


def read_table(chunks: Iterable[bytes], name: str, mapping: PipelineMapping) -> Recorded:
    notes: list[Diagnostic] = []
    if isinstance(mapping, KnownNames) and not mapping.only_exporter:
        opening, chunks = tee(chunks)
        mapping, notes = completed(mapping, sample_of(opening, name, mapping))
        del opening  # Or the whole file would be kept for it.
    table = open_table(chunks, name, mapping.encoding, header_score(mapping))
    reader = SeriesReader(name, mapping, point_is_usual=table.point_is_usual)
    for rows in table.batches():
        reader.add(rows)
    return reader.finish([*notes, *(codes.INCOMPLETE(name, reason=it) for it in table.notes)])


class PipedSamples:
    def __init__(self, chunks: Iterable[bytes], name: str, mapping: PipelineMapping) -> None:
        self._table = open_table(chunks, name, mapping.encoding, header_score(mapping), live=True)
        self._notes: list[Diagnostic] = []
        if isinstance(mapping, KnownNames) and not mapping.only_exporter:
            names = [it for it in self._table.columns if it and not is_label(it, mapping)]
            header = Sample(name, names, [], candidates_in(dict.fromkeys(names, ())))
            mapping, self._notes = completed(mapping, header)
        self._reader = SampleReader(name, mapping, point_is_usual=self._table.point_is_usual)
        if isinstance(self._table, Csv):
            self._reader.check_header(self._table.batch([]))
        self.expectations = live_expectations(mapping)

    def batches(self) -> Iterator[Samples]:
        yield Samples([], notes=self._notes)
        most = max(1, min(BATCH_ROWS, _BATCH_VALUES // max(1, len(self._table.columns))))
        for rows, ended in arriving_rows(self._table, most):
            samples = self._reader.read(rows)
            yield samples._replace(ending=Ending.SETTLED) if ended else samples
        self._reader.check_end()

    def acknowledge(self) -> None: ...


class RecordedSamples:
    """Each line knows only the rows up to its own, as it would have at the time.

    With a `speed`, the rows come at that many times their own pace, and otherwise all at once.
    """

    def __init__(self, recorded: Recorded, speed: float | None = None) -> None:
        self._recorded, self._speed = recorded, speed
        self.expectations = Expectations(frozenset(), recorded.origin.stale_after)

    def batches(self) -> Iterator[Samples]:
        origin, time_series = self._recorded
        keys = [it.key for it in time_series]
        times = np.concatenate([it.times for it in time_series])
        values = np.concatenate([it.values for it in time_series])
        owners = np.repeat(np.arange(len(time_series)), [len(it.times) for it in time_series])
        order = np.argsort(times, kind="stable")
        # A part that never has a value still takes the other measures of its partition with it.
        first = float(times.min(initial=np.inf))
        blank = [(it.key, first, np.nan) for it in time_series if len(times) and not len(it.times)]
        yield Samples(blank, notes=origin.diagnostics)
        in_order, start = times[order], 0
        due, last = time.monotonic(), first
        while start < len(order):
            if self._speed:
                due += min((in_order[start] - last) / self._speed, _LONGEST_PAUSE)
                time.sleep(max(due - time.monotonic(), 0.0))
            last = in_order[start if self._speed else min(start + _BATCH_VALUES, len(order)) - 1]
            part = order[start : (start := int(np.searchsorted(in_order, last, "right")))]
            named = map(keys.__getitem__, owners[part].tolist())
            samples = list(zip(named, times[part].tolist(), values[part].tolist(), strict=True))
            yield Samples(samples, Ending.SETTLED if start == len(order) else Ending.OPEN)

    def acknowledge(self) -> None: ...
