"""Cells to seconds since 1970."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from math import nan
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from dateutil import parser, tz

from aepo.adapters.sources.tables import codes
from aepo.adapters.sources.tables.numbers import UNDECODED, AmbiguousError
from aepo.adapters.sources.tables.plain_blocks import PlainColumn
from aepo.application.arrays import Floats

_NUMERIC_DATE = re.compile(r"(?<![\d./:-])(\d\d?)([./-])(\d\d?)\2(?:\d\d){1,2}(?!\d)")
_EPOCH = re.compile(r"\d+(?:[.,]\d*)?(?:[eE]\+?\d\d?)?")
_TIME_LIKE = re.compile(
    r"(?:[A-Za-z]{3,9},? ){0,2}\d{1,4}[-/., ].*\d[T ,]+\d\d?:\d\d.*"
    r"|1\d{9}(?:\d{3}){0,3}(?:[.,]\d+)?"
)
_NO_DATE = datetime(1, 1, 1)
_LATEST = 1e10
_LONGEST = 100
# Spreadsheets count days. These are the years 2000 to 2099.
_DAY_ZERO = datetime(1899, 12, 30)
_DAY_NUMBERS = range(37_000, 73_000)
_SPREADSHEET_DAY = re.compile(r"\s*(3[7-9]|[4-6]\d|7[0-2])\d{3}[.,]\d+\s*")
_COMPACT_DATE = re.compile(r"\s*20\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?\s*")
# dateutil reads GMT+3 as POSIX does, three hours behind. Browsers and spreadsheets mean ahead.
_OFFSET = re.compile(r"(?:GMT ?|UTC ?| )([+-]\d\d?(?::?\d\d)?)(?: +\(.*\)| +[A-Z]{2,5})?$")


def _from_epoch(numbers: Floats) -> Floats:
    """Seconds, milliseconds, microseconds or nanoseconds: the size tells which."""
    seconds = numbers / 1000.0 ** np.digitize(numbers, (1e11, 1e14, 1e17))
    return np.where((seconds >= 0) & (seconds < _LATEST), seconds, nan)


def _day_is_first(cell: Any) -> bool | None:
    """None, unless the cell itself shows it."""
    if date := _NUMERIC_DATE.search(str(cell)[:_LONGEST]):
        first, mark, second = date.groups()
        if int(first) > 12 or int(second) > 12 or mark == ".":
            return int(second) <= 12
    return None


def looks_like_time(cell: Any) -> bool:
    """Whether it is a date with a time of day, or an epoch between 2001 and 2033."""
    return bool(_TIME_LIKE.fullmatch(str(cell)[:_LONGEST].strip()))


class TimeReader:
    def __init__(
        self, zone: str | None = None, *, day_first: bool | None = None, live: bool = False
    ) -> None:
        """In a `live` source, one date says nothing about the order of the next."""
        self._zone, self._day_first = ZoneInfo(zone) if zone else None, day_first
        self._live, self._last = live, 0.0
        self._witnesses: Iterator[Any] = iter(())
        self._opened = self._counts_days = self._compact = False
        self.assumed_utc = False
        """Whether a time has named no zone, with none given."""

    def column(self, cells: Sequence[Any], complain: Callable[[int, ValueError], None]) -> Floats:
        """NaN where a cell is no time."""
        if not self._opened and cells:
            self._opened, opening = True, [str(cell) for cell in cells[:3]]
            self._counts_days = any(map(_SPREADSHEET_DAY.fullmatch, opening))
            self._compact = any(map(_COMPACT_DATE.fullmatch, opening))
        self._witnesses = iter(() if self._live else cells)
        is_epoch = not (self._counts_days or self._compact)
        if is_epoch and isinstance(cells, PlainColumn) and cells.numbers is not None:
            return _from_epoch(cells.numbers)
        if is_epoch and set(map(type, cells)) <= {int, float, str}:
            with suppress(ValueError, OverflowError):
                return _from_epoch(np.array(cells, dtype=np.float64))
        times: list[float] = []
        for row, cell in enumerate(cells):
            try:
                moment = datetime.fromisoformat(cell)
                # Digits alone would pass for a date without dashes.
                time = self._seconds(moment) if cell[4] == "-" else self._read(cell)
            except (TypeError, ValueError, OverflowError):
                try:
                    time = self._read(cell)
                except (ValueError, ArithmeticError) as error:
                    complain(row, error if isinstance(error, ValueError) else ValueError())
                    time = nan
            times.append(time)
        seconds = np.array(times)
        return np.where((seconds >= 0) & (seconds < _LATEST), seconds, nan)

    def _read(self, cell: Any) -> float:
        if type(cell) not in (int, float, str) or len(text := str(cell).strip()) > _LONGEST:
            raise ValueError
        if UNDECODED in text and text[0].isdigit():
            raise AmbiguousError(codes.ENCODING)
        if _EPOCH.fullmatch(text) and not (self._compact and _COMPACT_DATE.fullmatch(text)):
            number = float(text.replace(",", "."))
            if self._counts_days and int(number) in _DAY_NUMBERS:
                return self._seconds(_DAY_ZERO + timedelta(seconds=round(number * 86_400)))
            return float(_from_epoch(np.array(number)))
        date = _NUMERIC_DATE.search(text)
        day_first = bool(date and int(date[1]) != int(date[3]) and self._order_of(text))
        text = _OFFSET.sub(r" \1", text)
        moment = parser.parse(text, default=_NO_DATE, dayfirst=day_first, tzinfos=self._named_zone)
        if moment.year == _NO_DATE.year:
            raise ValueError
        return self._seconds(moment)

    def _order_of(self, text: str) -> bool:
        if self._day_first is None:
            orders = map(_day_is_first, self._witnesses)
            self._day_first = next((each for each in orders if each is not None), None)
        if (
            order := _day_is_first(text) if self._day_first is None else self._day_first
        ) is not None:
            return order
        raise AmbiguousError(codes.DAY_FIRST)

    def _named_zone(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return tz.tzoffset(name, offset)
        if name and self._zone is None:
            raise AmbiguousError(codes.ZONE)
        return None

    def _seconds(self, moment: datetime) -> float:
        if moment.tzinfo is not None:
            return moment.timestamp()
        if self._zone is None:
            self.assumed_utc = True
            return moment.replace(tzinfo=UTC).timestamp()
        # When clocks go back an hour comes twice. The one nearer to the last reading is meant.
        both = (moment.replace(tzinfo=self._zone, fold=fold).timestamp() for fold in (0, 1))
        self._last = min(both, key=lambda seconds: abs(seconds - self._last))
        return self._last
