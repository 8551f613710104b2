"""The workers port, on this machine's processes."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any

from aepo.application.research.training.sweep import Files, TrainingRun

Train = Callable[[TrainingRun], Files | str]


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)


def _work(train: Train, run: TrainingRun, answer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    # An exit, rather than a sudden death, removes the run's temporary files.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    Thread(target=_stop_with_parent, daemon=True).start()
    answer.send(train(run))


class LocalWorkers:
    """A process for each run. In a pool, one that was killed would take the others with it."""

    def __init__(self, train: Train, count: int) -> None:
        self._train, self._count = train, count

    def carry_out(self, runs: Sequence[TrainingRun]) -> Iterator[tuple[TrainingRun, Files | str]]:
        context, waiting = multiprocessing.get_context("spawn"), list(reversed(runs))
        busy: dict[Any, tuple[TrainingRun, BaseProcess]] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < self._count:
                    run, (ours, theirs) = waiting.pop(), context.Pipe(duplex=False)
                    started = context.Process(target=_work, args=(self._train, run, theirs))
                    started.start()
                    theirs.close()
                    busy[ours] = (run, started)
                ready: Any = wait(busy)[0]
                run, process = busy[ready]
                try:
                    outcome = ready.recv()
                except EOFError:
                    outcome = None
                process.join()
                del busy[ready]
                yield run, outcome or f"its process died with exit code {process.exitcode}"
        finally:
            for _, process in busy.values():
                process.terminate()
