"""What a group's snapshots show without any model: its rates, its size and its surges."""

from collections import deque
from math import exp, inf, sqrt
from statistics import median_low
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.advise.smoothing import Level, Smoother
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline.monitoring.waits import TopicPartition

RATE_SECONDS = 10.0
# A size or a downstream time that isn't read again is trusted for this long.
STALE_SECONDS = 300.0
_SHEDDING_SECONDS = 20.0
# A surge is a rise in the traffic of half a minute over that of a minute before. It fades in days.
_SURGE_SECONDS, _SURGE_MEMORY_SECONDS = 28.0, 3 * 86_400.0


class _Row(NamedTuple):
    time: float
    produced: float
    consumed: float


class Queues(NamedTuple):
    """By partition."""

    names: tuple[TopicPartition, ...]
    ends: Floats
    lags: Floats
    waits: Floats
    arrived: Floats | None
    """Since the row before, if that had the same partitions."""


class Surges(NamedTuple):
    """In messages a second."""

    rise: float = 0.0
    """The most that the traffic has risen within a minute."""
    peak: float = 0.0

    def level_from(self, rate: float) -> float:
        """What a surge like those that were seen would bring this traffic to."""
        return max(min(rate + self.rise, self.peak), rate)


class Measures(NamedTuple):
    """Rates are a second, over the last `RATE_SECONDS` or the last two rows."""

    time: float
    elapsed: float
    """Since the row before. It is 0 for the first row, which has no rates."""
    spacing: float
    """The usual seconds between rows."""
    lag: float
    wait: float
    arrived: float
    """Messages since the row before. So is `committed`."""
    committed: float
    produced_per_s: float
    consumed_per_s: float
    offered: Level
    consumers: int | None
    """Pods."""
    members_per_pod: int
    downstream: Level | None
    queues: Queues | None
    surges: Surges
    admitted: float = 1.0
    """The share of the offered messages that was lately let in."""


class _SurgeWatch:
    def __init__(self, known: Surges) -> None:
        self.surges = self._known = known
        self._seen = Surges()
        self._seconds = self._messages = 0.0
        self._rates: deque[float] = deque(maxlen=2)

    def add(self, seconds: float, messages: float) -> None:
        self._seconds, self._messages = self._seconds + seconds, self._messages + messages
        if self._seconds < _SURGE_SECONDS:
            return
        rate, kept = self._messages / self._seconds, exp(-self._seconds / _SURGE_MEMORY_SECONDS)
        chance = 3.0 * sqrt(2.0 * rate / self._seconds)
        rise = rate - min(self._rates, default=rate)
        rise = rise * min(1.0, 60.0 / self._seconds) if rise > chance else 0.0
        self._seen = Surges(max(kept * self._seen.rise, rise), max(kept * self._seen.peak, rate))
        self.surges = Surges(*map(max, self._seen, self._known))
        self._rates.append(rate)
        self._seconds = self._messages = 0.0


class PodCounter:
    """Autoscalers count pods, and exporters count members, the dead among them."""

    def __init__(self, members_per_pod: int) -> None:
        self.members_per_pod = members_per_pod
        self._pods: int | None = None
        self._read_at = self._agreed_at = -inf

    def count(self, it: Snapshot) -> int | None:
        if it.members and it.replicas:
            each, rest = divmod(it.members, it.replicas)
            if not rest and (
                each == self.members_per_pod or it.time - self._agreed_at > STALE_SECONDS
            ):
                self.members_per_pod, self._agreed_at = each, it.time
        pods = it.replicas
        if pods is None and it.consumers is not None:
            pods = -(-it.consumers // self.members_per_pod)
        if pods is not None or it.time - self._read_at > STALE_SECONDS:
            self._pods, self._read_at = pods, it.time
        return self._pods


class Measurer:
    def __init__(self, members_per_pod: int, surges: Surges) -> None:
        self._recent: deque[_Row] = deque()
        self._spacings: deque[float] = deque(maxlen=5)
        self._offered, self._downstream = Smoother(counted=True), Smoother(counted=False)
        self._shed = self._lately_offered = self._lately_shed = 0.0
        self._called_at = -inf
        self.pods, self._surges = PodCounter(members_per_pod), _SurgeWatch(surges)
        self._queues: Queues | None = None

    def read(self, it: Snapshot, lag: float, produced: float) -> Measures:
        recent, time, queues = self._recent, it.time, self._queues_of(it)
        row = _Row(time, produced, produced - lag - it.skipped)
        last = recent[-1] if recent else row
        arrived = max(row.produced - last.produced, 0.0)
        if elapsed := time - last.time:
            self._spacings.append(elapsed)
            # What a rewind puts back in the queues is no traffic.
            new = arrived if queues is None or queues.arrived is None else queues.arrived.sum()
            self._add_traffic(elapsed, min(float(new), arrived), max(it.shed - self._shed, 0.0))
        self._shed = it.shed
        if it.downstream is not None:
            if time - self._called_at > STALE_SECONDS:
                self._downstream = Smoother(counted=False)
            self._downstream.add(elapsed or 1.0, it.downstream)
            self._called_at = time
        if len(recent) > 1 and last.time - recent[-2].time < 0.5:
            recent.pop()
        recent.append(row)
        while len(recent) > 2 and recent[1].time <= time - 0.95 * RATE_SECONDS:
            recent.popleft()
        first, span = recent[0], time - recent[0].time or 1.0
        return Measures(
            time,
            elapsed,
            median_low(self._spacings) if elapsed else 0.0,
            lag,
            it.wait or 0.0,
            arrived,
            row.consumed - last.consumed,
            max(row.produced - first.produced, 0.0) / span,
            max(row.consumed - first.consumed, 0.0) / span,
            self._offered.level() or Level(0.0, 0.0, 0.0),
            self.pods.count(it),
            self.pods.members_per_pod,
            self._downstream.level() if time - self._called_at <= STALE_SECONDS else None,
            queues,
            self._surges.surges,
            max(1.0 - self._lately_shed / (self._lately_offered or 1.0), 0.0),
        )

    def _add_traffic(self, seconds: float, produced: float, shed: float) -> None:
        self._offered.add(seconds, (produced + shed) / seconds)
        self._surges.add(seconds, produced + shed)
        kept = exp(-seconds / _SHEDDING_SECONDS)
        self._lately_offered = kept * self._lately_offered + produced + shed
        self._lately_shed = kept * self._lately_shed + shed

    def _queues_of(self, it: Snapshot) -> Queues | None:
        last, self._queues = self._queues, None
        if it.by_partition:
            names, *columns = zip(*it.by_partition, strict=True)
            ends, commits, waits = np.array(columns[:3])
            arrived = ends - last.ends if last and last.names == names else None
            # Where nothing waits, a lag is only transactions' markers.
            self._queues = Queues(names, ends, (ends - commits) * (waits > 0), waits, arrived)
        return self._queues
