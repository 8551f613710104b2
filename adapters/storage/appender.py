"""Appends to a file so that it only ever holds whole lines."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

import msgspec

from aepo.domain.errors import AepoError

_LONGEST_LINE = 16 * 2**20


class AppendError(AepoError, OSError):
    """The lines were not written, and the file is as it was."""


def is_torn(line: bytes, opening: bytes) -> bool:
    """Whether it starts as our lines do, and is no whole JSON."""
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return opening.startswith(line[: len(opening)])
    return False


class Appender:
    """Threads and processes may share the file, and any of them may die in mid-line.

    `opening` is how each of our lines starts, which tells a torn one from someone else's text.
    With `sync`, lines are on the disk before `append` returns, and so outlast a power cut.
    A file that isn't `shared` is one that this process has locked for itself.
    """

    def __init__(self, path: Path, opening: bytes, *, sync: bool, shared: bool = True) -> None:
        self._name, self._opening, self._sync = path.name, opening, sync
        # What went down a pipe or to a terminal can be neither read nor taken back.
        self._is_stream = path.exists() and not path.is_file()
        self._file = path.open("ab" if self._is_stream else "a+b", buffering=0)
        self._turn, self._shared = Lock(), shared

    def append(self, lines: bytes) -> None:
        """Writes all of them or none. After a failure, the next call may well succeed."""
        with self._in_turn():
            if self._is_stream:
                self._write(lines)
            else:
                with self._alone():
                    self._write_or_undo(lines, self._mend())

    def begin(self, lines: bytes) -> bool:
        """Writes only to an empty file, so that of several who would begin it, one does."""
        with self._in_turn(), self._alone():
            if is_empty := not self._file.seek(0, os.SEEK_END):
                self._write_or_undo(lines, 0)
        return is_empty

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except OSError as error:
            failure = AppendError(f"cannot write to {self._name}: {error.strerror}")
            failure.errno = error.errno
            raise failure from None

    def close(self) -> None:
        self._file.close()

    def _write_or_undo(self, lines: bytes, size: int) -> None:
        try:
            self._write(lines)
            if self._sync:
                os.fsync(self._file.fileno())
        except BaseException:
            with suppress(OSError):
                self._file.truncate(size)
            raise

    def _write(self, lines: bytes) -> None:
        while lines:
            lines = lines[self._file.write(lines) :]

    def _mend(self) -> int:
        """Our own torn line was never acknowledged, so it is cut. Returns the size that is left."""
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(0, size - 1))
        if self._file.read(1) in (b"", b"\n"):
            return size
        self._file.seek(max(0, size - _LONGEST_LINE))
        tail = self._file.readall().rpartition(b"\n")[2]
        if is_torn(tail, self._opening):
            return self._file.truncate(size - len(tail))
        self._write(b"\n")
        return size + 1

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if sys.platform == "win32" or not self._shared:
            yield
        else:
            import fcntl

            fcntl.flock(self._file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(self._file, fcntl.LOCK_UN)
