"""`--site auto`: a site that is learned from one pipeline's rows as they come.

It can't see how long a new consumer takes to start.
"""

from collections import deque
from math import exp, inf
from statistics import median

import numpy as np

from aepo.application.pipeline.advise.condition import calm_wait
from aepo.application.pipeline.advise.measures import Measures
from aepo.domain.pipeline.site import Site, first_partition

ASSUMED_START_DELAY, ASSUMED_REBALANCE = 30.0, 5.0
# Kafka's default. Rarer commits show as rows with none.
_LONGEST_UNSEEN_COMMITS = 5.0
# The seconds of backlog that make a sample of the speed, and that are remembered.
_SAMPLE_SECONDS, _MEMORY_SECONDS = 8.0, 1800.0
# Sizes must differ by about this share before they say anything of crowding.
_SIZES_APART = 0.15
_LEAST_OWN = 0.05
# The share of a message's work that fewer consumers may be expected to save.
_MOST_CROWDING = 0.3
_JAVA_BATCH = 500.0
_SURGE = 1.2


class SiteLearner:
    def __init__(self) -> None:
        self._last: Measures | None = None
        self._calm_waits: deque[float] = deque(maxlen=15)
        self._pauses: deque[float] = deque(maxlen=5)
        self._settled_at = -inf
        self._seconds = self._consumed = self._worked = self._pause = 0.0
        self._kept_up = inf
        """The traffic of the last calm row, until the backlog after it has given a sample."""
        self._batch = 0.0
        """The most that a partition's commit moved, once members were seen to take turns."""
        self._concurrency = self._downstream = 0.0
        # Weighted sums of 1, x, y, xx and xy: y is a message's work while x others are busy.
        self._sums = [0.0] * 5
        self.commit_interval = _LONGEST_UNSEEN_COMMITS

    @property
    def rebalance(self) -> float:
        return median(self._pauses) if self._pauses else ASSUMED_REBALANCE

    def time_silences(self, now: Measures, seen: float | None, rebalancing_for: float) -> None:
        """A silence lasted about one row longer than the rows show."""
        if rebalancing_for:
            self._pause = rebalancing_for + now.spacing
        elif self._pause:
            self._pauses.append(self._pause)
            self._pause = 0.0
        if now.wait < _LONGEST_UNSEEN_COMMITS and now.consumed_per_s > 0.9 * now.produced_per_s:
            self._calm_waits.append(now.wait)
        if seen and seen > 1.5 * now.spacing:
            self.commit_interval = seen
        elif self._calm_waits:
            # Rows and commits may keep step, so that the usual wait is far below the interval.
            longest = max(2.0 * median(self._calm_waits), *self._calm_waits)
            self.commit_interval = min(longest, _LONGEST_UNSEEN_COMMITS)

    def see(
        self, now: Measures, partitions: int, busy: float | None, *, learns: bool
    ) -> Site | None:
        """A new site, each time a backlog has shown more. `busy` is from the last one's model."""
        last, self._last = self._last, now
        if last is None or now.consumers != last.consumers:
            self._settled_at = now.time + 1.5 * self.rebalance if last else -inf
        # What is plain in this row bears out a wait in the last, in which a surge may have begun.
        behind = last and last.wait > self._calm_wait(last) and self._is_behind(now)
        if last and not self._is_behind(now) and now.consumed_per_s:
            self._kept_up = min(now.consumed_per_s, now.produced_per_s)
        if not (last and behind and now.consumers) or last.time < self._settled_at or not learns:
            self._seconds = self._consumed = self._worked = 0.0
            return None
        self._seconds += now.elapsed
        self._consumed += now.committed
        members = min(now.consumers * now.members_per_pod, partitions)
        self._worked += now.elapsed * (self._working(last, now, members) or busy or members)
        if self._seconds < max(_SAMPLE_SECONDS, 2.0 * self.commit_interval):
            return None
        seconds, consumed, busy = self._seconds, self._consumed, self._worked / self._seconds
        self._seconds = self._consumed = self._worked = 0.0
        kept_up, self._kept_up = self._kept_up, inf
        # As a surge begins the batches grow, so that the commits fall behind the work.
        is_onset = consumed / seconds < kept_up < now.produced_per_s / _SURGE
        if consumed < 1.0 or is_onset:
            return None
        call = now.downstream.value if now.downstream else self._downstream
        self._add_sample(seconds, members if now.queues else busy, busy * seconds / consumed, call)
        return self._site(partitions, now.members_per_pod)

    def _calm_wait(self, now: Measures) -> float:
        return calm_wait(max(self.commit_interval, min(now.spacing, _LONGEST_UNSEEN_COMMITS)))

    def _is_behind(self, now: Measures) -> bool:
        """Where messages are sparse, a wait that is shorter than a row may be far too long."""
        calm = self._calm_wait(now)
        is_plain = now.wait > now.spacing + calm or now.lag > calm * now.offered.value
        return is_plain and now.wait > calm

    def _working(self, last: Measures, now: Measures, members: int) -> float:
        """How many members' worth of work was done, by the pace of those that were behind."""
        before, after = last.queues, now.queues
        if before is None or after is None or after.arrived is None:
            return 0.0
        done = (before.lags + after.arrived - after.lags).clip(0.0)
        behind = np.minimum(before.waits, after.waits) > calm_wait(self.commit_interval)
        if done[behind].any() and not done[behind].all():
            self._batch = min(max(self._batch, float(done.max())), _JAVA_BATCH)
        firsts = [first_partition(member, members, len(done)) for member in range(members)]
        by_member = np.add.reduceat(done, firsts)[np.logical_or.reduceat(behind, firsts)]
        return min(float(done.sum() / by_member.mean()), members) if by_member.any() else 0.0

    def _add_sample(self, weight: float, busy: float, each: float, call: float) -> None:
        """`each` is a consumer's seconds for a message."""
        if not self._concurrency:
            self._concurrency, self._downstream = max(1.0, (1 + _LEAST_OWN) * call / each), call
        call = call if self._downstream else 0.0
        self._downstream = min(self._downstream, call or inf)
        others, work = max(busy - 1.0, 0.0), each * self._concurrency - call
        kept, terms = exp(-weight / _MEMORY_SECONDS), (1.0, others, work, others**2, others * work)
        self._sums = [kept * old + weight * new for old, new in zip(self._sums, terms, strict=True)]

    def _site(self, partitions: int, members_per_pod: int) -> Site:
        _, x, y, xx, xy = (total / self._sums[0] for total in self._sums)
        y = max(y, _LEAST_OWN * self._downstream, 1e-12)
        slope = (xy - x * y) / (xx - x * x + (_SIZES_APART * (x + 1.0)) ** 2)
        crowding = min(max(slope, 0.0), _MOST_CROWDING * y / max(x, 1.0))
        return Site(
            (1.0 / partitions,) * partitions,
            self._concurrency,
            self._downstream,
            y - crowding * x,
            crowding,
            start_delay=ASSUMED_START_DELAY,
            rebalance=self.rebalance,
            commit_interval=self.commit_interval,
            members_per_pod=members_per_pod,
            max_poll_records=max(self._batch, 1.0),
            fetch_records=inf if self._batch else 1.0,
            prefetches=not self._batch,
        )
