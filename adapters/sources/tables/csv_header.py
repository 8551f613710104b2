"""Finds a CSV's separator and the names of its columns, among whatever lies above its rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from aepo.adapters.sources.mappings.column_names import numbered
from aepo.adapters.sources.tables.times import looks_like_time
from aepo.domain.errors import InvalidInputError

MAX_LINES_ABOVE_HEADER = 100
_SEPARATORS = ",;\t|"
_CLOUDWATCH_ROWS = ["Id", "StatusCode", "Messages", "Full label", "Label"]

HeaderScore = Callable[[Sequence[str]], float]
"""How well a line's cells would do as the header. The search stops at 1."""


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int
    """The rows begin after this many lines."""
    read: list[str]
    """Every line that was taken from the source, rows among them."""
    other_names: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()


def csv_reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def refuse_binary(line: str, name: str) -> None:
    if "\0" in line:
        raise InvalidInputError(f"{name} is not text: save it as CSV or JSON Lines, in UTF-8")


def told_apart(names: Sequence[str]) -> list[str]:
    """Numbers the names that repeat."""
    counts, seen, apart = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        apart.append(numbered(name, seen[name]) if name and counts[name] > 1 else name)
    return apart


def _cells(line: str, separator: str) -> list[str]:
    try:
        (cells,) = csv_reader([line], separator)
    except csv.Error:  # With the wrong separator, a wide table's line is one overlong cell.
        (cells,) = csv_reader([line[: csv.field_size_limit()]], separator)
    return [cell.strip() for cell in cells]


def _is_data(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    numbers = all(re.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?", cell) for cell in filled)
    return bool(filled) and (numbers or any(map(looks_like_time, filled[:1])))


def _cloudwatch(read: list[str], source: Iterator[str], separator: str) -> Header | None:
    """Its download has five rows of names and status, and no name for the column of times."""
    first = len(read) - 1
    read += islice(source, len(_CLOUDWATCH_ROWS) - 1)
    rows = [_cells(line, separator) for line in read[first:]]
    if [row[0] for row in rows if row] != _CLOUDWATCH_ROWS:
        return None
    ids, statuses, _, full_labels, labels = rows
    notes = [
        f"CloudWatch marked {label!r:.200} as {status!r:.40}, so it may lack values."
        for label, status in zip(labels[1:], statuses[1:], strict=False)
        if status not in ("", "Complete")
    ]
    names = ["time", *labels[1:]]
    return Header(names, separator, len(read), read, (labels, full_labels, ids), notes)


def find_header(source: Iterator[str], name: str, score: HeaderScore) -> Header:
    """A file that begins with a reading has its columns named "column 1", "column 2" and so on."""
    read: list[str] = []
    best = (-1.0, 0, 0, ",", [""])
    for line in islice(source, MAX_LINES_ABOVE_HEADER):
        refuse_binary(line, name)
        read.append(line)
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            is_id_row = cells[:1] == ["Id"] and len(cells) > 1 and score(cells) < 1
            if is_id_row and len(read) <= 2 and (found := _cloudwatch(read, source, separator)):
                return found
            names = sum(bool(re.match(r"[^\d\s+-]", cell)) for cell in cells)
            if (rank := (score(cells), names)) > best[:2]:
                best = (*rank, read.index(line) + 1, separator, cells)
        if best[0] >= 1:
            return Header(best[4], best[3], best[2], read)
    opening = next(line for line in read if line.strip()) if "".join(read).strip() else ""
    separator = next((each for each in "\t;|" if each in opening), ",")
    if _is_data(cells := _cells(opening, separator)) and _is_data(
        _cells(read[best[2] - 1], separator)
    ):
        return Header([f"column {at + 1}" for at in range(len(cells))], separator, 0, read)
    return Header(best[4], best[3], best[2], read)
