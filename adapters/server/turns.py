"""Lets heavy work have the interpreter one task at a time, when the event loop has nothing to do.

Python shares its one lock evenly between threads, so three that compute would leave the loop, and
with it every light player, a quarter of a processor.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

# A round of the loop that is quicker than this found nothing to do.
_IDLE_ROUND_SECONDS = 0.0005
# Heavy work still gets on when the loop is never idle, for up to a third of the time.
_PATIENCE_SECONDS, _REST_PER_TURN = 0.05, 2
_LONGEST_TURN_SECONDS = 0.25

EndTurn = Callable[[], None]


class Turns:
    def __init__(self) -> None:
        self._waiting: deque[Callable[[EndTurn], None]] = deque()
        self._is_taken, self._patience = False, _PATIENCE_SECONDS

    def ask(self, begin: Callable[[EndTurn], None]) -> None:
        """`begin` is called in its turn. Work that outlasts a turn goes on beside the next."""
        self._waiting.append(begin)
        self._offer()

    def _offer(self) -> None:
        if self._waiting and not self._is_taken:
            self._is_taken, now = True, time.perf_counter()
            asyncio.get_running_loop().call_soon(self._begin_if_idle, now, now)

    def _begin_if_idle(self, since: float, last_round: float) -> None:
        loop, now = asyncio.get_running_loop(), time.perf_counter()
        if now - last_round > _IDLE_ROUND_SECONDS and now - since < self._patience:
            loop.call_soon(self._begin_if_idle, since, now)
            return
        has_ended = False

        def end() -> None:
            nonlocal has_ended
            if not has_ended:
                has_ended, self._is_taken = True, False
                rest = _REST_PER_TURN * (time.perf_counter() - now)
                self._patience = max(_PATIENCE_SECONDS, rest)
                limit.cancel()
                self._offer()

        limit = loop.call_later(_LONGEST_TURN_SECONDS, end)
        self._waiting.popleft()(end)
