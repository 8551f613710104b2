"""One group's incidents as its rows come, each with its cause and in words."""

from aepo.application.pipeline.advise.goal import View
from aepo.application.pipeline.advise.outlook import Condition
from aepo.application.pipeline.incidents.window import ROWS_AFTER, RecentRows, Window
from aepo.application.pipeline.incidents.wording import explained, named
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.words import duration, figure
from aepo.domain.pipeline.monitoring.causes import Cause
from aepo.domain.pipeline.monitoring.incidents import (
    CALM_SECONDS,
    CLOSED,
    OPEN,
    OPENED,
    UPDATED,
    Incident,
    IncidentTracker,
    Pace,
    Trouble,
)

_LEAST_PATIENCE_SECONDS, _MISSED_READINGS = 60.0, 4


def patience(spacing: float) -> float:
    """For how long a series may have no reading before that is news."""
    return max(_LEAST_PATIENCE_SECONDS, _MISSED_READINGS * spacing)


def silence_in(snapshot: Snapshot, spacing: float) -> str:
    """A sentence, if some of its offsets have stopped while other series go on."""
    if snapshot.silent_s <= patience(spacing) or snapshot.inactive:
        return ""
    silent = [it.name for it in snapshot.by_partition if it.silent_s > patience(spacing)]
    which = named(silent) if 0 < len(silent) < len(snapshot.by_partition) else "its offsets"
    since = duration(round(snapshot.silent_s))
    return f"There has been no reading of {which} for {since}, so what waits there isn't known."


class Incidents:
    """An incident's `why` is of the present row. Its cause is from the rows around its opening."""

    def __init__(self, max_wait: float, recent: RecentRows) -> None:
        self._limit, self._tracker, self._recent = max_wait, IncidentTracker(max_wait), recent
        self._pace = Pace(0.0, 0.0)
        self._rows: RecentRows | None = None
        self._most_rows = 0

    def unread(self, snapshot: Snapshot) -> Incident | None:
        """A row with no reading changes nothing, until there have been too many."""
        if not (why := silence_in(snapshot, self._pace.spacing)):
            return self._tracker.open
        incident = self._tracker.see(snapshot.time, 0.0, 0.0, self._pace, Trouble.SILENT)
        return incident and self._kept(incident._replace(why=why))

    def see(self, view: View) -> Incident | None:
        now, tracker, snapshot = view.measures, self._tracker, view.snapshot
        pace = self._pace = Pace(now.spacing, view.commit_interval)
        wait = 0.0 if view.state is Condition.INACTIVE else now.wait
        trouble, stuck = (
            tracker.trouble(now.time, wait, pace),
            view.obstacle and view.obstacle.stuck,
        )
        if view.state is Condition.STALLED:
            trouble = Trouble.STALLED
        elif silence_in(snapshot, now.spacing):
            trouble = Trouble.SILENT
        longest = tracker.open.longest_wait_s if tracker.open else 0.0
        if (incident := tracker.see(now.time, wait, now.lag, pace, trouble)) is None:
            return None
        if incident.event == CLOSED:
            why = f"The wait has been well under {self._limit:g} s for {CALM_SECONDS / 60:g} min."
            return incident._replace(why=why)
        told = incident.cause
        if wait > longest and told not in (Cause.STUCK_PARTITION, Cause.HOT_PARTITION):
            incident = incident._replace(partition=stuck or snapshot.slowest)
        if window := self._window(incident, view):
            incident = explained(incident, window)
        if incident.event == OPEN and incident.cause is not told:
            incident = incident._replace(event=UPDATED)
        return self._kept(incident._replace(why=self._why(trouble, view)))

    def _kept(self, incident: Incident) -> Incident:
        self._tracker.open = incident._replace(event=OPEN)
        return incident

    def _window(self, incident: Incident, view: View) -> Window | None:
        """The rows that tell the cause, each time that there is one more of them."""
        if incident.event == OPENED:
            self._rows, self._most_rows = self._recent.copy(), len(self._recent) + ROWS_AFTER
            return self._rows.window()
        rows, it = self._rows, view.snapshot
        if rows is None or not rows.add(it, view.measures.lag, it.produced or 0.0, self._most_rows):
            return None
        if len(rows) < 2 or len(rows) >= self._most_rows:  # The partitions changed, or it is full.
            self._rows = None
        return rows.window()

    def _why(self, trouble: Trouble, view: View) -> str:
        now, slowest = view.measures, view.snapshot.slowest
        if trouble is Trouble.SILENT:
            return silence_in(view.snapshot, now.spacing)
        where = f" in {slowest}" if slowest else ""
        wait, limit = f"The wait is {figure(now.wait)} s{where}", f"the limit of {self._limit:g} s"
        if trouble is Trouble.STALLED:
            if view.obstacle and view.obstacle.stuck:
                return f"{wait}, and nothing is being committed there."
            return f"Nothing is being committed, and {now.lag:,.0f} messages are waiting."
        if trouble is Trouble.NONE:
            return (
                f"{wait}. The incident closes after {CALM_SECONDS / 60:g} min well under {limit}."
            )
        return f"{wait}, {'over' if trouble is Trouble.BREACH else 'and near'} {limit}."
