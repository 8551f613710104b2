"""Lines of a wide CSV table that need no care, parsed at once. Cells are cut out only on demand."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from aepo.application.arrays import Floats

_FEWEST_COLUMNS = 16
_NUMBER_OR_NONE = re.compile(r"[\d.]*")


class PlainColumn(Sequence[Any]):
    def __init__(self, lines: Sequence[str], place: int, numbers: Floats | None) -> None:
        self._lines, self._place = lines, place
        self.numbers = numbers
        """With a decimal point, and NaN for an empty cell. None for a column of text."""

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[it] for it in range(len(self))[row]]
        return self._lines[row].split(",", self._place + 1)[self._place].removesuffix("\n")


def plain_columns(lines: Sequence[str], width: int) -> list[PlainColumn] | None:
    """None if anything is quoted, a row is ragged or empty, or a column of numbers holds text."""
    if width < _FEWEST_COLUMNS or not all(
        it.count(",") == width - 1 and it[0].isdigit() and '"' not in it for it in lines
    ):
        return None
    first = lines[0].removesuffix("\n").split(",")
    numeric = [at for at, cell in enumerate(first) if _NUMBER_OR_NONE.fullmatch(cell)]
    try:
        table = np.loadtxt(
            map(_filled, lines), comments=None, delimiter=",", usecols=numeric, ndmin=2
        )
    except ValueError:
        return None
    numbers = dict(zip(numeric, np.ascontiguousarray(table.T), strict=True))
    return [PlainColumn(lines, at, numbers.get(at)) for at in range(width)]


def _filled(line: str) -> str:
    if ",," in line:
        line = line.replace(",,", ",nan,").replace(",,", ",nan,")
    return line.rstrip("\n") + "nan" if line.endswith((",", ",\n")) else line
