"""The advice sink port, as JSON Lines."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from msgspec.json import Encoder

from aepo.adapters.storage.appender import Appender
from aepo.application.recordings.readings.ports import Advice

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
    """Appends. Several sidecars may share the file, and any of them may die in mid-line."""

    appender: Appender

    def write(self, advice: Sequence[Advice]) -> None:
        self.appender.append(encoder.encode_lines(advice))


@contextmanager
def appending_to(path: Path) -> Iterator[LogSink]:
    with closing(Appender(path, _OPENING, sync=True)) as appender:
        sink = LogSink(appender)
        sink.write([])
        yield sink
