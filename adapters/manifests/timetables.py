"""A cron trigger's `start` and `end`, as the windows in which it is on."""

import re
from dataclasses import dataclass
from datetime import datetime
from math import inf
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from aepo.adapters.manifests.manifest_fields import Fields

_FIVE_FIELDS = re.compile(r"(?:[\w*/,-]{1,200}\s+){4}[\w*/,-]{1,200}")


@dataclass(frozen=True)
class CronTimetable:
    start: str
    end: str
    timezone: str

    def windows(self, first: float, last: float) -> list[tuple[float, float]]:
        """As KEDA has it, it is on unless the next start comes before the next end."""
        since = datetime.fromtimestamp(first, ZoneInfo(self.timezone))
        starts, ends = (
            (it.timestamp() for it in CronSim(line, since)) for line in (self.start, self.end)
        )
        windows, now, start, end = [], first, next(starts, inf), next(ends, inf)
        while now < last:
            until = min(start, end, last)
            if end <= start and end < inf:
                windows.append((now, until))
            now = until
            start = next(starts, inf) if start <= now else start
            end = next(ends, inf) if end <= now else end
        return windows


def _schedule(metadata: Fields, key: str) -> str:
    line = metadata.text(key).replace("?", "*")
    try:
        if _FIVE_FIELDS.fullmatch(line) and CronSim(
            line, datetime.fromtimestamp(0, ZoneInfo("UTC"))
        ):
            return line
    except (CronSimError, ValueError):
        pass
    return metadata.refuse(key, "must be a schedule of five fields, such as 30 8 * * 1-5")


def read_timetable(metadata: Fields) -> CronTimetable:
    start, end = _schedule(metadata, "start"), _schedule(metadata, "end")
    if start == end:
        metadata.refuse("end", "can't be the same as start")
    try:
        ZoneInfo(metadata.text("timezone"))
    except (KeyError, ValueError, OSError):
        metadata.refuse("timezone", "must be a time zone's name, such as Europe/London")
    return CronTimetable(start, end, metadata.text("timezone"))
