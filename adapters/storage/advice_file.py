"""The advice sink port, as JSON Lines."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from msgspec.json import Encoder

from aepo.adapters.storage.appender import Appender
from aepo.adapters.storage.atomic import replacing
from aepo.application.recordings.readings.ports import Advice
from aepo.domain.errors import InvalidInputError

encoder = Encoder()

_OPENING = b'{"id":'


@dataclass(frozen=True)
class StreamSink:
    stream: BinaryIO

    def write(self, advice: Sequence[Advice]) -> None:
        self.stream.write(encoder.encode_lines(advice))
        self.stream.flush()


@dataclass(frozen=True)
class LogSink:
    """Appends to a file that this run has `claimed`. An earlier one may have died in mid-line."""

    appender: Appender

    def write(self, advice: Sequence[Advice]) -> None:
        self.appender.append(encoder.encode_lines(advice))


@contextmanager
def appending_to(path: Path) -> Iterator[LogSink]:
    with closing(Appender(path, _OPENING, sync=True, shared=False)) as appender:
        sink = LogSink(appender)
        sink.write([])
        yield sink


@contextmanager
def claimed(path: Path, *, create: bool) -> Iterator[None]:
    """Keeps any other `aepo shadow` from the file. The claim ends with the process."""
    is_new = not path.exists()
    if sys.platform == "win32" or not (create if is_new else path.is_file()):
        yield
        return
    import fcntl

    with path.open("ab" if is_new else "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InvalidInputError(
                f"another `aepo shadow` is writing to {path}: give each its own --out"
            ) from None
        try:
            yield
        except InvalidInputError:
            if is_new and not os.fstat(file.fileno()).st_size:
                path.resolve().unlink(missing_ok=True)
            raise


@contextmanager
def replacing_at_the_end(path: Path) -> Iterator[StreamSink]:
    """A live run may have begun to write there meanwhile, and its lines must not be lost."""
    with ExitStack() as claim, replacing(path) as file:
        yield StreamSink(file)
        claim.enter_context(claimed(path, create=False))
