"""Reads the brokers at a steady pace, and waits out their troubles."""

import time
from collections.abc import Callable, Iterator, Sequence
from math import floor, inf

from aepo.application.brokers.ages import BacklogAges
from aepo.application.brokers.ports import BrokerReading, Brokers
from aepo.application.clock import Clock
from aepo.application.recordings.readings.ports import Log
from aepo.application.recordings.selection import GroupSelection
from aepo.application.shadow.troubles import RefusedError, Troubles
from aepo.application.words import counted
from aepo.domain.errors import AepoError, InvalidInputError

SHORTEST_INTERVAL = 0.1
_NAMES_SHOWN = 5
_LONGEST_PAUSE = 1.0


def _in_words(reason: str, groups: Sequence[str]) -> str:
    names = ", ".join(f"{it!r:.100}" for it in sorted(groups)[:_NAMES_SHOWN])
    more = ", ..." * (len(groups) > _NAMES_SHOWN)
    return f"{reason} ({counted(len(groups), 'group')}: {names}{more})"


class BrokerPoller:
    """Whatever spoils the first reading ends the run, since it is probably a wrong setting."""

    def __init__(
        self,
        brokers: Brokers,
        selection: GroupSelection,
        clock: Clock,
        log: Log,
        pause: Callable[[float], object] = time.sleep,
    ) -> None:
        self._brokers, self._selection = brokers, selection
        self._clock, self._log, self._pause = clock, log, pause
        self._troubles = Troubles(log, "Kafka")
        self._told: set[tuple[str, str]] = set()
        self.ages = BacklogAges(brokers, clock)
        self.missed = 0
        """Readings that failed, or whose time passed during another."""

    def readings(self, every: float, seconds: float = inf) -> Iterator[BrokerReading | None]:
        """Between two readings it yields None, about every second."""
        if every < SHORTEST_INTERVAL:
            raise InvalidInputError(f"the brokers are read at most every {SHORTEST_INTERVAL} s")
        yield self.read()  # It takes longest, to connect and to date the backlog.
        began, number = self._clock.seconds(), 1
        last = floor(seconds / every + 1e-9) if seconds < inf else inf
        while number <= last:
            if (left := began + number * every - self._clock.seconds()) > 0:
                self._pause(min(left, _LONGEST_PAUSE))
                yield None
                continue
            yield self.read()
            due = max(number + 1, round((self._clock.seconds() - began) / every))
            self.missed += int(min(due - 1, last)) - number
            number = due

    def read(self) -> BrokerReading | None:
        try:
            reading = self._brokers.read(self._selection)
            if not reading.groups:
                raise RefusedError(self._why_empty(reading))
        except AepoError as error:
            if not self._troubles.has_worked:
                raise
            self._troubles.note(error)
            self.missed += 1
            return None
        self._troubles.worked()
        for reason, groups in reading.gaps.items():
            if new := [it for it in groups if (reason, it) not in self._told]:
                self._log.warning(_in_words(reason, new))
        self._told = {(reason, it) for reason, groups in reading.gaps.items() for it in groups}
        return self.ages.dated(reading)

    def _why_empty(self, reading: BrokerReading) -> str:
        if reading.gaps:
            reasons = "; ".join(_in_words(*each) for each in reading.gaps.items())
            return f"no group can be read: {reasons}"
        which = " that was asked for" * (self._selection != GroupSelection())
        return (
            f"Kafka lists no consumer group{which}: either this user lacks the Describe right on"
            " the groups, or there are none"
        )
