"""How every pipeline stands, with its recent past: for the terminal, /metrics and the routes.

One thread writes, and any may read. A reader only copies a container in one step, and an entry
never changes.
"""

from array import array
from collections.abc import Mapping, Sequence
from math import inf, isnan, nan
from typing import Any, NamedTuple

from aepo.application.clock import Clock
from aepo.application.pipeline.advise.incidents import patience
from aepo.application.pipeline.advise.outlook import Condition
from aepo.application.pipeline.incidents.wording import iso_time
from aepo.application.recordings.readings.ports import Advice
from aepo.application.recordings.stream.snapshot import PartitionReading

HISTORY_ROWS = 240
INCIDENTS_KEPT = 10
_COLUMNS = ("time", "lag", "wait_s", "produced_per_s", "consumed_per_s", "consumers", "advised")


class Entry(NamedTuple):
    line: Advice
    time: float
    heard: float
    """When the reading was taken, on this machine's clock."""
    patience: float
    incidents: tuple[Mapping[str, Any], ...]
    """The last few, oldest first, each as it last stood."""
    warming_up: bool
    partitions: Sequence[PartitionReading]


class Standing(NamedTuple):
    line: Advice
    time: float
    age_s: float
    stale: bool
    """Whether several readings have failed to come, so that the line is not about the present."""
    warming_up: bool
    """Whether the line is from a past that is read again, so that an incident may yet be found."""

    @property
    def has_incident(self) -> bool:
        return bool(self.line["incident"]) and self.line["incident"]["event"] != "closed"

    @property
    def is_slipping(self) -> bool:
        """Whether a breach is foreseen, and no incident is open yet."""
        breach = (self.line["forecast"] or {}).get("breach_in_s")
        return breach is not None and not (self.stale or self.has_incident)

    def document(self) -> dict[str, Any]:
        return {**self.line, "stale": self.stale, "age_s": round(self.age_s, 1)}


def counts_of(standings: Sequence[Standing]) -> dict[str, int]:
    return {
        "count": len(standings),
        "incidents": sum(it.has_incident for it in standings),
        "silent": sum(it.stale for it in standings),
        "slipping": sum(it.is_slipping for it in standings),
    }


def _partition(it: PartitionReading) -> dict[str, Any]:
    figures = {"lag": round(it.end - it.commit), "wait_s": round(it.wait, 1)}
    return {**it.name._asdict(), **figures, "silent_s": round(it.silent_s)}


def _badness(standing: Standing) -> tuple[object, ...]:
    line = standing.line
    breach = (line["forecast"] or {}).get("breach_in_s")
    return (
        not standing.has_incident,
        line["state"] != Condition.STALLED,
        not standing.stale,
        inf if breach is None or standing.stale else breach,
        line["state"] == Condition.INACTIVE,
        -(line["wait_s"] or 0.0),
        line["key"],
    )


class FleetStatus:
    def __init__(self, clock: Clock, max_wait: float) -> None:
        self._clock, self.max_wait = clock, max_wait
        self._entries: dict[str, Entry] = {}
        self._histories: dict[str, array[float]] = {}
        self.now = -inf
        """The time that the readings as a whole have reached, if they come in order."""

    def post(
        self,
        line: Advice,
        time: float,
        spacing: float,
        age: float,
        partitions: Sequence[PartitionReading] = (),
        *,
        warming_up: bool = False,
    ) -> None:
        key, incident = line["key"], line["incident"]
        incidents = self._entries[key].incidents if key in self._entries else ()
        if incident:
            others = [each for each in incidents if each["id"] != incident["id"]]
            closed = line["time"] if incident["event"] == "closed" else None
            incidents = (*others[1 - INCIDENTS_KEPT :], {**incident, "closed": closed})
        row = (time, *map(line.get, _COLUMNS[1:-1]), (line["advice"] or {}).get("consumers"))
        history = self._histories.setdefault(key, array("d"))
        history.fromlist([nan if value is None else value for value in row])
        del history[: -HISTORY_ROWS * len(_COLUMNS)]
        heard = self._clock.seconds() - age
        self._entries[key] = Entry(
            line, time, heard, patience(spacing), incidents, warming_up, partitions
        )

    def remove(self, key: str) -> None:
        self._entries.pop(key, None)
        self._histories.pop(key, None)

    def worst_first(self) -> list[Standing]:
        """Open incidents, the stalled first; then by silence, the time to a breach and the wait."""
        return sorted(map(self._standing, self._entries.copy().values()), key=_badness)

    def detail(self, key: str) -> dict[str, Any] | None:
        entry, values = self._entries.get(key), self._histories.get(key, array("d"))[:]
        if entry is None:
            return None
        history: dict[str, list[Any]] = {
            name: [None if isnan(value) else value for value in values[at :: len(_COLUMNS)]]
            for at, name in enumerate(_COLUMNS)
        }
        history["time"] = list(map(iso_time, history["time"]))
        return self._standing(entry).document() | {
            "history": history,
            "incidents": list(entry.incidents),
            "partitions": list(map(_partition, entry.partitions)),
        }

    def _standing(self, entry: Entry) -> Standing:
        age = max(self._clock.seconds() - entry.heard, self.now - entry.time)
        return Standing(entry.line, entry.time, age, age > entry.patience, entry.warming_up)
