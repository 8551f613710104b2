"""Cells to numbers. A cell that could mean two things stops the run rather than be guessed."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np

from aepo.adapters.sources.tables import codes
from aepo.adapters.sources.tables.plain_blocks import PlainColumn
from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code
from aepo.application.recordings.readings.vocabulary import Measure

_MISSING = {"", "-", "nan", "null", "none", "undefined", "n/a", "na", "#n/a", "no data", "inf"}
_MISSING |= {"+inf", "-inf", "infinity", "-infinity", "∞"}
_PLAIN_TYPES = {float, int, str, type(None)}
_WITNESSES = 8
LARGEST = 1e15
UNDECODED = "\N{REPLACEMENT CHARACTER}"


def _number_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d*"  # noqa: RUF001
    return re.compile(rf"([+-]?)({whole})(?:[{decimal}](\d*))?([eE][+-]?\d+)?\s*(\D*)")


def _proof_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    """Finds a number that makes sense only with this decimal mark."""
    point, group = re.escape(decimal), re.escape(grouping)
    not_a_group = rf"\d+{point}(?:\d\d?|\d{{4,}})|(?:0|\d{{4,}}){point}\d+"
    grouped = rf"\d{{1,3}}(?:[{group} ]\d{{3}})+{point}\d+|\d{{1,3}}(?:{group}\d{{3}}){{2,}}"
    return re.compile(rf"^\s*[+-]?(?:{not_a_group}|{grouped})(?![\d.,])", re.MULTILINE)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PROOF = {".": _proof_pattern(".", ","), ",": _proof_pattern(",", ".")}
_EITHER = re.compile(r"\s*[+-]?[1-9]\d{0,2}([.,])\d{3}(?![\d.,]).*")


def _plain(cells: Sequence[Any]) -> Floats:
    if isinstance(cells, PlainColumn) and cells.numbers is not None:
        return cells.numbers
    if not set(map(type, cells)) <= _PLAIN_TYPES:
        raise ValueError
    return np.array([None if cell == "" else cell for cell in cells], dtype=np.float64)


class AmbiguousError(ValueError):
    """The message says how to settle it."""

    def __init__(self, code: Code) -> None:
        super().__init__(code.text.removeprefix(codes.CELL))
        self.code = code


class NumberReader:
    """The decimal mark is the given one, else a cell's own, else that of the cells studied."""

    def __init__(self, decimal: str | None, *, point_is_usual: bool) -> None:
        self._given = self._decimal = decimal
        self._point_is_usual = point_is_usual

    def study(self, columns: Iterable[Sequence[Any]]) -> None:
        if self._decimal is None:
            some = (it[:_WITNESSES] if isinstance(it, PlainColumn) else it for it in columns)
            cells = (cell for column in some for cell in column if type(cell) is str)
            text = unicodedata.normalize("NFKC", "\n".join(cell[:40] for cell in cells))
            proofs = {mark: len(_PROOF[mark].findall(text)) for mark in ".," if mark in text}
            if any(proofs.values()):
                self._decimal = max(proofs, key=proofs.__getitem__)

    def column(
        self,
        cells: Sequence[Any],
        measure: Measure,
        bare_unit: float,
        complain: Callable[[int, ValueError], None],
    ) -> Floats:
        """NaN where missing. So is a negative number: that is how exporters say "unknown"."""
        numbers = None
        if self._point_is_decimal(cells):
            with suppress(ValueError, OverflowError):
                numbers = _plain(cells).clip(max=2 * measure.largest) * bare_unit
        if numbers is None:
            numbers = np.full(len(cells), nan)
            for row, cell in enumerate(cells):
                try:
                    numbers[row] = self._number(cell, measure, bare_unit)
                except ValueError as error:
                    complain(row, error)
        most = measure.largest * bare_unit
        least = -most if measure.signed else 0.0
        return np.where((numbers >= least) & (numbers <= most), numbers, nan)

    def _point_is_decimal(self, cells: Sequence[Any]) -> bool:
        usual = self._decimal == "." if self._decimal else self._point_is_usual
        return usual or not any("." in cell for cell in cells if type(cell) is str)

    def _number(self, cell: Any, measure: Measure, bare_unit: float) -> float:
        if cell is None:
            return nan
        if type(cell) in (int, float):
            return float(cell) * bare_unit if abs(cell) <= measure.largest else nan
        if type(cell) is not str or len(cell) > 100:
            raise ValueError
        if UNDECODED in cell:
            raise AmbiguousError(codes.ENCODING)
        text = unicodedata.normalize("NFKC", cell).strip()
        if text.lower() in _MISSING:
            return nan
        if (word := re.sub("[ _-]", "", text.lower())) in measure.words:
            return measure.words[word]
        own = next((mark for mark in ".," if _PROOF[mark].match(text)), None)
        decimal = self._given or own or self._decimal
        either = None if decimal else _EITHER.fullmatch(text)
        if either and (either[1] == "," or not self._point_is_usual):
            raise AmbiguousError(codes.DECIMAL)
        if not (parts := _NUMBER[decimal or "."].fullmatch(text)):
            raise ValueError
        sign, whole, fraction, exponent, unit = parts.groups("")
        number = float(f"{sign}{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")
        if unit and unit not in measure.units:
            raise ValueError
        return number * (measure.units[unit] if unit else bare_unit)
