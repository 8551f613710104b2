"""Holds a pipeline's incidents to what has been said of them, by this run or an earlier one."""

from math import inf
from typing import NamedTuple

from aepo.domain.pipeline.monitoring.causes import Cause
from aepo.domain.pipeline.monitoring.incidents import CALM_SECONDS, CLOSED, OPEN, OPENED, Incident


class LastPublished(NamedTuple):
    """What an earlier run's last line said of a pipeline."""

    time: float = -inf
    incident: Incident | None = None
    """The one that was still open."""


class Announcer:
    """Each incident is said to open once and to close once, and keeps its name between."""

    def __init__(self, last: LastPublished) -> None:
        self.published_until, self.open = last

    def announce(self, found: Incident | None, time: float, followed: float) -> Incident | None:
        """`found` is what an advisor sees at `time`, after `followed` seconds of readings."""
        known = self.open
        if found is None:
            if known and followed >= CALM_SECONDS:
                return self.close("The recent readings show no trouble.")
            return known
        if known:
            if known.cause is not Cause.UNKNOWN and found.opened > known.opened + 1.0:
                # The earlier run saw how it began, and this one did not.
                found = found._replace(cause=known.cause, evidence=known.evidence)
            found = found._replace(
                opened=known.opened,
                event=OPEN if found.event == OPENED else found.event,
                peak_lag=max(found.peak_lag, known.peak_lag),
                longest_wait_s=max(found.longest_wait_s, known.longest_wait_s),
            )
        elif found.event == CLOSED:
            return None
        else:
            opened = found.opened if found.opened > self.published_until else time
            found = found._replace(opened=opened, event=OPENED)
        self.open = None if found.event == CLOSED else found._replace(event=OPEN)
        return found

    def close(self, why: str) -> Incident | None:
        known, self.open = self.open, None
        return known and known._replace(event=CLOSED, why=why)
