"""Opens, updates and closes a pipeline's incidents.

They follow from the measured wait and the commits, and never from a forecast, so the same rows
give the same incident after a restart.
"""

from collections import deque
from math import inf

from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.outlook import Condition, Incident
from aepo.application.words import figure

CALM_SECONDS = 300.0
"""An incident closes once there has been no trouble for this long."""
SETTLING_SECONDS = CALM_SECONDS + 120.0
"""An incident that opens this soon after the first snapshot may have been open before it."""
_NEARING, _STILL_HIGH = 0.5, 0.75
_RISE_SECONDS, _WARNING_SECONDS = 10.0, 60.0
_NEAR, _BREACH, _STALL = 1, 2, 3


class Incidents:
    def __init__(self, max_wait: float) -> None:
        self._limit = max_wait
        self._waits: deque[tuple[float, float]] = deque()
        self._open: Incident | None = None
        self._began = self._troubled_at = -inf
        self._severity, self._told_wait = 0, 0.0

    def unread(self) -> Incident | None:
        """A row with no reading changes nothing."""
        return self._open

    def see(self, now: Measures, state: Condition | None, commits: float) -> Incident | None:
        if self._began == -inf:
            self._began = now.time
        severity, incident = self._severity_of(now, state, commits), self._open
        if severity or now.wait > _STILL_HIGH * self._limit:
            self._troubled_at = now.time
        elif now.elapsed > max(2.0 * now.spacing, 60.0):  # A gap is no evidence of calm.
            self._troubled_at += now.elapsed - now.spacing
        if incident is None:
            if not severity:
                return None
            older = now.time - self._began < SETTLING_SECONDS
            incident = Incident(now.time, "opened", "", 0.0, 0.0, may_be_older=older)
        incident = incident._replace(
            peak_lag=max(incident.peak_lag, now.lag),
            longest_wait_s=max(incident.longest_wait_s, now.wait),
        )
        if now.time - self._troubled_at >= CALM_SECONDS:
            self._open, self._severity, self._told_wait = None, 0, 0.0
            why = f"The wait has been well under {self._limit:g} s for {CALM_SECONDS / 60:g} min."
            return incident._replace(event="closed", why=why)
        if severity > self._severity or (severity >= _BREACH and now.wait > 2 * self._told_wait):
            event = "updated" if self._open else "opened"
            incident = incident._replace(event=event, why=self._why(severity, now))
            self._severity, self._told_wait = max(severity, self._severity), now.wait
        self._open = incident._replace(event="open")
        return incident

    def _severity_of(self, now: Measures, state: Condition | None, commits: float) -> int:
        waits = self._waits
        if not waits or now.time - waits[-1][0] >= 1.0:
            waits.append((now.time, now.wait))
        while len(waits) > 2 and waits[1][0] <= now.time - _RISE_SECONDS:
            waits.popleft()
        if state is Condition.STALLED:
            return _STALL
        if now.wait > self._limit:
            return _BREACH
        if state is not Condition.GROWING or now.wait < _NEARING * self._limit + commits:
            return 0
        then, waited = waits[0]
        rise = (now.wait - waited) / max(now.time - then, 1.0)
        return _NEAR if now.wait + rise * _WARNING_SECONDS > self._limit else 0

    def _why(self, severity: int, now: Measures) -> str:
        if severity == _STALL:
            return f"Nothing is being committed, and {now.lag:,.0f} messages are waiting."
        how = "over" if severity == _BREACH else "and rising towards"
        return f"The wait is {figure(now.wait)} s, {how} the limit of {self._limit:g} s."
