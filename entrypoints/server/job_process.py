"""The process in which baselines, rollouts and the console's backtests run, away from the players.

Orders and replies are pickled down two pipes that only the server and its child hold.
"""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from itertools import count
from queue import SimpleQueue
from threading import Lock, RLock, Thread, Timer

from aepo.adapters.server.jobs.memory import KEPT_SECONDS
from aepo.adapters.server.jobs.threads import (
    Cancel,
    JobThreads,
    Progress,
    Reply,
    Send,
    Work,
    failure_of,
)
from aepo.domain.errors import AepoError
from aepo.entrypoints.server.container import ServerContainer
from aepo.entrypoints.server.log import json_logs

# A job looks for its cancelling many times a second, except inside a library's long call.
_STOPPING_SECONDS = 5.0
_NICENESS = 5
_ENDED = failure_of(AepoError("the process for long requests ended: try again"))


class _Child:
    """One life of the process. An order is a job's number, with its work or None to cancel it."""

    def __init__(self) -> None:
        # -P keeps the working directory's files from being imported.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe)
        self.orders: SimpleQueue[tuple[int, Work | None] | None] = SimpleQueue()
        self.sends: dict[int, Send] = {}
        self.wanted: set[int] = set()
        Thread(target=self._write, daemon=True).start()

    def reply(self) -> tuple[int, Reply] | None:
        assert self._process.stdout
        try:
            number, reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return None
        return number, reply

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self.orders.put(None)

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            for order in iter(self.orders.get, None):
                pickle.dump(order, pipe)
                pipe.flush()


class JobProcess:
    """It starts with the first job. It ends, and so forgets every file, once it has been idle for
    long, or if all that it is doing was cancelled and doesn't stop."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._timer: Timer | None = None
        self._lock, self._numbers = RLock(), count()

    def start(self, work: Work, send: Send) -> Cancel:
        with self._lock:
            if self._child is None:
                self._child = _Child()
                Thread(target=self._listen, args=[self._child], daemon=True).start()
            child, number = self._child, next(self._numbers)
            child.sends[number] = send
            child.wanted.add(number)
            child.orders.put((number, work))
            self._plan_the_end()
        return partial(self._cancel, child, number)

    def close(self) -> None:
        with self._lock:
            child, self._child = self._child, None
        if child:
            child.kill()

    def _cancel(self, child: _Child, number: int) -> None:
        with self._lock:
            if number in child.wanted:
                child.wanted.remove(number)
                child.orders.put((number, None))
                self._plan_the_end()

    def _listen(self, child: _Child) -> None:
        for number, reply in iter(child.reply, None):
            with self._lock:
                child.sends[number](reply)
                if not isinstance(reply, Progress):
                    del child.sends[number]
                    child.wanted.discard(number)
                    self._plan_the_end()
        with self._lock:
            if self._child is child:
                self._child = None
        child.kill()
        for send in child.sends.values():
            send(_ENDED)

    def _plan_the_end(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._child and not self._child.wanted:
            seconds = _STOPPING_SECONDS if self._child.sends else KEPT_SECONDS
            self._timer = Timer(seconds, self._end_if_unwanted)
            self._timer.daemon = True
            self._timer.start()

    def _end_if_unwanted(self) -> None:
        with self._lock:
            if (child := self._child) is None or child.wanted:
                return
            self._child = None
        child.kill()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to act on.
    if sys.platform != "win32":
        os.nice(_NICENESS)
    # Nothing that prints can then reach the pipe to the server.
    replies, sys.stdout, writing = sys.stdout.buffer, sys.stderr, Lock()
    threads = JobThreads(ServerContainer().tools())
    cancels: dict[int, Cancel] = {}

    def send(number: int, reply: Reply) -> None:
        with writing:
            if not isinstance(reply, Progress):
                del cancels[number]
            pickle.dump((number, reply), replies)
            replies.flush()

    try:
        with json_logs():
            while True:
                number, work = pickle.load(sys.stdin.buffer)
                with writing:
                    if work:
                        cancels[number] = threads.start(work, partial(send, number))
                    elif number in cancels:
                        cancels[number]()
    finally:
        os._exit(0)  # The server has gone, and nobody will collect what is under way.


if __name__ == "__main__":
    _work()
