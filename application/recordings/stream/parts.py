"""One part of a total, such as a partition's offset, kept up as its values come.

The rules are those of `recordings.counts` and `recordings.totals`, without the rows that follow.
"""

from math import inf, isnan, nan

from aepo.application.recordings.counts import ROWS_IN_A_GAP
from aepo.application.recordings.time_series import Kind, Labels, SeriesKey

_DUE = 0.99


class LastTwoSamples:
    """One reporter's last two values of one part."""

    __slots__ = ("before", "began", "changed", "heard", "key", "last", "touched")

    def __init__(self, key: SeriesKey) -> None:
        self.key = key
        self.heard = -inf
        """The time of its last report, though that may have had no value."""
        self.touched = -inf
        """When that came, on the clock by which series are forgotten."""
        self.before = self.last = (-inf, nan)
        self.began = self.changed = -inf
        """When it had its first value, and when it last had a new one."""

    def take(self, time: float, value: float) -> None:
        """Of one time's values the highest is kept."""
        self.heard = time
        if isnan(value):
            return
        if time > self.last[0]:
            if value != self.last[1]:
                self.began, self.changed = time if self.changed == -inf else self.began, time
            self.before, self.last = self.last, (time, value)
        elif value > self.last[1]:
            self.last = time, value

    def near(self, time: float) -> tuple[float, float]:
        """Its time and value, unless those already belong to the pipeline's next reading."""
        last = self.last
        if last[0] <= time or last[0] - time < time - self.before[0]:
            return last
        return self.before if self.before[0] - time < last[0] - self.before[0] else (-inf, nan)


class Part:
    """One pipeline's view of the reports that report the same thing."""

    __slots__ = (
        *("_counted", "_leader", "_pace", "_spacing", "_suspect", "_total", "fell", "reports"),
        *("is_a_pods", "level", "missing", "key", "time"),
    )

    def __init__(self, key: SeriesKey) -> None:
        self.key = key
        self.is_a_pods = bool(key.reporter) and not key.may_be_reported_twice
        """A pod that no longer reports its own count has gone, and counts nothing more."""
        self.reports: list[LastTwoSamples] = []
        self.time, self.level = -inf, nan
        self.missing = self.fell = False
        self._leader: LastTwoSamples | None = None
        self._suspect: tuple[float, float] | None = None
        self._total = self._counted = self._pace = self._spacing = 0.0

    def read_level(self, now: float) -> float:
        """The last value stands until another comes."""
        time, value = self._newest(now)
        if is_fresh := time > self.time:
            self._moved(time, value)
        self.missing = not is_fresh and self._is_due(now)
        return self.level

    def read_rise(self, now: float) -> float:
        """What its count has gained since it was last asked. A missing one keeps its pace."""
        leader, self.fell = self._leader, False
        time, value = self._newest(now)
        if isnan(self.level) and self.is_a_pods and -inf < self.reports[0].before[0] < time:
            self._moved(*self.reports[0].before)  # Its first value came just after its reading.
            leader = self._leader
        if is_fresh := time > (self._suspect[0] if self._suspect else self.time):
            if isnan(self.level):
                self._moved(time, value)
            elif self.key.kind is Kind.COUNTER and leader is not self._leader:
                self._rose(time, value, self._pace * (time - self.time))
            else:
                self._count(time, value)
        self.missing = not is_fresh and self._is_due(now)
        total = self._total + self._unseen(now)
        rise, self._counted = total - self._counted, total
        return rise

    def offset(self, now: float) -> float:
        """Where it stands, after `read_rise`."""
        return self.level + self._unseen(now)

    @property
    def is_doubted(self) -> bool:
        """Whether it has just fallen, which may still be a bad scrape."""
        return self._suspect is not None

    @property
    def about(self) -> Labels:
        return (self._leader or self.reports[0]).key.about

    def _unseen(self, now: float) -> float:
        return self._pace * (now - self.time) if self._pace and now > self.time else 0.0

    def _is_due(self, now: float) -> bool:
        return now - self.time >= _DUE * self._spacing

    def _newest(self, now: float) -> tuple[float, float]:
        if len(self.reports) == 1:
            self._leader = self.reports[0]
            return self._leader.near(now)
        nearest = {report: report.near(now) for report in self.reports}
        fresh = {report: sample for report, sample in nearest.items() if sample[0] > self.time}
        if not fresh:
            return -inf, nan
        if self.key.kind is not Kind.COUNTER:  # A dead reporter's last value is only repeated.
            self._leader = max(fresh, key=lambda it: (it.changed, fresh[it][1]))
        elif self._leader not in fresh:
            self._leader = max(fresh, key=fresh.__getitem__)
        return fresh[self._leader]

    def _count(self, time: float, value: float) -> None:
        if self.key.kind is Kind.RATE:
            seconds = time - self.time
            is_gap = 0 < ROWS_IN_A_GAP * self._spacing < seconds
            self._rose(time, value, ((self.level + value) / 2 if is_gap else value) * seconds)
            return
        if value < self.level and self._suspect:
            # What passed during a fall wasn't seen, so the pace before it stands in.
            fell_at, fell_to = self._suspect
            least = fell_to if self.key.kind is Kind.COUNTER else 0.0
            self._total += max(self._pace * (fell_at - self.time), least)
            self._moved(fell_at, fell_to)
            self.fell = True
        if value < self.level:  # If the next row undoes it, it was a bad scrape.
            self._suspect = time, value
        else:
            self._rose(time, value, value - self.level)

    def _rose(self, time: float, value: float, rise: float) -> None:
        self._total += rise
        self._pace = 0.0 if self.is_a_pods else rise / (time - self.time)
        self._moved(time, value)

    def _moved(self, time: float, value: float) -> None:
        if self.time > -inf:
            self._spacing = usual_spacing(self._spacing, time - self.time)
        self.time, self.level, self._suspect = time, value, None


def usual_spacing(usual: float, latest: float) -> float:
    """Seconds between readings, or zero while that isn't known. One gap hardly changes it."""
    return min(latest, 1.25 * usual) if usual else latest
