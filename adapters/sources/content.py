"""The bytes of whatever is not a server: a file, standard input, an upload, or arrays."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources import refusals
from aepo.application.recordings.readings.ports import MAX_ROWS
from aepo.application.recordings.request import EXAMPLE, STANDARD_INPUT, Columns, Location, Upload
from aepo.application.words import counted
from aepo.domain.errors import InvalidInputError

_PASSWORD = re.compile(r":(?!\\).*@", re.DOTALL)  # Not a Windows drive.
_LINES_BESIDE_THE_ROWS = 101
_ROWS_AT_ONCE = 1024
CHUNK_BYTES = 2**16


def file_chunks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None


def refuse_too_many_lines(source: Location) -> None:
    """Counting them takes a hundredth of the time that reading them would."""
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):  # noqa: PTH113
        path, lines = Path(source), 0
        for chunk in file_chunks(path) if path.stat().st_size > MAX_ROWS else ():
            if (lines := lines + chunk.count(b"\n")) > MAX_ROWS + _LINES_BESIDE_THE_ROWS:
                raise InvalidInputError(f"{path.name} has more than {MAX_ROWS:,} rows: split it")


def content_chunks(content: bytes) -> Iterator[bytes]:
    return (content[at : at + CHUNK_BYTES] for at in range(0, len(content), CHUNK_BYTES))


def without_password(address: str) -> str:
    return _PASSWORD.sub(":***@", address)


def _cells(name: object, column: Any) -> list[Any]:
    try:
        (_,) = (values := np.asarray(column)).shape
    except ValueError:
        raise InvalidInputError(f"the column {quoted(str(name))} must be a flat array") from None
    if values.dtype.kind == "m":
        raise InvalidInputError(f"the column {quoted(str(name))} must be numbers, not timedeltas")
    cells = np.datetime_as_string(values, "us") if values.dtype.kind == "M" else values
    return [None if text in ("nan", "NaT", "<NA>", "None") else text for text in map(str, cells)]


def _as_csv(columns: Columns) -> Iterator[bytes]:
    """So that arrays are read, and guessed at, exactly as the file of them would be."""
    names = list(columns.keys())
    cells = [_cells(name, columns[name]) for name in names]
    for name, own in zip(names, cells, strict=True):
        if len(own) != len(cells[0]):
            raise InvalidInputError(
                f"the column {quoted(str(name))} has {counted(len(own), 'value')},"
                f" and {quoted(str(names[0]))} has {len(cells[0]):,}"
            )
    rows, part = zip(*cells, strict=True), [tuple(names)]
    while part:
        csv.writer(text := io.StringIO()).writerows(part)
        yield text.getvalue().encode(errors="replace")
        part = list(islice(rows, _ROWS_AT_ONCE))


def _path_of(source: str, example: Path) -> Path:
    if (shown := without_password(source)) != source and not os.path.exists(source):  # noqa: PTH110
        raise refusals.NO_SUCH_SOURCE.error(shown)
    if "://" in source:
        raise InvalidInputError(f"cannot read a {source.partition('://')[0]}:// address here")
    return example if source == EXAMPLE and not Path(source).is_file() else Path(source)


def content_of(source: Location, example: Path) -> tuple[Iterator[bytes], str]:
    """The bytes as they come, and a name for them."""
    if isinstance(source, Upload):
        return content_chunks(source.content), source.name
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "keys"):
            raise InvalidInputError(
                "a recording is a file, an address, or columns by their names,"
                f" and not a {type(source).__name__}"
            )
        return _as_csv(source), "columns"
    if source == STANDARD_INPUT:
        # Unbuffered, since Python can't shut down while a thread waits on sys.stdin's buffer.
        return iter(partial(os.read, sys.stdin.fileno(), CHUNK_BYTES), b""), "stdin"
    path = _path_of(source, example) if isinstance(source, str) else Path(source)
    return file_chunks(path), os.fsencode(path.name).decode(errors="replace")
