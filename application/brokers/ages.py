"""Dates the backlog that was there before the first reading, without reading a message.

The brokers give the first offset at or after a time, so a commit's time is found by bisection.
"""

from dataclasses import dataclass

from aepo.application.brokers.ports import (
    BrokerReading,
    Brokers,
    Group,
    Partition,
    Stamp,
)
from aepo.application.clock import Clock
from aepo.domain.pipeline.monitoring.waits import MARKERS_IN_A_PARTITION

TOLERANCE_SECONDS, TOLERANCE = 0.5, 0.01
SEARCH_SECONDS = 10.0
"""A search that takes longer goes on at the next reading."""
_FIRST_STEP, _GROWTH = 4.0, 8


@dataclass
class _Search:
    """For when the message at `offset` came, which is from `earliest` to `latest`."""

    offset: int
    latest: float
    earliest: float | None = None
    step: float = _FIRST_STEP
    came: float | None = None

    def next_time(self) -> float:
        if self.earliest is None:
            return max(self.latest - self.step, 0.0)
        return (self.earliest + self.latest) / 2

    def hear(self, found: Stamp | None, now: float) -> None:
        asked = self.next_time()
        if found is None or found.offset > self.offset:
            self.latest, self.step = asked, self.step * _GROWTH
            if not asked:  # It has expired, and the oldest that is left waits longest.
                self.came = found.time if found else now
        elif found.offset == self.offset:
            self.came = self.earliest = found.time
        else:
            self.earliest = found.time
        close = max(TOLERANCE_SECONDS, TOLERANCE * (now - self.latest))
        if self.came is None and self.earliest is not None and self.latest - self.earliest <= close:
            self.came = self.earliest


class BacklogAges:
    def __init__(self, brokers: Brokers, clock: Clock) -> None:
        self._brokers, self._clock = brokers, clock
        self._first_ends: dict[str, dict[Partition, Stamp]] = {}
        self._searches: dict[tuple[str, Partition], _Search] = {}

    def forget(self) -> None:
        """The next reading is a first one."""
        self._first_ends = {}

    def dated(self, reading: BrokerReading) -> BrokerReading:
        known = self._first_ends
        self._first_ends = {
            it.name: _first_ends(it, reading, known.get(it.name, {})) for it in reading.groups
        }
        self._searches = {
            (group.name, partition): self._search(group.name, partition, commit, first)
            for group in reading.groups
            for partition, first in self._first_ends[group.name].items()
            # A lag this small may be a transaction's marker, which is old though nobody waits.
            if (commit := group.commits[partition] or 0) < first.offset
            and reading.ends[partition] - commit > MARKERS_IN_A_PARTITION
        }
        self._narrow(reading.time)
        ages: dict[str, dict[Partition, float]] = {}
        for (name, partition), search in self._searches.items():
            if search.came is not None:
                # It was there at the first reading, whatever its producer's clock says.
                came = min(search.came, self._first_ends[name][partition].time)
                ages.setdefault(name, {})[partition] = round(reading.time - came, 3)
        groups = [
            it._replace(ages=ages[it.name]) if it.name in ages else it for it in reading.groups
        ]
        return reading._replace(groups=groups)

    def _search(self, group: str, partition: Partition, commit: int, first: Stamp) -> _Search:
        last = self._searches.get((group, partition))
        if last is None or commit < last.offset:
            return _Search(commit, first.time)
        return last if commit == last.offset else _Search(commit, first.time, last.earliest)

    def _narrow(self, now: float) -> None:
        deadline = self._clock.seconds() + SEARCH_SECONDS
        searches = [(key[1], it) for key, it in self._searches.items()]
        while self._clock.seconds() < deadline:
            asked = [((part, it.next_time()), it) for part, it in searches if it.came is None]
            answers = self._brokers.first_since({moment for moment, _ in asked}) if asked else {}
            searches = [(moment[0], it) for moment, it in asked if moment in answers]
            if not searches:
                return
            for moment, search in asked:
                if moment in answers:
                    search.hear(answers[moment], now)


def _first_ends(
    group: Group, reading: BrokerReading, known: dict[Partition, Stamp]
) -> dict[Partition, Stamp]:
    """An end that has fallen is that of a topic made anew."""
    ends = reading.ends
    return {
        partition: first
        if (first := known.get(partition)) and first.offset <= ends[partition]
        else Stamp(ends[partition], reading.time)
        for partition, commit in group.commits.items()
        if commit is not None
    }
