"""Uploaded files. They stay gzipped, and are known by their digests, never by a user's names."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from typing import NamedTuple

from aepo.domain.errors import InvalidInputError

MEBIBYTE = 2**20
MAX_PACKED_BYTES = 64 * MEBIBYTE
MAX_BYTES = 512 * MEBIBYTE
# Memory goes with the cells, and a small file can unpack into very many.
MAX_CELLS = 30_000_000
_CHUNK_BYTES = 2**16
_CELL_ENDS = b",;\t|\n\r"


class FileGoneError(InvalidInputError):
    def __init__(self) -> None:
        super().__init__("the server no longer has that file: send it again")


class Upload(NamedTuple):
    packed: bytes
    size: int
    cells: int


def unpacked(packed: bytes) -> Iterator[bytes]:
    try:
        with gzip.open(BytesIO(packed)) as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")
    except (OSError, EOFError, zlib.error):
        raise InvalidInputError("an upload must be packed with gzip") from None


def refuse_too_much(size: int, cells: int) -> None:
    if size > MAX_BYTES or cells > MAX_CELLS:
        raise InvalidInputError(
            f"the console reads up to {MAX_BYTES // MEBIBYTE} MiB and {MAX_CELLS:,} cells at a"
            " time: export less, or use the command line"
        )


def measured(packed: bytes, chunks: Iterable[bytes]) -> Upload:
    size = cells = 0
    for chunk in chunks:
        size += len(chunk)
        cells += len(chunk) - len(chunk.translate(None, _CELL_ENDS)) - chunk.count(b"\r\n")
        refuse_too_much(size, cells)
    return Upload(packed, size, cells)
