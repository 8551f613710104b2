"""The workers port, on this machine's processes."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, Generic, TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)


def _work(work: Callable[[Any], object], parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    # An exit, rather than a sudden death, removes the run's temporary files.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    Thread(target=_stop_with_parent, daemon=True).start()
    with suppress(EOFError):
        while True:
            parent.send(work(parent.recv()))


class LocalWorkers(Generic[Job, Done]):
    """In a pool, a process that was killed would take the others with it, so this is none.

    Each job has a process of its own, unless they `reuse` one, which saves short jobs its start.
    """

    def __init__(
        self, work: Callable[[Job], Done | str], count: int, *, reuse: bool = False
    ) -> None:
        self._work, self._count, self._reuse = work, count, reuse

    def carry_out(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Done | str]]:
        context, waiting = multiprocessing.get_context("spawn"), list(reversed(jobs))
        processes: dict[Any, BaseProcess] = {}
        busy: dict[Any, Job] = {}
        try:
            while waiting or busy:
                while waiting and len(processes) < self._count:
                    ours, theirs = context.Pipe()
                    processes[ours] = context.Process(target=_work, args=(self._work, theirs))
                    processes[ours].start()
                    theirs.close()
                for idle in [it for it in processes if it not in busy][: len(waiting)]:
                    busy[idle] = waiting.pop()
                    with suppress(OSError):  # If it has died, that shows below.
                        idle.send(busy[idle])
                ready: Any = wait(list(busy))[0]
                process, outcome = processes[ready], None
                with suppress(EOFError, OSError):
                    outcome = ready.recv()
                if outcome is None or not (self._reuse and waiting):
                    ready.close()
                    process.join()
                    del processes[ready]
                yield (
                    busy.pop(ready),
                    outcome or f"its process died with exit code {process.exitcode}",
                )
        finally:
            for process in processes.values():
                process.terminate()
