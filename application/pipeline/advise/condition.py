"""Whether a pipeline is steady, growing, draining, rebalancing or stalled."""

from collections import deque
from math import inf
from statistics import median_low

from aepo.application.pipeline.advise.measures import RATE_SECONDS, Measures
from aepo.application.pipeline.advise.outlook import Condition

# Two 15 s scrapes, less their jitter.
LEAST_SILENCE = 28.0
# A silence that follows a change of size is a rebalance for at least this long, and at most that.
_LEAST_GRACE, _MOST_GRACE = 120.0, 300.0
_TIMES_USUAL = 3.0
# The lag must move by this share of the traffic to start growing or draining, and half to go on.
_MOVING = 0.08


def has_backlog(now: Measures, commit_interval: float) -> bool:
    """Even a group that keeps up shows the messages since its last commit."""
    return now.wait > 1.0 + 1.25 * commit_interval


class ConditionJudge:
    def __init__(self) -> None:
        self._last: Measures | None = None
        self._condition = Condition.STEADY
        self._silences: deque[float] = deque([0.0], maxlen=5)
        self._silent_since = 0.0
        self._resized_at = -inf
        self.silent_for = 0.0
        """The seconds for which a backlog has stood with no commit."""

    @property
    def usual_silence(self) -> float:
        """It is 0 if commits come more often than rows."""
        return median_low(self._silences)

    def judge(self, now: Measures, commit_interval: float, pause: float) -> Condition | None:
        last, self._last = self._last, now
        if last is None:
            self._silent_since = now.time
            return None
        if None not in (now.consumers, last.consumers) and now.consumers != last.consumers:
            self._resized_at = now.time
        committed = (now.produced - now.lag) - (last.produced - last.lag) >= 0.5
        if committed:
            self._silences.append(self.silent_for)
        if committed or last.lag <= last.markers or now.lag <= now.markers:
            self._silent_since = now.time
        self.silent_for = now.time - self._silent_since
        commits = max(commit_interval, self.usual_silence)
        if self._rebalancing(now, pause, commits):
            self._condition = Condition.REBALANCING
        elif self.silent_for >= max(LEAST_SILENCE, _TIMES_USUAL * (commits + pause)):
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
        moving = abs(net) > (least / 2.0 if way is self._condition else least)
        return way if moving else Condition.STEADY
