"""A language model's run as JSON Lines: its settings, and then a line for each finished episode."""

import weakref
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from aepo.adapters.storage.appender import Appender, is_torn
from aepo.application.research.evaluation.records import EpisodeRecord, Run, check_same_settings
from aepo.domain.errors import InvalidInputError

FORMAT, FORMAT_VERSION = "aepo-run", 1
MAX_LINE_BYTES = 256 * 2**20

_OPENING = b'{"format":"aepo-run",'
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"

Parsed = TypeVar("Parsed")


class _Envelope(msgspec.Struct):
    format: str
    version: int
    event: str


class _Opening(msgspec.Struct):
    settings: dict[str, Any]


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise InvalidInputError(f"line {number} of {path} is over {MAX_LINE_BYTES:,} bytes")
            if not _is_torn(line := line.removeprefix(_BYTE_ORDER_MARK)) and line.strip():
                yield number, line


def _is_torn(line: bytes) -> bool:
    """A crash left it half written, and the next append will cut it off."""
    return not line.endswith(b"\n") and b"\r" not in line and is_torn(line, _OPENING)


def _parsed(path: Path, number: int, line: bytes, event: str, kind: type[Parsed]) -> Parsed:
    try:
        envelope = msgspec.json.decode(line, type=_Envelope)
        if (envelope.format, envelope.event) != (FORMAT, event):
            raise ValueError(f"expected the event {event!r}")
        if envelope.version != FORMAT_VERSION:
            raise ValueError(f"it has version {envelope.version}, which needs a newer aepo")
        return msgspec.json.decode(line, type=kind)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(
            f"line {number} of {path} is not a run's record in UTF-8: {error}"
        ) from None


def is_run(path: Path) -> bool:
    """As opposed to an audit trail, or anything else."""
    try:
        with path.open("rb") as file:
            return f'"{FORMAT}"'.encode() in file.read(64)
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None


def read_run(path: Path) -> tuple[dict[str, Any] | None, Iterator[EpisodeRecord]]:
    """The settings, or None if the file holds nothing yet, and the episodes."""
    lines = _lines(path)
    first = next(lines, None)
    settings = _parsed(path, *first, "run", _Opening).settings if first else None
    return settings, (_parsed(path, *line, "episode", EpisodeRecord) for line in lines)


class _RecordFile:
    def __init__(self, path: Path) -> None:
        self._appender = Appender(path, _OPENING, sync=True)
        weakref.finalize(self, self._appender.close)

    def add(self, episode: EpisodeRecord) -> None:
        self.write("episode", msgspec.to_builtins(episode))

    def write(self, event: str, facts: Mapping[str, Any]) -> None:
        line = {"format": FORMAT, "version": FORMAT_VERSION, "event": event}
        self._appender.append(
            msgspec.json.encode({**line, "time": datetime.now(UTC), **facts}) + b"\n"
        )


def open_run(path: Path, settings: Mapping[str, Any], version: str, *, resume: bool) -> Run:
    """Starts a record, or with `resume` goes on with the one that is there."""
    try:
        recorded, earlier = read_run(path) if path.is_file() else (None, iter(()))
        if recorded is not None:
            if not resume:
                raise InvalidInputError(f"{path} holds a run: add --resume, or name another file")
            as_stored = msgspec.json.decode(msgspec.json.encode(settings))
            check_same_settings(recorded, as_stored, str(path))
        file = _RecordFile(path)
        run = Run(file, earlier)
    except OSError as error:
        raise InvalidInputError(f"cannot keep a record in {path}: {error.strerror}") from None
    if recorded is None:
        file.write("run", {"aepo": version, "settings": settings})
    return run
