"""CSV and JSON Lines, from bytes to numbered rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import webencodings

from aepo.adapters.sources.mappings.column_names import TIME_NAMES, folded, matching
from aepo.adapters.sources.tables.csv_header import (
    HeaderScore,
    csv_reader,
    find_header,
    refuse_binary,
    told_apart,
)
from aepo.adapters.sources.tables.plain_blocks import plain_columns
from aepo.adapters.sources.tables.records import NOT_JSON, Records, parse_record, paths_in
from aepo.adapters.sources.tables.rows import Column, Rows
from aepo.domain.errors import InvalidInputError

MAX_LINE_CHARACTERS = 2**20
_BATCH_CELLS = 400_000
_EMPTY = "only empty cells"
JOIN_PANELS = (
    "export the series as one table, with one column of times (in Grafana, put them in one panel"
    ' and choose "Series joined by time")'
)


class Row(NamedTuple):
    line: int
    content: Any
    """Cells or a JSON object; or, as text, why the row is skipped."""


def text_lines(chunks: Iterable[bytes], encoding: str, *, live: bool = False) -> Iterator[str]:
    """A byte order mark overrules `encoding`. A `live` source's overlong line is cut."""
    newlines, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
    for text in webencodings.iter_decode(chunks, encoding)[0]:
        *lines, rest = (rest + newlines.decode(text)).split("\n")
        if len(rest) > MAX_LINE_CHARACTERS and not live:
            raise InvalidInputError(f"a line is longer than {MAX_LINE_CHARACTERS:,} characters")
        rest = rest[:MAX_LINE_CHARACTERS]
        yield from (line + "\n" for line in lines)
    if rest := rest + newlines.decode("", final=True):
        yield rest


def _batch(rows: Sequence[Row]) -> tuple[list[int], list[Any], Counter[str]]:
    kept = [row for row in rows if type(row.content) is not str]
    skipped = Counter(row.content for row in rows if type(row.content) is str)
    return [row.line for row in kept], [row.content for row in kept], skipped


def _batch_rows(table: "Table") -> int:
    return max(256, _BATCH_CELLS // max(10, len(table.columns)))


def _in_batches(table: "Table", rows: Iterator[Row]) -> Iterator[Rows]:
    while part := list(islice(rows, _batch_rows(table))):
        yield table.batch(part)


class JsonLines:
    point_is_usual = True
    notes: Sequence[str] = ()

    def __init__(self, lines: Iterable[str], name: str) -> None:
        self._lines, self._name = lines, name
        self.columns: list[str] = []
        """Those of the first record of each batch so far."""

    def has_column(self, name: str) -> bool:
        return False

    def rows(self) -> Iterator[Row]:
        for number, line in enumerate(self._lines, 1):
            if line.strip():
                record = parse_record(line)
                yield Row(number, NOT_JSON if record is None else record)

    def batches(self) -> Iterator[Rows]:
        return _in_batches(self, self.rows())

    def batch(self, rows: Sequence[Row]) -> Rows:
        lines, records, skipped = _batch(rows)
        self.columns = list(dict.fromkeys(chain(self.columns[:1000], *map(paths_in, records[:1]))))
        return Rows([f"{self._name}:{line}" for line in lines], Records(records), skipped)


class _CsvCells(NamedTuple):
    names: Sequence[str]
    find: Callable[[str], Column | None]

    def column(self, name: str) -> Column | None:
        return self.find(name)


class Csv:
    def __init__(self, lines: Iterable[str], name: str, score: HeaderScore, *, live: bool) -> None:
        self._name, self._live, source = name, live, iter(lines)
        header = find_header(source, name, score)
        self._header_line, self._separator, self.notes = header.line, header.separator, header.notes
        self._header = list(map(folded, header.names))
        self._body = chain(header.read[header.line :], source)
        self.columns = told_apart(header.names)
        self.point_is_usual = self._separator == ","
        self._places: dict[str, list[int]] = {}
        for names in (self.columns, *header.other_names):
            for place, each in enumerate(names[: len(self.columns)]):
                if names is self.columns or folded(each) not in self._places:
                    self._places.setdefault(folded(each), []).append(place)
        self._repeated: dict[str, list[int]] = {}
        for place, each in enumerate(self._header):
            if each != folded(self.columns[place]):
                self._repeated.setdefault(each, []).append(place)
        self.restarts = 0
        """How often the header has come again among the rows."""

    def has_column(self, name: str) -> bool:
        return folded(name) in self._places or bool(matching(name, self.columns))

    def _refuse_second_header(self, cells: Sequence[str], line: int) -> None:
        """Its rows would be read under the first header's names."""
        names = [folded(cell.lstrip("\ufeff").strip('"')) for cell in cells]
        if names == self._header:
            self.restarts += 1
        elif any(names[1:]) and not any(re.fullmatch(r"[-+\d.,]+", it) for it in names[1:]):
            raise InvalidInputError(f"{self._name}:{line}: a second table begins: {JOIN_PANELS}")

    def rows(self) -> Iterator[Row]:
        if not self._live:
            yield from self._rows(self._body, self._header_line)
            return
        # A line at a time, so that a stray quotation mark can't swallow the rest of a stream.
        for above, line in enumerate(self._body, self._header_line):
            try:
                yield from self._rows([line], above)
            except InvalidInputError:
                yield Row(above + 1, "no valid CSV")

    def _rows(self, body: Iterable[str], above: int) -> Iterator[Row]:
        last = ""
        reader = csv_reader((last := line for line in body), self._separator, strict=True)
        width, number = len(self.columns), above
        first = self._header[0] if self._header and not self._live else None
        try:
            for cells in reader:
                number = above + reader.line_num
                if first and cells and cells[0].strip('\ufeff" ').casefold() == first:
                    self._refuse_second_header(cells, number)
                if not "".join(cells).strip():
                    if len(cells) > 1:
                        yield Row(number, _EMPTY)
                elif len(cells) == width:
                    yield Row(number, cells)
                elif "".join(cells[width:]).strip():
                    yield Row(number, "more cells than the header has")
                elif len(cells) < width and not last.endswith("\n"):
                    yield Row(number, "the end cut off")
                else:
                    yield Row(number, (cells + [""] * width)[:width])
        except csv.Error as error:
            raise InvalidInputError(
                f"{self._name}:{number + 1}: {error}; look for a stray quotation mark"
            ) from None

    def batches(self) -> Iterator[Rows]:
        """Of a whole file. From the first line that needs care, it is read cell by cell."""
        above, lines = self._header_line, list[str]()
        while self._separator == "," and not self._repeated:
            lines = list(islice(self._body, _batch_rows(self)))
            if not lines or not (columns := plain_columns(lines, len(self.columns))):
                break
            yield self._named(range(above + 1, above + len(lines) + 1), columns.__getitem__)
            above += len(lines)
        yield from _in_batches(self, self._rows(chain(lines, self._body), above))

    def batch(self, rows: Sequence[Row]) -> Rows:
        lines, table, skipped = _batch(rows)
        named = self._named(lines, lambda place: [cells[place] for cells in table], table)
        return named._replace(skipped=skipped)

    def _named(
        self, lines: Sequence[int], at: Callable[[int], Column], table: Sequence[Sequence[str]] = ()
    ) -> Rows:
        def column(name: str) -> Column | None:
            places = self._places.get(folded(name), [])
            places = [it for it in places if self.columns[it] == name] or places
            if len(places) > 1:
                raise InvalidInputError(f"{self._name} has {len(places)} columns named {name!r}")
            if not places and (repeats := self._repeated.get(folded(name))):
                return self._shared_times(table, repeats)
            return at(places[0]) if places else None

        cells = _CsvCells([name for name in self.columns if name], column)
        return Rows([f"{self._name}:{line}" for line in lines], cells, {})

    def _shared_times(self, table: Sequence[Sequence[str]], places: Sequence[int]) -> Column | None:
        """Tables that were pasted side by side each bring their times, which must agree."""
        written = [{cells[at].strip() for at in places} - {""} for cells in table]
        if not any(
            ":" in cell or self._header[places[0]] in TIME_NAMES
            for it in written[:1]
            for cell in it
        ):
            return None
        if any(len(each) > 1 for each in written):
            raise InvalidInputError(f"{self._name} has columns of times that differ: {JOIN_PANELS}")
        return [next(iter(each), "") for each in written]


Table = Csv | JsonLines


def open_table(
    chunks: Iterable[bytes], name: str, encoding: str, score: HeaderScore, *, live: bool = False
) -> Table:
    lines, top = text_lines(chunks, encoding, live=live), []
    for line in lines:
        top.append(line)
        if line.strip():
            break
    if not (opening := "".join(top).strip()):
        raise InvalidInputError(f"{name} is empty")
    refuse_binary(opening, name)
    if re.match(r"\[\s*(\{|$)", opening):
        raise InvalidInputError(
            f"{name} is a JSON array: put one object on each line (jq -c '.[]')"
        )
    first = parse_record(opening) or {}
    is_dashboard = type(first.get("panels")) is list or type(first.get("dashboard")) is dict
    if is_dashboard or (opening == "{" and not live):
        raise InvalidInputError(
            f"{name} is one JSON document, such as a dashboard, and holds no readings: export a"
            " panel's data as CSV, or put one object on each line (jq -c)"
        )
    torn_object = opening.endswith("}") and opening.count("}") > opening.count("{")
    if opening.startswith("{") or torn_object or name.lower().endswith((".jsonl", ".ndjson")):
        return JsonLines(chain(top, lines), name)
    return Csv(chain(top, lines), name, score, live=live)
