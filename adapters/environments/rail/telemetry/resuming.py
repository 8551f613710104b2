"""Finds where an earlier run stopped. Prometheus keeps no offsets, so the advice has to tell."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

_TAIL_BYTES = 2**20


class _Line(msgspec.Struct):
    id: str
    time: str


def last_advised(path: Path) -> float | None:
    """The time of the file's last advice on a point of Prometheus, whose id is its time."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        for text in reversed(file.read().splitlines()):
            with suppress(ValueError, RecursionError):
                if (line := msgspec.json.decode(text, type=_Line)).id == line.time:
                    return datetime.fromisoformat(line.time).timestamp()
    return None
