"""Tells a noisy quantity's level and trend from its noise."""

from bisect import bisect_right
from math import exp, inf, sqrt
from typing import NamedTuple

_WINDOWS = (4.0, 8.0, 16.0, 32.0, 64.0)
_KEPT_SECONDS, _KEPT_ROWS = 130.0, 4
_NOISE_ROWS = 30
_DRIFT_SECONDS = 20.0
# The usual level follows a fall soon, and a rise only if it lasts. The peak does the reverse.
_USUAL_SECONDS = 600.0
# In a minute, this share of a surge is expected to pass, and a rise to add at most that share.
_PASSING, _MOST_RISE = 0.25, 0.05
# How many standard errors a difference must reach before it is believed.
_CHANGE, _TREND = 2.0, 2.5


class Level(NamedTuple):
    value: float
    trend: float
    """A second."""
    error: float
    """The standard error of `value`."""
    drift: float = 0.0
    """The trend of about the last minute, where `trend` is that of the latest change."""
    usual: float = 0.0
    """The level between surges."""
    peak: float = 0.0
    """The level of the latest surge, which fades."""

    def in_a_minute(self) -> float:
        """A surge tends to pass: a fall goes on down to the usual level, and a rise soon ends."""
        most = _MOST_RISE * self.value
        change = min(60.0 * self.drift, most) - _PASSING * max(self.value - self.usual, 0.0)
        return self.value + max(change, min(self.usual - self.value, -most))


class Smoother:
    """Averages over the longest recent stretch in which the quantity held still."""

    __slots__ = ("_counted", "_peak", "_rows", "_times", "_totals", "_usual", "_variance")

    def __init__(self, *, counted: bool) -> None:
        """A rate that is `counted` is at least as noisy as random arrivals."""
        self._counted = counted
        self._times, self._totals = [0.0], [0.0]
        self._variance, self._rows = 0.0, 0
        self._usual, self._peak = inf, 0.0

    def add(self, seconds: float, mean: float) -> None:
        """The quantity's mean over the latest `seconds`."""
        times, totals = self._times, self._totals
        time, total = times[-1] + seconds, totals[-1] + mean * seconds
        if len(times) > 1 and times[-1] - times[-2] < 1.0:
            times[-1], totals[-1] = time, total
            return
        times.append(time)
        totals.append(total)
        if len(times) >= _KEPT_ROWS:
            self._learn_noise(seconds)
        while len(times) > _KEPT_ROWS and times[1] < time - _KEPT_SECONDS:
            del times[0], totals[0]
        lately = self._mean(self._row_before(len(times) - 1, _DRIFT_SECONDS), -1)
        kept = exp(-seconds / _USUAL_SECONDS)
        self._usual = lately + kept * min(self._usual - lately, 0.0)
        self._peak = lately + kept * max(self._peak - lately, 0.0)

    def _mean(self, first: int, last: int) -> float:
        times, totals = self._times, self._totals
        return (totals[last] - totals[first]) / (times[last] - times[first])

    def _learn_noise(self, seconds: float) -> None:
        """From second differences, which a steady trend doesn't touch. A jump counts for little."""
        bend = self._mean(-2, -1) - 2.0 * self._mean(-3, -2) + self._mean(-4, -3)
        variance = bend * bend * seconds / 6.0
        if self._rows >= _KEPT_ROWS and self._variance:
            variance = min(variance, 6.0 * self._variance)
        self._rows = min(self._rows + 1, _NOISE_ROWS)
        self._variance += (variance - self._variance) / self._rows

    def _row_before(self, row: int, seconds: float) -> int:
        return max(0, min(row, bisect_right(self._times, self._times[row] - 0.9 * seconds)) - 1)

    def level(self) -> Level | None:
        times, last = self._times, len(self._times) - 1
        if not last:
            return None
        first = self._row_before(last, _WINDOWS[0])
        value, span = self._mean(first, last), times[last] - times[first]
        variance = max(self._variance, value if self._counted else 0.0)
        trend = 0.0
        for window in _WINDOWS[1:]:
            earlier = self._row_before(last, window)
            if earlier == first:
                continue
            older, older_span = self._mean(earlier, first), times[first] - times[earlier]
            noise = sqrt(variance / span + variance / older_span)
            change = value - older
            if abs(change) > _CHANGE * noise:
                believed = max(0.0, 1.0 - (_TREND * noise / change) ** 2)
                trend = believed * change * 2.0 / (span + older_span)
                break
            first, value, span = earlier, self._mean(earlier, last), span + older_span
        if trend and last - first > 1:
            # After a step, the stretch itself is flat, and only a ramp goes on through it.
            trend *= min(max(self._slope(first, last) / trend, 0.0), 1.0)
        value = max(value + trend * span / 2.0, value / 2.0)
        error = sqrt(variance / span)
        return Level(value, trend, error, self._drift(variance), self._usual, self._peak)

    def _slope(self, first: int, last: int) -> float:
        middle = (first + last) // 2
        change = self._mean(middle, last) - self._mean(first, middle)
        return change * 2.0 / (self._times[last] - self._times[first])

    def _drift(self, variance: float) -> float:
        times, last = self._times, len(self._times) - 1
        middle = self._row_before(last, _DRIFT_SECONDS)
        first = self._row_before(middle, _DRIFT_SECONDS)
        if first == middle:
            return 0.0
        change = self._mean(middle, last) - self._mean(first, middle)
        noise = variance / (times[last] - times[middle]) + variance / (times[middle] - times[first])
        believed = change**2 / (change**2 + noise) if change else 0.0
        return believed * change * 2.0 / (times[last] - times[first])
