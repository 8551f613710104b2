"""What a pipeline's snapshots show without any model: its wait and its rates."""

from bisect import bisect_right
from collections import deque
from math import exp
from statistics import median_low
from typing import NamedTuple

from aepo.application.pipeline.advise.smoothing import Level, Smoother

RATE_SECONDS = 10.0
# A size or a downstream time that isn't read again is trusted for this long.
STALE_SECONDS = 300.0
_SHEDDING_SECONDS = 20.0
_MOST_MARKS = 96
# Where the partitions aren't known, an idle group may show a lag of up to this.
_MOST_MARKERS = 256


class Row(NamedTuple):
    time: float
    lag: float
    produced: float


class Measures(NamedTuple):
    """Rates are a second, over the last `RATE_SECONDS` or the last two rows."""

    time: float
    elapsed: float
    """Since the row before. It is 0 for the first row, which has no rates."""
    spacing: float
    """The usual seconds between rows."""
    lag: float
    wait: float
    produced: float
    """Messages since any fixed moment."""
    produced_per_s: float
    consumed_per_s: float
    offered: Level
    consumers: int | None
    downstream: Level | None
    markers: float
    """The lag that an idle group may show, since a transaction leaves a marker in a partition."""
    admitted: float = 1.0
    """The share of the offered messages that was lately let in."""


class Measurer:
    def __init__(self) -> None:
        self._recent: deque[Row] = deque()
        self._spacings: deque[float] = deque(maxlen=5)
        # When the produced count stood where, back to the oldest message that is waiting.
        self._times: list[float] = []
        self._counts: list[float] = []
        self._offered, self._downstream = Smoother(counted=True), Smoother(counted=False)
        self._shed = self._first_rate = self._lately_offered = self._lately_shed = 0.0
        self._empty_at = self._called_at = self._sized_at = -float("inf")
        self._consumers: int | None = None
        self._markers, self._lag_at_commit = 1.0, 0.0

    def read(
        self,
        row: Row,
        shed: float,
        consumers: int | None,
        downstream: float | None,
        partitions: int | None,
    ) -> Measures:
        recent, time = self._recent, row.time
        last = recent[-1] if recent else row
        if elapsed := time - last.time:
            self._spacings.append(elapsed)
            offered = row.produced - last.produced + shed - self._shed
            self._offered.add(elapsed, max(offered, 0.0) / elapsed)
            kept = exp(-elapsed / _SHEDDING_SECONDS)
            self._lately_offered = kept * self._lately_offered + max(offered, 0.0)
            self._lately_shed = kept * self._lately_shed + max(shed - self._shed, 0.0)
        self._shed = shed
        markers = partitions or self._guess_markers(last, row)
        if consumers is not None or time - self._sized_at > STALE_SECONDS:
            self._consumers, self._sized_at = consumers, time
        if downstream is not None:
            if time - self._called_at > STALE_SECONDS:
                self._downstream = Smoother(counted=False)
            self._downstream.add(elapsed or 1.0, downstream)
            self._called_at = time
        if len(recent) > 1 and last.time - recent[-2].time < 0.5:
            recent.pop()
        recent.append(row)
        while len(recent) > 2 and recent[1].time <= time - 0.95 * RATE_SECONDS:
            recent.popleft()
        first, span = recent[0], time - recent[0].time or 1.0
        produced = max(row.produced - first.produced, 0.0) / span
        if not self._first_rate or first.time == self._times[0]:
            self._first_rate = produced
        return Measures(
            time,
            elapsed,
            median_low(self._spacings) if elapsed else 0.0,
            row.lag,
            self._wait(row, markers),
            row.produced,
            produced,
            max(produced - (row.lag - first.lag) / span, 0.0),
            self._offered.level() or Level(0.0, 0.0, 0.0),
            self._consumers,
            self._downstream.level() if time - self._called_at <= STALE_SECONDS else None,
            markers,
            max(1.0 - self._lately_shed / (self._lately_offered or 1.0), 0.0),
        )

    def _guess_markers(self, last: Row, row: Row) -> float:
        """A small lag that the last commit left, and to which nothing has been added since."""
        if row is last or row.produced - row.lag > last.produced - last.lag:
            self._lag_at_commit = row.lag
        elif row.lag == self._lag_at_commit <= _MOST_MARKERS and row.produced == last.produced:
            self._markers = max(row.lag, 1.0)
        return self._markers

    def _wait(self, row: Row, markers: float) -> float:
        times, counts = self._times, self._counts
        times.append(row.time)
        counts.append(row.produced)
        if row.lag <= markers:
            self._empty_at = row.time
        consumed = row.produced - row.lag
        after = bisect_right(counts, consumed)
        if after == len(counts):
            came = row.time
        elif after:
            part = (consumed - counts[after - 1]) / (counts[after] - counts[after - 1])
            came = times[after - 1] + part * (times[after] - times[after - 1])
        else:  # It came before the first row.
            came = times[0] - (counts[0] - consumed) / (self._first_rate or float("inf"))
        del times[: max(after - 2, 0)], counts[: max(after - 2, 0)]
        if len(times) > _MOST_MARKS:
            # The mark whose neighbours are nearest to each other tells the least.
            at = min(range(2, len(times) - 1), key=lambda at: times[at + 1] - times[at - 1])
            del times[at], counts[at]
        return row.time - max(came, self._empty_at)
