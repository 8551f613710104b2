"""Background work. The first task that fails ends the run."""

import time
from collections.abc import Callable
from threading import Event, Thread

from lab.errors import LabError


class Tasks:
    def __init__(self) -> None:
        self._closed = Event()
        self._failures: list[Exception] = []

    def after(self, seconds: float, task: Callable[[], object]) -> None:
        def run() -> None:
            try:
                if not self._closed.wait(seconds):
                    task()
            except Exception as error:
                self._failures.append(error)

        Thread(target=run, daemon=True).start()

    def at(self, moment: float, task: Callable[[], object]) -> None:
        self.after(moment - time.time(), task)

    def every(self, seconds: float, task: Callable[[], object]) -> None:
        def repeat() -> None:
            due = time.time()
            while not self._closed.wait(due - time.time()):
                task()
                due += seconds

        self.after(0, repeat)

    def fail(self, error: Exception) -> None:
        self._failures.append(error)

    def check(self) -> None:
        if self._failures:
            raise LabError(str(self._failures[0]) or repr(self._failures[0])) from self._failures[0]

    def close(self) -> None:
        self._closed.set()
