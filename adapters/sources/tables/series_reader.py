"""Tracks from rows of cells: wide or long CSV, JSON Lines, or a topic's messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from aepo.adapters.sources.mappings.labelled import (
    track_of,
)
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables.cells import CellReader, header_score, is_total
from aepo.adapters.sources.tables.rows import Rows
from aepo.adapters.sources.tables.text_tables import open_table
from aepo.application.arrays import Floats
from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pipelines import Recorded
from aepo.application.recordings.readings.recording import MAX_ROWS, skipped_in_words
from aepo.application.recordings.time_series import Labels
from aepo.domain.errors import InvalidInputError

MAX_VALUES = 100_000_000
MAX_SERIES = 200_000
_BATCH_CELLS = 400_000


class SeriesReader(CellReader):
    """Is given batches of rows, and then gives all the tracks that were in them."""

    def __init__(self, name: str, mapping: PipelineMapping, *, point_is_usual: bool = True) -> None:
        super().__init__(name, mapping, point_is_usual=point_is_usual)
        self._pieces: defaultdict[tuple[str, int, Labels], list[Floats]] = defaultdict(list)
        self._rows = self._values = 0

    def add(self, rows: Rows) -> None:
        if not (held := self._held(rows)):
            return
        times = self._times_of(rows)
        for (measure, rank, source, own_labels, name), column, groups in held:
            for labels, places in groups:
                chosen = np.array(places)
                own = column if len(places) == len(column) else [column[at] for at in places]
                complain = partial(self._complain, rows.ids, places, name, own)
                unit = source.bare_unit(measure)
                values = self._numbers.column(own, source.cells(measure), unit, complain)
                piece = np.array([times[chosen], values])
                self._pieces[measure, rank, (*labels, *own_labels.items())].append(piece)
                self._values += len(chosen)
        self._rows += len(rows.ids)
        self._refuse_too_much()

    def finish(self, notes: Sequence[str] = ()) -> Recorded:
        if not self._pieces:
            raise InvalidInputError(self._nothing_found())
        best = {measure: rank for measure, rank, _ in sorted(self._pieces, key=lambda it: -it[1])}
        tracks = [
            track_of(
                measure,
                self._candidates[measure][rank].counted_as,
                dict(labels),
                *np.concatenate(pieces, axis=1),
                mapping=self._mapping,
                where=self._name,
            )
            for (measure, rank, labels), pieces in self._pieces.items()
            if rank == best[measure] and not is_total(labels)
        ]
        # Beside its partitions, a row with no partition is their total, or is about something else.
        split = {it.measure for it in tracks if it.partition is not None and len(it.times)}
        tracks = [
            it for it in tracks if it.partition is not None or it.topic or it.measure not in split
        ]
        warnings = list(notes)
        if skipped := +self._skipped:
            warnings.append(f"Rows of {self._name} were skipped: {skipped_in_words(skipped)}.")
        if self._unread:
            warnings.append(
                f"Cells that can't be read count as missing, such as {self._unread[0]}."
            )
        mapping = self._mapping
        return Recorded(
            Origin(self._name, mapping.timezone, mapping.stale_after, tuple(warnings)), tracks
        )

    def _refuse_too_much(self) -> None:
        for count, limit, what in (
            (self._rows, MAX_ROWS, "rows"),
            (self._values, MAX_VALUES, "values"),
            (len(self._pieces), MAX_SERIES, "series"),
        ):
            if count > limit:
                raise InvalidInputError(f"{self._name} has more than {limit:,} {what}: split it")


def read_table(chunks: Iterable[bytes], name: str, mapping: PipelineMapping) -> Recorded:
    table = open_table(chunks, name, mapping.encoding, header_score(mapping))
    reader, rows = SeriesReader(name, mapping, point_is_usual=table.point_is_usual), table.rows()
    while part := list(islice(rows, max(256, _BATCH_CELLS // max(10, len(table.columns))))):
        reader.add(table.batch(part))
    return reader.finish(table.notes)
