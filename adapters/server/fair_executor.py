"""Bounded queues for work that would hold up the event loop."""

import asyncio
import heapq
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from aepo.adapters.server.turns import EndTurn, Turns
from aepo.adapters.server.wire import StoppingError
from aepo.domain.errors import BusyError

Result = TypeVar("Result")


class CapacityLimit:
    """Only so much at once. Something larger than all of it is let in alone."""

    def __init__(self, size: float, when_full: str) -> None:
        self._size, self._when_full, self._taken = size, when_full, 0

    def claim(self, weight: int = 1) -> None:
        if self._taken and self._taken + weight > self._size:
            raise BusyError(f"{self._when_full}: try again soon")
        self._taken += weight

    def release(self, weight: int = 1) -> None:
        self._taken -= weight

    @contextmanager
    def place(self, weight: int = 1) -> Iterator[None]:
        self.claim(weight)
        try:
            yield
        finally:
            self.release(weight)


class _Job(NamedTuple):
    due: float
    number: int
    owner: object
    work: Callable[[], Any]
    answer: asyncio.Future[Any]


class FairExecutor:
    """A few threads, shared fairly: the owner who has had least of their time goes next.

    Python's threads take turns on one lock, so each that is busy slows the event loop. Work
    therefore waits here rather than on more threads, and with `turns` it waits for one too.
    """

    def __init__(self, threads: int, room: CapacityLimit, turns: Turns | None = None) -> None:
        self.room, self._turns = room, turns
        self._threads, self._executor = threads, ThreadPoolExecutor(threads)
        self._waiting: list[_Job] = []
        self._running: dict[int, _Job] = {}
        self._numbers = count()
        # In seconds of service: where it has got to, and when each owner's turn is next due.
        self._reached = 0.0
        self._due: WeakKeyDictionary[Any, float] = WeakKeyDictionary()
        self._stopping = False

    @property
    def busy(self) -> bool:
        return bool(self._running)

    async def run(self, work: Callable[[], Result], owner: object = None) -> Result:
        """The caller holds a place in `room`. Work without an owner is done in order."""
        if self._stopping:
            raise StoppingError
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        due = max(self._reached, 0.0 if owner is None else self._due.get(owner, 0.0))
        heapq.heappush(self._waiting, _Job(due, next(self._numbers), owner, work, answer))
        self._start_next()
        return await answer

    def stop(self, grace_seconds: float) -> None:
        """Turns away what is waiting now, and what is still running after the grace."""
        self._stopping = True
        _turn_away(self._waiting)
        running = list(self._running.values())
        asyncio.get_running_loop().call_later(grace_seconds, _turn_away, running)

    def _start_next(self) -> None:
        while self._waiting and len(self._running) < self._threads:
            if not (job := heapq.heappop(self._waiting)).answer.done():
                self._reached, self._running[job.number] = job.due, job
                if self._turns:
                    self._turns.ask(partial(self._start, job))
                else:
                    self._start(job, lambda: None)

    def _start(self, job: _Job, end_turn: EndTurn) -> None:
        started = time.perf_counter()

        def finish(outcome: asyncio.Future[Any]) -> None:
            del self._running[job.number]
            end_turn()
            if job.owner is not None:
                self._due[job.owner] = job.due + time.perf_counter() - started
            error = outcome.exception()
            if error and not job.answer.done():
                job.answer.set_exception(error)
            elif not job.answer.done():
                job.answer.set_result(outcome.result())
            self._start_next()

        job.answer.get_loop().run_in_executor(self._executor, job.work).add_done_callback(finish)


def _turn_away(jobs: list[_Job]) -> None:
    for job in jobs:
        if not job.answer.done():
            job.answer.set_exception(StoppingError())
