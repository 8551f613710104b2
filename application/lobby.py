"""Who holds a place on the server: a bounded number, each for as long as they keep playing."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from aepo.application.ports import Clock, RandomSource
from aepo.domain.errors import AepoError

DEFAULT_CAPACITY = 1024
DEFAULT_IDLE_SECONDS = 900.0


class BusyError(AepoError):
    """There is no room now. There may be later."""


class UnknownSessionError(AepoError):
    def __init__(self) -> None:
        super().__init__("no such session: it was closed, has expired or never existed")


class Closable(Protocol):
    def close(self) -> None: ...


Place = TypeVar("Place", bound=Closable)


class Lobby(Generic[Place]):
    """A running episode is never evicted to make room: the newcomer is refused instead."""

    def __init__(
        self,
        make_place: Callable[[], Place],
        clock: Clock,
        randomness: RandomSource,
        capacity: int = DEFAULT_CAPACITY,
        idle_seconds: float = DEFAULT_IDLE_SECONDS,
    ) -> None:
        self.capacity, self.idle_seconds = capacity, idle_seconds
        self.shared = make_place()
        self.expired = 0
        self._make_place, self._clock, self._randomness = make_place, clock, randomness
        # Longest idle first, so that expiry looks at no more than it removes.
        self._places: OrderedDict[str, tuple[Place, float]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._places)

    def open(self) -> str:
        self.expire()
        if len(self._places) >= self.capacity:
            raise BusyError(
                f"all {self.capacity:,} sessions are in use: close one, or wait for one to expire"
            )
        key = self._randomness.fresh_id() + self._randomness.fresh_id()
        self._places[key] = (self._make_place(), self._clock.seconds())
        return key

    def visit(self, key: str | None) -> Place:
        """Without a key, the place that everyone shares. A visit puts off expiry."""
        if key is None:
            return self.shared
        if key not in self._places:
            raise UnknownSessionError
        place, _ = self._places[key]
        self._places[key] = (place, self._clock.seconds())
        self._places.move_to_end(key)
        return place

    def close(self, key: str) -> None:
        if entry := self._places.pop(key, None):
            entry[0].close()

    def expire(self) -> None:
        cutoff = self._clock.seconds() - self.idle_seconds
        while self._places:
            key, (_, last_visit) = next(iter(self._places.items()))
            if last_visit > cutoff:
                return
            self.close(key)
            self.expired += 1
