"""The server's private sessions: a bounded number, each kept for as long as it is used."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from aepo.application.clock import Clock
from aepo.application.research.episodes.ports import RandomSource
from aepo.domain.errors import BusyError, UnknownSessionError

DEFAULT_CAPACITY = 1024
DEFAULT_IDLE_SECONDS = 900.0
DEFAULT_CASE_MEGABYTES = 100


class Closable(Protocol):
    def close(self) -> None: ...


Pooled = TypeVar("Pooled", bound=Closable)


class SessionPool(Generic[Pooled]):
    """A running episode is never evicted to make room: the newcomer is refused instead."""

    def __init__(
        self,
        make_session: Callable[[], Pooled],
        clock: Clock,
        randomness: RandomSource,
        capacity: int = DEFAULT_CAPACITY,
        idle_seconds: float = DEFAULT_IDLE_SECONDS,
    ) -> None:
        self.capacity, self.idle_seconds = capacity, idle_seconds
        self.shared = make_session()
        self.expired = 0
        self._make_session, self._clock, self._randomness = make_session, clock, randomness
        # Longest idle first, so that expiry looks at no more than it removes.
        self._sessions: OrderedDict[str, tuple[Pooled, float]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._sessions)

    def open(self) -> str:
        self.expire()
        if len(self._sessions) >= self.capacity:
            raise BusyError(
                f"all {self.capacity:,} sessions are in use: close one, or wait for one to expire"
            )
        key = self._randomness.fresh_id() + self._randomness.fresh_id()
        self._sessions[key] = (self._make_session(), self._clock.seconds())
        return key

    def visit(self, key: str | None) -> Pooled:
        """Without a key, the session that everyone shares. A visit puts off expiry."""
        if key is None:
            return self.shared
        if key not in self._sessions:
            raise UnknownSessionError
        session, _ = self._sessions[key]
        self._sessions[key] = (session, self._clock.seconds())
        self._sessions.move_to_end(key)
        return session

    def close(self, key: str) -> None:
        if entry := self._sessions.pop(key, None):
            entry[0].close()

    def expire(self) -> None:
        cutoff = self._clock.seconds() - self.idle_seconds
        while self._sessions:
            key, (_, last_visit) = next(iter(self._sessions.items()))
            if last_visit > cutoff:
                return
            self.close(key)
            self.expired += 1
