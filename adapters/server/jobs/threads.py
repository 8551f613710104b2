"""Runs each job on a thread of its own, so that they share what has been read and compiled."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from queue import SimpleQueue
from threading import Lock, Semaphore, Thread
from typing import TYPE_CHECKING, NamedTuple, Protocol

import structlog
from pydantic_core import to_json

from aepo.adapters.console.jobs import ControlError
from aepo.adapters.server.jobs import uploads
from aepo.adapters.server.jobs.memory import BoundedMemory
from aepo.adapters.server.jobs.tools import Tools
from aepo.adapters.server.jobs.uploads import MEBIBYTE, FileGoneError, Upload
from aepo.adapters.server.wire import refusal_for
from aepo.domain.errors import AepoError, InvalidInputError

if TYPE_CHECKING:
    from aepo.application.pipeline.use_cases import UseCases

KEPT_UPLOAD_BYTES = KEPT_RESULT_BYTES = 256 * MEBIBYTE
# For its first seconds a job goes ahead of older ones, which then get a turn now and then.
_YOUNG_SECONDS, _TURN_SECONDS, _BETWEEN_TURNS_SECONDS = 3.0, 0.02, 0.25
_BETWEEN_REPORTS_SECONDS = 0.1
# Reading takes memory by the cell, so only a few large files are read at once.
_LARGE_CELLS, _LARGE_READINGS = 2_000_000, 2

log = structlog.get_logger()


class Progress(NamedTuple):
    doing: str
    share: float | None = None


class Failure(NamedTuple):
    """An error as plain values, since one with arguments of its own can't leave its process."""

    detail: str
    code: str
    control: str | None


Work = Callable[["ThreadJob"], object]
"""A module's function with plain arguments bound to it, so that it can be sent to a process."""
Reply = Progress | bytes | Failure
"""A job tells its progress, and ends with its result as JSON or with its failure."""
Send = Callable[[Reply], None]
Cancel = Callable[[], None]


class JobRunner(Protocol):
    def start(self, work: Work, send: Send) -> Cancel:
        """`send` is called from another thread. A cancelled job ends with a failure."""


class _Cancelled(BaseException):
    """No handler of errors on its way out may take it for one."""


def failure_of(error: AepoError) -> Failure:
    code = "FILE_GONE" if isinstance(error, FileGoneError) else refusal_for(error).code
    return Failure(str(error), code, error.control if isinstance(error, ControlError) else None)


def result_of(runner: JobRunner, work: Work) -> bytes:
    """Waits for the end of a job that tells no progress."""
    replies: SimpleQueue[Reply] = SimpleQueue()
    runner.start(work, replies.put)
    if isinstance(reply := replies.get(), Failure):
        raise (InvalidInputError if reply.code == "VALIDATION_ERROR" else AepoError)(reply.detail)
    assert isinstance(reply, bytes)
    return reply


class ThreadJob:
    def __init__(self, runner: "JobThreads", send: Send) -> None:
        self.tools, self.memory = runner.tools, runner.results
        self.cancelled = False
        self._runner, self._send = runner, send
        self._files: dict[str, Upload] = {}
        self._started = self._turn_began = time.monotonic()
        self._reported = 0.0

    @property
    def use_cases(self) -> "UseCases":
        return self.tools.use_cases()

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
            self._send(Progress(doing, share))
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
            reply = _last_reply(work, job)
            with self._changing:
                self._running.remove(job)
            send(reply)

        Thread(target=run, daemon=True).start()
        return lambda: setattr(job, "cancelled", True)


def _last_reply(work: Work, job: ThreadJob) -> Reply:
    try:
        return to_json(work(job), inf_nan_mode="null")
    except _Cancelled:
        return failure_of(AepoError("it was cancelled"))
    except AepoError as error:
        return failure_of(error)
    except Exception:
        log.exception("a job failed")
        return failure_of(AepoError("the request failed: the server's log says why"))
