"""Follows Prometheus as the present unfolds, through outages and refused queries."""

import time
from collections.abc import Iterator, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np

from aepo.adapters.sources.prometheus.client import (
    POINTS_PER_REQUEST,
    PrometheusClient,
    QueryError,
    UnreachableError,
)
from aepo.adapters.sources.prometheus.queries import moments
from aepo.application.arrays import Floats
from aepo.application.recordings.readings.ports import Batch, Expectations, Log
from aepo.application.shadow.troubles import RefusedError, Troubles
from aepo.domain.errors import AepoError

_RETRY_SECONDS = 1.0
_LONGEST_WITHHELD = 600
_LONGEST_RESUMED = 3600
_TRIES_BEFORE_ABSTAINING = 3


Answered = TypeVar("Answered", bound=Batch)


class Asking(Protocol[Answered]):
    """A server, what to ask it, and what its answers mean."""

    client: PrometheusClient
    expectations: Expectations

    @property
    def caveats(self) -> Sequence[str]: ...
    def readings(self, times: Floats, step: float) -> Answered: ...
    def unanswered(self, times: Floats, reason: str) -> Answered: ...
    def remarks(self, readings: Answered) -> set[str]: ...
    def refuse_useless(self) -> None: ...


class LivePrometheus(Generic[Answered]):
    """Asks at whole multiples of `step`. After an outage it fetches the points that it missed.

    `after` is the time of the last reading that an earlier run advised on.
    """

    def __init__(
        self, queries: Asking[Answered], step: float, log: Log, after: float | None
    ) -> None:
        self._queries, self._step, self._log = queries, step, log
        self._troubles = Troubles(log, "Prometheus")
        self.expectations = queries.expectations._replace(live=True)
        # Times are counted in steps.
        self._done: int | None = None
        if after is not None and 0 <= time.time() - after <= _LONGEST_RESUMED:
            self._done = int(after / step + 1e-4)
        self._most, self._refusals, self._remarks = POINTS_PER_REQUEST, 0, set[str]()

    def batches(self) -> Iterator[Answered]:
        nothing = self._queries.unanswered(np.empty(0), "")
        while True:
            try:
                readings = self._next() if self._troubles.has_worked else self._first()
            except AepoError as error:
                self._troubles.note(error)
                readings = None
            yield nothing if readings is None else readings
            if readings is None:
                until_due = ((self._done or 0) + 1) * self._step - time.time()
                time.sleep(until_due if 0 < until_due < _RETRY_SECONDS else _RETRY_SECONDS)

    def acknowledge(self) -> None: ...

    def _first(self) -> Answered:
        """Tries the configuration on the newest point that the server will give."""
        now = int(time.time() / self._step)
        back = min(int(_LONGEST_WITHHELD / self._step) + 2, POINTS_PER_REQUEST)
        try:
            newest = self._moments(now - back + 1, now)[-1:]
        except UnreachableError as error:
            if self._done is None:  # Nothing shows that this address ever worked.
                raise RefusedError(str(error)) from None
            raise
        if not len(newest):
            raise RefusedError(f"{self._queries.client.name} answers for no recent time")
        readings = self._queries.readings(newest, self._step)
        self._queries.refuse_useless()
        self._troubles.worked()
        for caveat in self._queries.caveats:
            self._log.warning(caveat)
        if self._done is not None:
            return self._queries.unanswered(newest[:0], "")
        return self._taken(newest, readings)

    def _next(self) -> Answered | None:
        done = self._done or 0
        due = min(self._furthest(done), done + self._most)
        if due <= done or not len(times := self._moments(done + 1, due)):
            return None
        try:
            readings = self._queries.readings(times, self._step)
        except AepoError as error:
            # The range may be too heavy, or hold a point that will always be refused.
            self._most = max(1, len(times) // 2)
            if not isinstance(error, QueryError):
                raise
            self._troubles.note(error)
            if len(times) > 1:
                return self._queries.unanswered(times[:0], "")
            self._refusals += 1
            if self._refusals < _TRIES_BEFORE_ABSTAINING:
                return None
            return self._taken(times, self._queries.unanswered(times, str(error)))
        self._most, self._refusals = min(4 * self._most, POINTS_PER_REQUEST), 0
        self._troubles.worked()
        remarks = self._queries.remarks(readings)
        for remark in sorted(remarks - self._remarks):
            self._log.warning(remark)
        self._remarks = remarks
        return self._taken(times, readings)

    def _furthest(self, done: int) -> int:
        """The last point that the next request may ask for."""
        return int(time.time() / self._step)

    def _moments(self, first: int, last: int) -> Floats:
        return moments(self._queries.client, np.arange(first, last + 1.0) * self._step, self._step)

    def _taken(self, times: Floats, readings: Answered) -> Answered:
        self._done = round(times[-1] / self._step)
        return readings
