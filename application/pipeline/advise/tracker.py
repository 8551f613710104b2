"""Keeps a site's model in step with a pipeline's rows, and learns how fast it works today."""

from math import exp, inf

import numpy as np

from aepo.application.pipeline.advise.condition import has_backlog
from aepo.application.pipeline.advise.goal import Estimate
from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.model import Model
from aepo.domain.pipeline.following import Interval
from aepo.domain.pipeline.scaling.projection import Situation
from aepo.domain.pipeline.site import message_seconds

_LONGEST_INTERVAL = 600.0
_SLOWEST, _FASTEST = 0.02, 50.0
# How soon what a backlog showed of the speed gives way: to a later backlog, and to the site.
_LEARNING_SECONDS, _FORGETTING_SECONDS = 20.0, 120.0
TREND_SECONDS = 8.0
_MOST_RELIEF = 2.0


class Tracker:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.speed = 1.0
        """How fast consumers work, as a multiple of what the site says."""
        self.showed_speed = False
        """Whether the latest row did."""
        self.busy = 0.0
        """How many consumers' worth of work there is."""
        self._queues = np.zeros(len(model.site.shares))
        self._last: Measures | None = None
        self._paused_for, self._settled_at = 0.0, -inf

    def change_to(self, model: Model) -> None:
        """To a site with the same partitions. The speed that the latest rows showed is kept."""
        call = self._last.downstream if self._last else None
        old, new = (
            message_seconds(
                site, self.busy, call.value if call and site.downstream else site.downstream
            )
            / site.concurrency
            for site in (self.model.site, model.site)
        )
        self.model, self.speed = model, self.speed * new / old

    def see(self, now: Measures, *, stalled: bool) -> Estimate:
        """For a row whose group size is known."""
        site, last, self._last = self.model.site, self._last, now
        call = now.downstream if site.downstream else None
        downstream = max(call.value, 1e-6) if call else site.downstream
        self.showed_speed = False
        if last is None or now.time - last.time > min(now.elapsed, _LONGEST_INTERVAL):
            queued = max(now.lag - now.produced_per_s * site.commit_interval / 2.0, 0.0)
            self._queues, self._paused_for = np.multiply(site.shares, queued), 0.0
        else:
            self._follow(last, now, downstream, learns=not stalled)
        situation = Situation(
            lag=now.lag,
            wait=now.wait,
            offered=now.offered.value,
            downstream=downstream,
            members=now.consumers or 0,
            paused_for=self._paused_for,
            speed=self.speed,
            offered_trend=now.offered.trend,
            downstream_trend=call.trend if call else 0.0,
            trend_for=TREND_SECONDS,
            relief=self._relief(now),
        )
        return Estimate(self.model, situation, self._queues)

    def _relief(self, now: Measures) -> float:
        site, offered = self.model.site, now.offered
        call = now.downstream if site.downstream else None
        if offered.trend > 0 or (call and call.trend > 0) or not offered.value:
            return 1.0
        relief = offered.value / max(offered.in_a_minute(), offered.value / 2.0)
        if call:
            relief *= (call.value + site.own) / (call.in_a_minute() + site.own)
        return min(max(relief, 1.0), _MOST_RELIEF)

    def _follow(self, last: Measures, now: Measures, downstream: float, *, learns: bool) -> None:
        site, produced = self.model.site, max(now.produced - last.produced, 0.0)
        past = Interval(
            now.elapsed,
            produced,
            downstream,
            self.speed,
            last.lag,
            now.lag,
            last.consumers or 0,
            now.consumers or 0,
            self._paused_for,
        )
        followed, self._queues = self.model.follow(past, self._queues)
        self._paused_for, self.busy = followed.paused_for, followed.busy
        if now.consumers != last.consumers:
            self._settled_at = now.time + 1.5 * site.rebalance + site.commit_interval
        if last.time < self._settled_at or not learns:
            return
        consumed, expected = (last.lag + produced - lag for lag in (now.lag, followed.lag))
        calm = produced / now.elapsed * (1.0 + 1.25 * site.commit_interval)
        if expected > 0 and (has_backlog(now, site.commit_interval) or followed.lag > calm):
            memory = max(_LEARNING_SECONDS, 4.0 * site.commit_interval)
            gain = 1.0 - exp(-now.elapsed / memory)
            self.speed *= 1.0 + gain * (min(max(consumed / expected, 0.0), 10.0) - 1.0)
            self.speed = min(max(self.speed, _SLOWEST), _FASTEST)
            self.showed_speed = True
        else:
            self.speed **= exp(-now.elapsed / _FORGETTING_SECONDS)
