"""The rail's readings from files, which are sorted by time, and for pipes, which can't be."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from aepo.adapters.environments.rail.telemetry.mapping import TelemetryMapping
from aepo.adapters.environments.rail.telemetry.translator import Translator, required_fields
from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.mappings.column_names import folded, matching, some_of
from aepo.adapters.sources.tables.codes import WRONG_ENCODING
from aepo.adapters.sources.tables.damage import refuse_clock_change
from aepo.adapters.sources.tables.numbers import UNDECODED
from aepo.adapters.sources.tables.pipes import arriving_rows
from aepo.adapters.sources.tables.text_tables import (
    JOIN_PANELS,
    Csv,
    Table,
    open_table,
)
from aepo.application.arrays import Floats
from aepo.application.rail.shadow.recording import Recording, collect_series
from aepo.application.rail.shadow.series import SeriesRows
from aepo.application.recordings.readings.ports import BATCH_ROWS, MAX_ROWS, Readings
from aepo.domain.errors import InvalidInputError


def _refuse_missing(missing: Sequence[str], table: Table, name: str) -> None:
    if missing:
        shown = some_of([column for column in table.columns if column])
        hint = "`aepo shadow init FILE` drafts a mapping"
        if any(UNDECODED in column for column in table.columns):
            hint = f"Its header {WRONG_ENCODING}"
        elif table.columns[:1] == ["column 1"]:
            hint = f"It has no header, so its columns go by number. {hint}"
        raise InvalidInputError(
            f"{name} has no field {quoted(missing[0])}, only {shown or 'none'}. {hint}"
        )


def _mapped_table(
    chunks: Iterable[bytes], name: str, mapping: TelemetryMapping, *, live: bool = False
) -> Table:
    required = required_fields(mapping)

    def score(cells: Sequence[str]) -> float:
        return sum(
            bool(matching(field, cells) or folded(field) in map(folded, cells))
            for field in required
        ) / max(1, len(required))

    table = open_table(chunks, name, mapping.encoding, score, live=live)
    if isinstance(table, Csv):
        missing = [field for field in required if not table.has_column(field)]
        if missing and not live:  # A second table further down would be the better explanation.
            deque(islice(table.rows(), MAX_ROWS), maxlen=0)
        _refuse_missing(missing, table, name)
    return table


def read_recording(chunks: Iterable[bytes], name: str, mapping: TelemetryMapping) -> Recording:
    table = _mapped_table(chunks, name, mapping)
    translate = Translator(mapping, point_is_usual=table.point_is_usual)

    times: list[Floats] = []

    def batches() -> Iterator[SeriesRows]:
        rows, unseen = table.rows(), required_fields(mapping)
        while part := list(islice(rows, BATCH_ROWS)):
            batch = table.batch(part)
            unseen = [
                field
                for field in unseen
                if batch.cells.column(field) is None and not matching(field, batch.cells.names)
            ]
            yield (parts := translate.apart(batch))
            times.append(parts.readings.times)
        if table.columns and not isinstance(table, Csv):
            _refuse_missing(unseen, table, name)

    expectations = translate.expectations(table.has_column)
    recording = collect_series(name, expectations, batches(), translate.combiner)
    if translate.cells.assumed_utc:
        refuse_clock_change(name, every := np.concatenate(times), np.zeros(len(every)))
    if complaint := translate.hidden_labels.complaint(name):
        raise InvalidInputError(complaint)
    if isinstance(table, Csv) and table.restarts and _times_clash(recording):
        raise InvalidInputError(f"{name} holds several tables of the same times: {JOIN_PANELS}")
    return replace(recording, notes=[*table.notes, *recording.notes])


def _times_clash(recording: Recording) -> bool:
    """Whether one time has two different readings."""
    changed = np.nan_to_num(np.diff(recording.values, axis=0)).any(axis=1)
    return bool((changed & (np.diff(recording.times) == 0)).any())


class PipeSource:
    """Advises on each row as soon as it comes."""

    def __init__(self, chunks: Iterable[bytes], name: str, mapping: TelemetryMapping) -> None:
        self._table = table = _mapped_table(chunks, name, mapping, live=True)
        self._translate = Translator(mapping, point_is_usual=table.point_is_usual, live=True)
        self.expectations = self._translate.expectations(table.has_column)

    def batches(self) -> Iterator[Readings]:
        return (self._translate(rows, last=ended) for rows, ended in arriving_rows(self._table))

    def acknowledge(self) -> None: ...
