"""Fills the holes in readings: with the last value while it is fresh, never with zero."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.recordings.readings.ports import Expectations, Readings

MAX_SYSTEMS = 100_000


class Grouping(NamedTuple):
    """A batch's rows, sorted so that those of one system are together."""

    rows: Ints
    slots: Ints
    """Where each row's system is kept in the memory."""
    firsts: Bools
    """Whether a row is its system's first in the batch."""
    lasts: Bools


class Filled(NamedTuple):
    """A batch with its holes filled. Each array has a row for a reading, a column for a measure."""

    values: Floats
    """NaN only where stale."""
    ages: Floats
    """Seconds since each value was measured, or NaN if it never was."""
    assumed: Bools
    stale: Bools


class SystemMemory:
    """Carries each system's last values from batch to batch. Past MAX_SYSTEMS, it forgets all."""

    def __init__(self) -> None:
        self._slots: dict[str | None, int] = {}
        self._tables: dict[str, Floats] = {}

    def group(self, keys: Sequence[str | None] | None, rows: int) -> Grouping:
        if len(self._slots) > MAX_SYSTEMS:
            self._slots, self._tables = {}, {}
        for key in dict.fromkeys(keys or [None]):
            self._slots.setdefault(key, len(self._slots))
        slots = np.fromiter(map(self._slots.__getitem__, keys or [None] * rows), np.int64, rows)
        by_system = np.argsort(slots, kind="stable")
        edges = np.diff(slots[by_system], prepend=-1, append=-1) != 0
        return Grouping(by_system, slots[by_system], edges[:-1], edges[1:])

    def previous(self, name: str, values: Floats, grouping: Grouping) -> Floats:
        """For each row, the values of the row before it from the same system, or NaN."""
        table, grouped = self._table(name, values), values[grouping.rows]
        before = np.roll(grouped, 1, axis=0)
        before[grouping.firsts] = table[grouping.slots[grouping.firsts]]
        table[grouping.slots[grouping.lasts]] = grouped[grouping.lasts]
        return before[np.argsort(grouping.rows)]

    def latest(self, name: str, values: Floats, present: Bools, grouping: Grouping) -> Floats:
        """For each cell, the last value that was present in its column from the same system."""
        table, grouped, there = (
            self._table(name, values),
            values[grouping.rows],
            present[grouping.rows],
        )
        firsts = grouping.firsts
        grouped[firsts] = np.where(there[firsts], grouped[firsts], table[grouping.slots[firsts]])
        known_at = np.arange(len(grouped))[:, None] * (there | firsts[:, None])
        filled: Floats = grouped[np.maximum.accumulate(known_at), np.arange(values.shape[1])]
        table[grouping.slots[grouping.lasts]] = filled[grouping.lasts]
        return filled[np.argsort(grouping.rows)]

    def _table(self, name: str, like: Floats) -> Floats:
        table = self._tables.get(name, like[:0])
        if len(table) < len(self._slots):
            room = np.full((len(self._slots), like.shape[1]), np.nan)
            table = self._tables[name] = np.concatenate([table, room])
        return table


def fill_gaps(
    readings: Readings,
    expectations: Expectations,
    stand_ins: Mapping[str, float],
    memory: SystemMemory,
    grouping: Grouping,
) -> Filled:
    """`stand_ins` has every measure in order, with the value to assume if it is unmapped."""
    present, times = ~np.isnan(readings.values), readings.times[:, None]
    sampled = times if readings.sampled is None else readings.sampled
    values = memory.latest("values", readings.values, present, grouping)
    measured = memory.latest("times", np.broadcast_to(sampled, present.shape), present, grouping)
    # Without times nothing can be shown to be fresh, but for what the row itself holds.
    ages = np.where(present & np.isnan(times), 0.0, np.abs(times - measured))
    assumed = np.isnan(values) & [name not in expectations.mapped for name in stand_ins]
    stale = ~assumed & ~(ages <= expectations.stale_after)
    fresh = np.where(stale, np.nan, values)
    return Filled(np.where(assumed, list(stand_ins.values()), fresh), ages, assumed, stale)
