"""The incidents of a recording, by the rules of live advice. Calm rows cost next to nothing."""

from dataclasses import replace

import numpy as np

from aepo.application.pipeline.incidents.window import window_of
from aepo.application.pipeline.incidents.wording import explained
from aepo.application.recordings.history import History
from aepo.domain.pipeline.monitoring.incidents import (
    NEARING,
    ROWS_REMEMBERED,
    Incident,
    IncidentTracker,
    Pace,
)


def _explained(
    incident: Incident, history: History, last: int, pace: Pace, limit: float
) -> Incident:
    opened = int(np.searchsorted(history.times, incident.opened))
    longest = opened + int(history.waits[opened : last + 1].argmax())
    incident = incident._replace(partition=history.slowest_at(longest))
    return explained(incident, window_of(history, opened, last, pace.spacing, limit))


def incidents_in(history: History, max_wait: float) -> list[Incident]:
    """Oldest first. One that is open at the end has no `closed`."""
    if history.inactive or len(history.times) < 2:
        return []
    waits = history.waits
    high = np.flatnonzero(waits > NEARING * max_wait)
    if not len(high):
        return []
    history = replace(history, oldest_wait=waits)
    pace = Pace(float(np.median(np.diff(history.times))), history.commit_interval or 0.0)
    rows = list(zip(history.times.tolist(), waits.tolist(), history.lag.tolist(), strict=True))
    tracker, found, row = IncidentTracker(max_wait), [], 0
    while row < len(rows):
        if tracker.open is None and rows[row][1] <= NEARING * max_wait:
            if (following := np.searchsorted(high, row)) == len(high):
                break
            row = max(row, int(high[following]) - ROWS_REMEMBERED)
        time, wait, lag = rows[row]
        incident = tracker.see(time, wait, lag, pace, tracker.trouble(time, wait, pace))
        if incident and (incident.closed or row == len(rows) - 1):
            found.append(_explained(incident, history, row, pace, max_wait))
        row += 1
    return found
