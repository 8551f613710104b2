"""The memory that sessions may spend on cases far larger than the tasks' own."""

import gc
from collections.abc import Hashable

from aepo.domain.errors import BusyError

LARGE_BYTES = 256_000

_SETTLE_AFTER_BYTES = 4_000_000
_SETTLINGS_BETWEEN_FULL_COLLECTIONS = 200


class LargeCases:
    def __init__(self, megabytes: int) -> None:
        self._megabytes = megabytes
        self._held: dict[Hashable, int] = {}
        self._unsettled_bytes = self._settlings = 0

    def __contains__(self, holder: Hashable) -> bool:
        return holder in self._held

    def reserve(self, holder: Hashable, size: int) -> None:
        """A holder has one case, which stays until the next has been built."""
        own = self._held.get(holder, 0)
        if size > own and sum(self._held.values()) - own + size > self._megabytes * 1e6:
            raise BusyError(
                f"large cases may hold {self._megabytes:,} MB between them: close a session that"
                " has one, ask for a smaller case, or raise --max-case-memory"
            )
        self._held[holder] = max(own, size)

    def record(self, holder: Hashable, size: int) -> None:
        if size > LARGE_BYTES:
            self._held[holder] = size
        else:
            self._held.pop(holder, None)

    def settle(self, size: int) -> None:
        """Hides the cases built so far from the cycle collector, which stops every thread for
        about a second to look through 100 MB. They have no cycles, so are freed all the same."""
        self._unsettled_bytes += size
        if self._unsettled_bytes < _SETTLE_AFTER_BYTES:
            return
        self._unsettled_bytes, self._settlings = 0, self._settlings + 1
        if self._settlings % _SETTLINGS_BETWEEN_FULL_COLLECTIONS == 0:
            gc.unfreeze()  # Whatever else was alive was hidden too, and some of that has cycles.
            gc.collect()
        gc.freeze()
