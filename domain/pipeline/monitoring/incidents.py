"""Opens, updates and closes a group's incidents.

They follow from the measured wait and the commits, and never from a forecast, so the same rows
give the same incident after a restart.
"""

from collections import deque
from enum import IntEnum
from math import inf
from statistics import median
from typing import NamedTuple

from aepo.domain.pipeline.monitoring.causes import Cause
from aepo.domain.pipeline.monitoring.waits import TopicPartition, is_breach

OPENED, UPDATED, OPEN, CLOSED = "opened", "updated", "open", "closed"
CALM_SECONDS = 300.0
"""An incident closes once there has been no trouble for this long."""
SETTLING_SECONDS = CALM_SECONDS + 120.0
"""An incident that opens this soon after the first reading may have been open before it."""
NEARING, _STILL_HIGH = 0.5, 0.75
ROWS_REMEMBERED, _UNUSUAL = 11, 2.5
# The limit may be passed unseen before the next row, and a row may be most of a scrape old.
_UNSEEN_ROWS = 1.75
_RISE_SECONDS, _WARNING_SECONDS = 10.0, 60.0


class Trouble(IntEnum):
    NONE = 0
    NEAR = 1
    SILENT = 2
    """Some of the group's offsets are no longer read, so nobody knows what waits."""
    BREACH = 3
    STALLED = 4


class Incident(NamedTuple):
    opened: float
    """Seconds since 1970. With the series, it names the incident."""
    event: str
    """On the reading that does so, `opened`, `updated` or `closed`. Otherwise it is `open`."""
    why: str
    peak_lag: float
    longest_wait_s: float
    may_be_older: bool = False
    """It opened so soon after the first reading that an earlier start might find it open."""
    partition: TopicPartition | None = None
    """The stuck or the hot one, or else where the longest wait was."""
    cause: Cause = Cause.UNKNOWN
    evidence: tuple[str, ...] = ()
    closed: float | None = None


class Pace(NamedTuple):
    """In seconds. Each is a wait that a healthy group shows."""

    spacing: float
    commit_interval: float

    @property
    def resolution(self) -> float:
        """Commits that are rarer than the rows are timed only to within a row."""
        rarer = self.commit_interval > 1.5 * self.spacing
        return self.commit_interval + self.spacing if rarer else self.spacing


class IncidentTracker:
    def __init__(self, max_wait: float) -> None:
        self._limit = max_wait
        self._waits: deque[tuple[float, float]] = deque()
        self._lately: deque[float] = deque(maxlen=ROWS_REMEMBERED)
        self._began = self._last = self._troubled_at = -inf
        self._worst, self._told_wait = Trouble.NONE, 0.0
        self.open: Incident | None = None

    def trouble(self, time: float, wait: float, pace: Pace) -> Trouble:
        """What the wait alone shows."""
        waits, lately, limit = self._waits, self._lately, self._limit
        lately.append(wait)
        if not waits or time - waits[-1][0] >= 1.0:
            waits.append((time, wait))
        while len(waits) > 2 and waits[1][0] <= time - _RISE_SECONDS:
            waits.popleft()
        if is_breach(wait, limit, pace.resolution):
            return Trouble.BREACH
        usual = max(pace.commit_interval, pace.spacing)
        if wait <= max(NEARING * limit, usual):
            return Trouble.NONE
        # Commits that are a little rarer than the rows aren't timed, but they show in every wait.
        is_unusual = len(lately) > ROWS_REMEMBERED // 2 and wait > _UNUSUAL * median(lately)
        if not (is_unusual or wait > usual + pace.spacing):
            return Trouble.NONE
        if wait + _UNSEEN_ROWS * pace.spacing > limit:
            return Trouble.NEAR
        then, waited = waits[0]
        rise = (wait - waited) / max(time - then, 1.0)
        nearing = wait > NEARING * limit + usual and wait + rise * _WARNING_SECONDS > limit
        return Trouble.NEAR if nearing else Trouble.NONE

    def see(
        self, time: float, wait: float, lag: float, pace: Pace, trouble: Trouble
    ) -> Incident | None:
        elapsed, self._last = time - self._last, time
        if self._began == -inf:
            self._began = time
        if trouble or wait > max(_STILL_HIGH * self._limit, pace.resolution):
            self._troubled_at = time
        elif self.open and elapsed > max(2.0 * pace.spacing, 60.0):  # A gap is no sign of calm.
            self._troubled_at += elapsed - pace.spacing
        if not (self.open or trouble):
            return None
        older = time - self._began < SETTLING_SECONDS
        incident = self.open or Incident(time, OPENED, "", 0.0, 0.0, may_be_older=older)
        incident = incident._replace(
            peak_lag=max(incident.peak_lag, lag), longest_wait_s=max(incident.longest_wait_s, wait)
        )
        if time - self._troubled_at >= CALM_SECONDS:
            self.open, self._worst, self._told_wait = None, Trouble.NONE, 0.0
            return incident._replace(event=CLOSED, closed=time)
        if trouble > self._worst or (trouble >= Trouble.BREACH and wait > 2 * self._told_wait):
            incident = incident._replace(event=UPDATED if self.open else OPENED)
            self._worst, self._told_wait = max(trouble, self._worst), wait
        self.open = incident._replace(event=OPEN)
        return incident
