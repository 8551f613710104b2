"""Keeps a site's model in step with a group's rows, and learns how fast it works today."""

from math import exp, inf

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.advise.goal import Estimate
from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.model import ModelOf
from aepo.application.pipeline.advise.shape import Shape
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.pipeline.following import Followed, Interval
from aepo.domain.pipeline.scaling.projection import Situation
from aepo.domain.pipeline.site import Site, pause_seconds, seconds_a_message, sustainable_rate

_LONGEST_INTERVAL = 600.0
_SLOWEST, _FASTEST = 0.02, 50.0
# How soon what a backlog showed of the speed gives way: to a later backlog, and to the site.
_TIMED_SECONDS, _LEARNING_SECONDS, _FORGETTING_SECONDS = 5.0, 20.0, 120.0
# Members' own timers count in a calm group if they show at most this share of the usual speed,
# and in a backlog unless the commits move that many times as fast, as with a batch listener.
_CLEARLY_SLOWER, _MOST_APART, _LEAST_BUSY = 0.8, 2.5, 0.15
TREND_SECONDS = 8.0
_MOST_RELIEF, _SURGE = 2.0, 1.2


class Tracker:
    def __init__(
        self, site: Site, model_of: ModelOf, proven: tuple[float, int] | None = None
    ) -> None:
        """If the site's speed is a guess, `proven` is a rate and the size that kept up with it."""
        self.model, self._model_of, self._shape = model_of(site), model_of, Shape()
        self._is_guess = self._is_bound = proven is not None
        self._usual_speed = min(self._speed_for(*proven, site.downstream), 1.0) if proven else 1.0
        self.speed = self._usual_speed
        """How fast consumers work, as a multiple of what the site says."""
        self.showed_speed = False
        """Whether the latest row did."""
        self.busy = 0.0
        """How many members' worth of work there is."""
        self._heading_for = inf
        self._offsets = self._handled = 0.0
        self._lags: Floats = np.empty(0)
        self._last: Measures | None = None
        self._paused_until = self._settled_at = -inf

    def change_to(self, site: Site) -> None:
        """The shares, and the speed that the latest rows showed, are kept."""
        known, call = self.model.site, self._last.downstream if self._last else None
        old, new = (
            seconds_a_message(
                it, self.busy, call.value if call and it.downstream else it.downstream
            )
            for it in (known, site)
        )
        if len(known.shares) == len(site.shares):
            site = site._replace(shares=known.shares)
        self.model, self.speed = self._model_of(site), self.speed * new / old

    def see(self, now: Measures, snapshot: Snapshot, calm_wait: float, *, learns: bool) -> Estimate:
        """For a row whose group size is known."""
        if (site := self._shape.of(self.model.site, now)) is not self.model.site:
            self.model = self._model_of(site)
        last, self._last, self.showed_speed = self._last, now, False
        self._heading_for = inf
        call = now.downstream if site.downstream else None
        downstream = max(call.value, 1e-6) if call else site.downstream
        before = self._lags
        self._lags = now.queues.lags if now.queues else np.multiply(site.shares, now.lag)
        is_next = last and now.time - last.time <= min(now.elapsed, _LONGEST_INTERVAL)
        if last and is_next and len(before) == len(self._lags):
            followed = self._follow(last, now, before, downstream, calm_wait)
            # Members may have been idle until a surge began, and their batches have grown since.
            surged = last.wait <= calm_wait and now.produced_per_s > _SURGE * last.produced_per_s
            if surged and followed.consumed < followed.expected:
                learns = False
            elif now.wait <= calm_wait and followed.consumed < followed.expected:
                followed = followed._replace(expected=0.0)  # Nothing waits, so nobody is slow.
            if learns and last.time >= self._settled_at:
                self._learn(now, snapshot, followed, downstream)
        situation = Situation(
            lag=now.lag,
            wait=now.wait,
            offered=now.offered.value,
            downstream=downstream,
            pods=now.consumers or 0,
            paused_for=max(self._paused_until - now.time, 0.0),
            speed=min(self.speed, self._heading_for),
            offered_trend=now.offered.trend,
            downstream_trend=call.trend if call else 0.0,
            trend_for=TREND_SECONDS,
            relief=self._relief(now),
        )
        waits = now.queues.waits if now.queues else self._estimated_waits(now)
        return Estimate(self.model, situation, self._lags, waits, self._is_bound)

    def _estimated_waits(self, now: Measures) -> Floats:
        return now.wait * self._lags / (np.multiply(self.model.site.shares, now.lag) + 1e-9)

    def _speed_for(self, rate: float, pods: int, downstream: float) -> float:
        most = sustainable_rate(self.model.site, max(pods, 1), downstream)
        return max(rate / most, _SLOWEST) if most else 1.0

    def _relief(self, now: Measures) -> float:
        site, offered = self.model.site, now.offered
        call = now.downstream if site.downstream else None
        if offered.trend > 0 or (call and call.trend > 0) or not offered.value:
            return 1.0
        relief = offered.value / max(offered.in_a_minute(), offered.value / 2.0)
        if call:
            relief *= (call.value + site.own) / (call.in_a_minute() + site.own)
        return min(max(relief, 1.0), _MOST_RELIEF)

    def _batch_seconds(self, downstream: float) -> float:
        site = self.model.site
        batch = min(site.max_poll_records, self._lags.sum() / max(self.busy, 1.0))
        return float(batch) * seconds_a_message(site, self.busy, downstream) / self.speed

    def _follow(
        self, last: Measures, now: Measures, before: Floats, downstream: float, calm_wait: float
    ) -> Followed:
        site, pods = self.model.site, now.consumers or 0
        arrived = now.queues.arrived if now.queues else None
        total = now.lag if now.queues is None else -1.0
        past = Interval(now.elapsed, downstream, self.speed, pods, self.busy, calm_wait, total)
        if arrived is None:
            arrived = np.multiply(site.shares, now.arrived)
        followed, self._lags = self.model.follow(past, before, arrived, self._lags)
        self.busy = followed.busy
        if pods != last.consumers:
            # The change came, on average, halfway between the rows.
            pause = pause_seconds(site, pods - (last.consumers or 0)) + self._batch_seconds(
                downstream
            )
            self._paused_until = now.time + pause - now.elapsed / 2.0
            self._settled_at = now.time + 1.5 * pause + site.commit_interval
        return followed

    def _timed_speed(self, now: Measures, it: Snapshot, downstream: float, *, calm: bool) -> float:
        """By the members' own timers, or 0. They count no markers, so their count is scaled."""
        if not (it.busy and it.handled_per_s) or it.busy_is_upper_bound or it.busy < _LEAST_BUSY:
            return 0.0
        if calm:
            kept = exp(-now.elapsed / _FORGETTING_SECONDS)
            self._offsets = kept * self._offsets + now.arrived / now.elapsed
            self._handled = kept * self._handled + it.handled_per_s
        working = it.busy * (now.consumers or 0) * now.members_per_pod
        if not (working and self._handled):
            return 0.0
        handled = it.handled_per_s * self._offsets / self._handled
        return handled / working * seconds_a_message(self.model.site, working, downstream)

    def _learn(self, now: Measures, it: Snapshot, followed: Followed, downstream: float) -> None:
        timed = self._timed_speed(now, it, downstream, calm=not followed.expected)
        if followed.expected > 0:
            shown = self.speed * min(max(followed.consumed / followed.expected, 0.0), 10.0)
            # Commits come a batch at a time, so a row holds one more or one fewer by chance.
            steps = max(2.0 * self.model.site.commit_interval, self._batch_seconds(downstream))
            memory = max(_LEARNING_SECONDS, 2.0 * steps)
            if timed > shown / _MOST_APART:
                shown, memory = timed, _TIMED_SECONDS
        elif 0.0 < timed < _CLEARLY_SLOWER * self._usual_speed:
            shown, memory = timed, _TIMED_SECONDS
        else:
            if self._is_guess:
                kept_up = self._speed_for(now.offered.value, now.consumers or 0, downstream)
                self.speed = self._usual_speed = max(self._usual_speed, kept_up)
            kept = exp(-now.elapsed / (_LEARNING_SECONDS if timed else _FORGETTING_SECONDS))
            self.speed = self._usual_speed * (self.speed / self._usual_speed) ** kept
            return
        was_usual = self.speed >= _CLEARLY_SLOWER * self._usual_speed
        self.speed += (1.0 - exp(-now.elapsed / memory)) * (shown - self.speed)
        self.speed, self.showed_speed = min(max(self.speed, _SLOWEST), _FASTEST), True
        if shown < self.speed < _CLEARLY_SLOWER * self._usual_speed:
            # The estimate trails a slowdown, and a second rebalance would cost more than a pod.
            # The first row that shows one is likely to hold only a part of it.
            self._heading_for = max((self.speed + shown) / 2.0 * (not was_usual), 0.8 * self.speed)
        if self._is_guess:
            self._usual_speed = self.speed
            self._is_bound &= now.wait <= max(now.spacing, 2.0 * self.model.site.commit_interval)
