"""Cells to numbers and times, a batch of rows at a time, for the pipeline and the rail alike."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.mappings.base import CellSettings
from aepo.adapters.sources.tables.numbers import AmbiguousError, NumberReader
from aepo.adapters.sources.tables.rows import Column
from aepo.adapters.sources.tables.times import TimeReader
from aepo.application.arrays import Floats
from aepo.application.recordings.readings.vocabulary import Measure

NO_TIME = "no readable time"


class BadCell(NamedTuple):
    row: int
    shown: str
    doubt: str
    """What it could mean and how to settle that, or empty if it means nothing."""


class CellReader:
    """Remembers how earlier batches wrote numbers and dates.

    A cell that could mean two things stops a file, but in a `live` source it is only missing.
    """

    def __init__(self, settings: CellSettings, *, point_is_usual: bool, live: bool) -> None:
        self._numbers = NumberReader(settings.decimal, point_is_usual=point_is_usual)
        self._times = TimeReader(settings.timezone, day_first=settings.day_first, live=live)
        self._live = live
        self._ids: Sequence[str] = ()
        self.bad: list[BadCell] = []
        """This batch's."""

    @property
    def assumed_utc(self) -> bool:
        return self._times.assumed_utc

    def begin(self, ids: Sequence[str], witnesses: Iterable[Column]) -> None:
        """`witnesses` may show which mark is the decimal one."""
        self._ids, self.bad = ids, []
        self._numbers.study(witnesses)

    def numbers(
        self, name: str, cells: Column, measure: Measure, unit: float, rows: Sequence[int] = ()
    ) -> Floats:
        """`rows` are those of the cells, if they are not the whole batch's."""
        return self._numbers.column(cells, measure, unit, partial(self.reject, name, cells, rows))

    def times(self, name: str, cells: Column) -> Floats:
        return self._times.column(cells, partial(self.reject, name, cells, ()))

    def reject(
        self, name: str, cells: Column, rows: Sequence[int], at: int, error: ValueError | None
    ) -> None:
        row, shown = rows[at] if rows else at, f"{quoted(cells[at])} in {quoted(name)}"
        if isinstance(error, AmbiguousError) and not self._live:
            raise error.code.error(self._ids[row], cell=shown)
        self.bad.append(BadCell(row, shown, str(error) * isinstance(error, AmbiguousError)))
