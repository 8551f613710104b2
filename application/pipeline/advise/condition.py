"""Whether a group is steady, growing, draining, rebalancing or stalled."""

from collections import deque
from math import inf

from aepo.application.pipeline.advise.measures import RATE_SECONDS, Measures
from aepo.application.pipeline.advise.outlook import Condition

# Two 15 s scrapes, less their jitter.
LEAST_SILENCE = 28.0
# A silence that follows a change of size is a rebalance for at least this long, and at most that.
_LEAST_GRACE, _MOST_GRACE = 120.0, 300.0
_TIMES_USUAL = 3.0
# The lag must move by this share of the traffic to start growing or draining, and half to go on.
_MOVING = 0.08
# One partition's trouble hardly shows in the totals, so its wait is watched for this long.
_WAIT_SECONDS = 60.0


def calm_wait(commit_interval: float) -> float:
    """Even a group that keeps up shows the messages since its last commit."""
    return 1.0 + 1.25 * commit_interval


def has_backlog(now: Measures, commit_interval: float) -> bool:
    return now.wait > calm_wait(commit_interval)


class ConditionJudge:
    def __init__(self) -> None:
        self._last: Measures | None = None
        self._condition = Condition.STEADY
        self._waits: deque[tuple[float, float]] = deque()
        self._silent_since = 0.0
        self._resized_at = -inf
        self.silent_for = 0.0
        """The seconds for which a message has waited with no commit."""

    def judge(
        self, now: Measures, commits: float, pause: float, *, timed: bool
    ) -> Condition | None:
        """`commits` is their interval, or the longest likely one if it isn't `timed`."""
        last, self._last, waits = self._last, now, self._waits
        waits.append((now.time, now.wait))
        while len(waits) > 2 and waits[1][0] <= now.time - _WAIT_SECONDS:
            waits.popleft()
        if last is None:
            self._silent_since = now.time
            return None
        if None not in (now.consumers, last.consumers) and now.consumers != last.consumers:
            self._resized_at = now.time
        if now.committed >= 0.5 or not (last.wait and now.wait):
            self._silent_since = now.time
        self.silent_for = now.time - self._silent_since
        usual = _TIMES_USUAL * (commits + pause) if timed else commits + pause
        if self._rebalancing(now, pause, commits):
            self._condition = Condition.REBALANCING
        elif self.silent_for >= max(LEAST_SILENCE, usual):
            self._condition = Condition.STALLED
        else:
            self._condition = self._direction(now, commits)
        return self._condition

    def _rebalancing(self, now: Measures, pause: float, commits: float) -> bool:
        since = now.time - self._resized_at
        if not now.consumers or (self._condition is Condition.STALLED and self.silent_for):
            return False
        grace = max(_LEAST_GRACE, _TIMES_USUAL * (pause + commits))
        # The silence must have begun with the change, or it has another cause.
        with_it = since - self.silent_for <= pause + 2.0 * now.spacing
        silent = commits < self.silent_for < max(_MOST_GRACE, grace) and with_it
        return since <= pause or (silent and since < grace)

    def _direction(self, now: Measures, commits: float) -> Condition:
        if not has_backlog(now, commits):
            return Condition.STEADY
        net = now.produced_per_s - now.consumed_per_s
        way = Condition.GROWING if net > 0 else Condition.DRAINING
        # A commit that falls just inside or outside the rates' window moves them by this share.
        jitter = min(0.5 * commits / max(RATE_SECONDS, now.spacing), 0.9)
        least = (_MOVING + jitter) * max(now.produced_per_s, now.consumed_per_s)
        if abs(net) > (least / 2.0 if way is self._condition else least):
            return way
        then, waited = self._waits[0]
        if abs(rise := now.wait - waited) <= max(_MOVING * (now.time - then), commits):
            return Condition.STEADY
        return Condition.GROWING if rise > 0 else Condition.DRAINING
