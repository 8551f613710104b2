"""Standard output and standard error, for a process that must outlive trouble with them."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TextIO, cast

from aepo.adapters.storage.advice_file import encoder
from aepo.application.recordings.readings.ports import Advice
from aepo.domain.errors import AepoError

# The controls that JSON doesn't have to escape.
_CONTROLS = re.compile(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _unbuffered(stream: TextIO) -> Any:
    """A buffer would keep what it couldn't write, and fail again as Python exits."""
    return getattr(stream.buffer, "raw", stream.buffer)


class _Forgiving(io.TextIOBase):
    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(OSError, ValueError):
            if self._stream is not None and hasattr(self._stream, "buffer"):
                _unbuffered(self._stream).write(
                    text.encode(self._stream.encoding, "backslashreplace")
                )
            elif self._stream is not None:
                self._stream.write(text)
        return len(text)

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def fileno(self) -> int:
        return self._stream.fileno() if self._stream else super().fileno()


def forgiving(stream: TextIO | None) -> TextIO:
    """Drops what can't be written, as when the stream is closed or its disk is full."""
    return cast(TextIO, _Forgiving(stream))


class StandardOutputSink:
    """JSON Lines. After a failure, writing the same advice again goes on where it stopped."""

    def __init__(self, stream: TextIO) -> None:
        self._file, self._is_terminal = _unbuffered(stream), stream.isatty()
        self._rest = memoryview(b"")

    def write(self, advice: Sequence[Advice]) -> None:
        self._rest = self._rest or memoryview(self._encode(advice))
        try:
            while self._rest:
                self._rest = self._rest[self._file.write(self._rest) or 0 :]
            self._file.flush()
        except BrokenPipeError:  # The reader has left, and no other can come.
            raise
        except OSError as error:
            raise AepoError(f"cannot write to standard output: {error.strerror}") from None

    def _encode(self, advice: Sequence[Advice]) -> bytes:
        lines = encoder.encode_lines(advice)
        if not self._is_terminal:
            return lines
        return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", lines.decode()).encode()
