"""Telemetry that has an end. It is kept whole, so that it can be put in time order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.shadow.series import MAX_SERIES, SeriesCombiner, SeriesRows
from aepo.application.recordings.readings.ports import (
    BATCH_ROWS,
    MAX_ROWS,
    Expectations,
    Readings,
    skipped_in_words,
)
from aepo.application.recordings.times import iso_times
from aepo.domain.errors import InvalidInputError

MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class Recording:
    """A telemetry source. A row's id is its time, so it survives saving the file another way."""

    name: str
    expectations: Expectations
    times: Floats
    values: Floats
    actions: NDArray[np.int8]
    warnings: Mapping[int, Sequence[str]]
    skipped: Mapping[str, int]
    sampled: Floats | None = None
    notes: Sequence[str] = ()

    def batches(self) -> Iterator[Readings]:
        repeats, times = self._repeats(), self.times
        for first in range(0, len(times), BATCH_ROWS):
            part = slice(first, first + BATCH_ROWS)
            numbered = enumerate(zip(iso_times(times[part]), repeats[part].tolist(), strict=True))
            ids = [
                f"row {first + at + 1}" if not time else f"{time}#{n + 1}" if n else time
                for at, (time, n) in numbered
            ]
            yield Readings(
                ids,
                times[part],
                self.values[part],
                self.actions[part].astype(np.int64),
                None,
                None if self.sampled is None else self.sampled[part],
                {at: it for at in range(len(ids)) if (it := self.warnings.get(first + at))},
                self.skipped if first == 0 else {},
                self.notes if first == 0 else (),
            )

    def acknowledge(self) -> None: ...

    def _repeats(self) -> Ints:
        """How many rows just before each one have the same millisecond."""
        rows = np.arange(len(self.times))
        fresh = np.diff(np.rint(self.times * 1000), prepend=np.nan) != 0
        return rows - np.maximum.accumulate(rows * fresh)


def time_order(times: Floats) -> Ints:
    # Rows of a newest-first file that share a time are newest first too.
    direction = -1 if times[0] > times[-1] else 1
    return np.arange(len(times))[::direction][np.argsort(times[::direction], kind="stable")]


def collect_series(
    name: str, expectations: Expectations, batches: Iterable[SeriesRows], combiner: SeriesCombiner
) -> Recording:
    """Like `collect`, and makes one reading of the series that report at each time."""
    times: list[Floats] = []
    series: list[Sequence[str]] = []
    columns: dict[tuple[int, str], list[tuple[int, Floats]]] = {}
    rows = 0

    def readings() -> Iterator[Readings]:
        nonlocal rows
        for batch in batches:
            times.append(batch.readings.times)
            series.append(batch.series or [""] * len(times[-1]))
            for key, values in batch.columns.items():
                columns.setdefault(key, []).append((rows, values))
            rows += len(times[-1])
            yield batch.readings

    apart = collect(name, expectations, readings())
    labels = set().union(*series)
    if len(labels) > MAX_SERIES or len(columns) > MAX_SERIES or rows * len(columns) > MAX_CELLS:
        raise InvalidInputError(
            f"{name} has over {MAX_SERIES:,} series or {MAX_CELLS:,} values to add up:"
            " export their total instead"
        )
    if len(labels) == 1 and not columns:
        return apart
    order, keys = time_order(np.concatenate(times)), list(chain.from_iterable(series))

    def joined(pieces: Iterable[tuple[int, Floats]]) -> Floats:
        whole = np.full(rows, np.nan)
        for first, values in pieces:
            whole[first : first + len(values)] = values
        return whole[order]

    actions = apart.actions.astype(np.int64)
    in_order = SeriesRows(
        Readings((), apart.times, apart.values, actions, warnings=apart.warnings),
        [keys[row] for row in order.tolist()] if len(labels) > 1 else None,
        {key: joined(pieces) for key, pieces in columns.items()},
    )
    combined = collect(name, expectations, combiner.whole(in_order, BATCH_ROWS))
    return replace(combined, skipped=apart.skipped, notes=apart.notes)


def collect(name: str, expectations: Expectations, batches: Iterable[Readings]) -> Recording:
    """Gathers every batch, in time order."""
    times, values, actions, sampled = [], [], [], []
    warnings: dict[int, Sequence[str]] = {}
    skipped: Counter[str] = Counter()
    notes: list[str] = []
    rows = 0
    for batch in batches:
        times.append(batch.times)
        values.append(batch.values)
        actions.append(batch.actions.astype(np.int8))
        if batch.sampled is not None:
            sampled.append(batch.sampled)
        warnings.update({rows + row: notes for row, notes in batch.warnings.items()})
        skipped.update(batch.skipped)
        notes += batch.notes
        if (rows := rows + len(batch.times)) > MAX_ROWS:
            raise InvalidInputError(f"{name} has more than {MAX_ROWS:,} rows: split it")
    if not rows:
        why = f" ({skipped_in_words(skipped)})" if skipped else ""
        raise InvalidInputError(f"{name} has no readings{why}")

    all_times = np.concatenate(times)
    order = time_order(all_times)
    place = np.argsort(order)
    return Recording(
        name,
        expectations,
        all_times[order],
        np.concatenate(values)[order],
        np.concatenate(actions)[order],
        {int(place[row]): notes for row, notes in warnings.items()},
        skipped,
        np.concatenate(sampled)[order] if sampled else None,
        notes=notes,
    )
