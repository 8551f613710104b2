"""The server's second process, which does its long jobs without taking the players' interpreter.

Jobs and replies are pickled down two pipes that only the server and its child hold.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import cast

import structlog

from aepo.adapters.server.jobs import Job, Tools, do_job
from aepo.adapters.server.wire import StoppingError
from aepo.domain.errors import AepoError, InvalidInputError
from aepo.entrypoints.server.children import become_child, start_child
from aepo.entrypoints.server.container import ServerContainer
from aepo.entrypoints.server.log import json_logs

log = structlog.get_logger()


class Worker:
    """Does one job at a time. It starts with the first, and again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._changing, self._closed = Lock(), False

    def __call__(self, job: Job) -> bytes:
        try:
            process = self._running()
            assert process.stdin
            assert process.stdout
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with self._changing:
                self._end()
            raise AepoError("the process for long requests ended: try again") from None
        if isinstance(reply, AepoError):
            raise reply
        return cast(bytes, reply)

    def close(self) -> None:
        with self._changing:
            self._closed = True
            self._end()

    def _running(self) -> subprocess.Popen[bytes]:
        with self._changing:
            if self._closed:
                raise StoppingError
            if self._process is None or self._process.poll() is not None:
                self._end()
                self._process = start_child(__name__)
            return self._process

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _receive(jobs: SimpleQueue[Job]) -> None:
    """On a thread, so that even a busy worker leaves with a server that was killed."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _reply(tools: Tools, job: Job) -> bytes | AepoError:
    """Errors go as their base class, since one with arguments of its own doesn't unpickle."""
    try:
        return do_job(tools, job)
    except InvalidInputError as error:
        return InvalidInputError(str(error))
    except AepoError as error:
        return AepoError(str(error))
    except Exception:
        log.exception("a long request failed")
        return AepoError("the request failed: the server's log says why")


def _work() -> None:
    replies = become_child()
    jobs: SimpleQueue[Job] = SimpleQueue()
    tools = ServerContainer().tools()
    Thread(target=_receive, args=[jobs], daemon=True).start()
    with json_logs():
        while True:
            pickle.dump(_reply(tools, jobs.get()), replies)
            replies.flush()


if __name__ == "__main__":
    _work()
