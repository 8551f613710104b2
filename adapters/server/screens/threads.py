"""Runs each job on a thread of its own, so that they share what has been read and compiled.

A job's replies are lines of JSON: some that tell its progress, and then its result or refusal.
"""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from threading import Lock, Semaphore, Thread
from typing import Protocol

import structlog
from pydantic_core import to_json

from aepo.adapters.server.jobs import Tools
from aepo.adapters.server.screens import uploads
from aepo.adapters.server.screens.memory import BoundedMemory
from aepo.adapters.server.screens.uploads import MEBIBYTE, FileGoneError, Upload
from aepo.adapters.server.wire import refusal_for
from aepo.application.screens import ControlError
from aepo.domain.errors import AepoError

KEPT_UPLOAD_BYTES = KEPT_RESULT_BYTES = 256 * MEBIBYTE
# For its first seconds a job goes ahead of older ones, which then get a turn now and then.
_YOUNG_SECONDS, _TURN_SECONDS, _BETWEEN_TURNS_SECONDS = 3.0, 0.02, 0.25
_BETWEEN_REPORTS_SECONDS = 0.1
# Reading takes memory by the cell, so only a few large files are read at once.
_LARGE_CELLS, _LARGE_READINGS = 2_000_000, 2

log = structlog.get_logger()

Work = Callable[["ThreadJob"], object]
Send = Callable[[bytes, bool], None]
"""Takes a line, and whether it is the job's last."""
Cancel = Callable[[], None]


class JobRunner(Protocol):
    def start(self, work: Work, send: Send) -> Cancel:
        """`send` is called from another thread. A cancelled job also ends with a last line."""


class _Cancelled(BaseException):
    """No handler of errors on its way out may take it for one."""


def line_of(document: object) -> bytes:
    return to_json(document, inf_nan_mode="null") + b"\n"


def refusal_line(error: AepoError) -> bytes:
    code = "FILE_GONE" if isinstance(error, FileGoneError) else refusal_for(error).code
    control = error.control if isinstance(error, ControlError) else None
    return line_of({"detail": str(error), "code": code, "control": control})


class ThreadJob:
    def __init__(self, runner: "JobThreads", send: Send) -> None:
        self.tools, self.memory = runner.tools, runner.results
        self.cancelled = False
        self._runner, self._send = runner, send
        self._files: dict[str, Upload] = {}
        self._started = self._turn_began = time.monotonic()
        self._reported = 0.0

    @property
    def young(self) -> bool:
        return time.monotonic() - self._started < _YOUNG_SECONDS

    def pause(self) -> None:
        if (now := time.monotonic()) - self._turn_began > _TURN_SECONDS and not self.young:
            while self._runner.has_young() and time.monotonic() - now < _BETWEEN_TURNS_SECONDS:
                time.sleep(_TURN_SECONDS)
            self._turn_began = time.monotonic()
        if self.cancelled:
            raise _Cancelled

    def progress(self, doing: str, share: float | None = None) -> None:
        if (now := time.monotonic()) - self._reported > _BETWEEN_REPORTS_SECONDS or share is None:
            self._reported = now
            self._send(line_of({"doing": doing, "share": share}), False)
        self.pause()

    def keep(self, packed: bytes) -> str:
        def chunks() -> Iterator[bytes]:
            for chunk in uploads.unpacked(packed):
                self.pause()
                yield chunk

        digest = hashlib.sha256(packed).hexdigest()
        self._runner.uploads.remembered(digest, lambda: uploads.measured(packed, chunks()))
        return digest

    def check_files(self, ids: Sequence[str]) -> None:
        files = list(map(self._file, ids))
        cells = sum(file.cells for file in files)
        uploads.refuse_too_much(sum(file.size for file in files), cells)

    def read(self, file_id: str, doing: str) -> Iterator[bytes]:
        file, done = self._file(file_id), 0
        with self._place_to_read() if file.cells > _LARGE_CELLS else nullcontext():
            for chunk in uploads.unpacked(file.packed):
                self.progress(doing, done / file.size)
                done += len(chunk)
                yield chunk

    def _file(self, file_id: str) -> Upload:
        if file_id not in self._files:
            if (file := self._runner.uploads.recall(file_id)) is None:
                raise FileGoneError
            self._files[file_id] = file
        return self._files[file_id]

    @contextmanager
    def _place_to_read(self) -> Iterator[None]:
        while not self._runner.large_readings.acquire(timeout=_BETWEEN_TURNS_SECONDS):
            self.progress("Waiting for other large files to be read")
        try:
            yield
        finally:
            self._runner.large_readings.release()


class JobThreads:
    def __init__(self, tools: Tools) -> None:
        self.tools, self.large_readings = tools, Semaphore(_LARGE_READINGS)
        self.uploads = BoundedMemory(KEPT_UPLOAD_BYTES)
        self.results = BoundedMemory(KEPT_RESULT_BYTES)
        self._running: set[ThreadJob] = set()
        self._changing = Lock()

    def has_young(self) -> bool:
        with self._changing:
            return any(job.young for job in self._running)

    def start(self, work: Work, send: Send) -> Cancel:
        job = ThreadJob(self, send)
        with self._changing:
            self._running.add(job)

        def run() -> None:
            line = _last_line(work, job)
            with self._changing:
                self._running.remove(job)
            send(line, True)

        Thread(target=run, daemon=True).start()
        return lambda: setattr(job, "cancelled", True)


def _last_line(work: Work, job: ThreadJob) -> bytes:
    try:
        return line_of({"result": work(job)})
    except _Cancelled:
        return refusal_line(AepoError("it was cancelled"))
    except AepoError as error:
        return refusal_line(error)
    except Exception:
        log.exception("a backtest's job failed")
        return refusal_line(AepoError("the request failed: the server's log says why"))
