"""Plays one recording's traffic through many plausible versions of a site."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.day_speed import DaySpeed, day_speed
from aepo.application.pipeline.fitted_site import FittedSite, even_normals
from aepo.application.pipeline.layout import partitions_of
from aepo.application.pipeline.mismatch import recorded_load
from aepo.application.pipeline.shown.assumed import with_what_is_shown
from aepo.application.pipeline.simulation import Load, Simulator, Trace
from aepo.application.pipeline.slowdowns import call_share, inferred_slowdowns, with_call_share
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.scaling.runbook import Runbook, starting_at
from aepo.domain.pipeline.site import Site

RUNS, _FEWEST_RUNS, _RUNS_FOR_SPEED = 49, 13, 25
_PARTITION_SECONDS = 100e6
# How one day differs from another, as standard deviations of logarithms. No fit can shrink these.
_SPEED, _REBALANCE, _START_DELAY, _COMMITS = 0.025, 0.25, 0.1, 0.25
_NINE_IN_TEN = 1.645


class Summary(NamedTuple):
    peak_lag: float
    mean_lag: float
    max_wait_s: float
    mean_consumers: float
    shed: float
    rescales: float


class Trials:
    """Run 0 is the site at its best values. The others add the fit's doubt and a day's luck."""

    def __init__(
        self,
        history: History,
        site: FittedSite,
        simulator: Simulator,
        *,
        start_consumers: int | None = None,
        infer_slowdowns: bool = True,
    ) -> None:
        site = with_what_is_shown(site, history)
        fitted = site.as_fitted()
        lingering = fitted.session_timeout * fitted.leaves_silently
        self.timeline = timeline = Timeline(history, fitted.members_per_pod, lingering)
        is_its_own = timeline.has_sizes and partitions_of(history) in (None, site.partitions)
        self._infers = infer_slowdowns and is_its_own and not site.speed_is_lower_bound
        self.site, self.simulator = site, simulator
        self.has_start = start_consumers is not None or timeline.has_sizes
        if start_consumers is None:
            start_consumers = int(timeline.sizes[0]) if timeline.has_sizes else 0
        self.start_consumers = start_consumers

        self._recorded = load = recorded_load(timeline, fitted)
        self.slowdowns: Floats | None = None
        """Inferred for each second, if the downstream time can't be read."""
        self.call_share = call_share(timeline, site, simulator) if timeline.has_sizes else None
        self._slower = load.downstream - fitted.downstream
        unread = timeline.downstream is None or not fitted.downstream
        if unread and infer_slowdowns and timeline.has_sizes and not site.speed_is_lower_bound:
            self.slowdowns = inferred_slowdowns(timeline, site, load, simulator)
            self._slower = (self.slowdowns - 1.0) * (fitted.downstream + fitted.own)
        self._plausible = site.plausible()
        if self.call_share is not None:
            self._plausible = [with_call_share(each, self.call_share) for each in self._plausible]

    @property
    def events(self) -> Floats:
        """The crashes, deploys and stuck partitions that every run meets."""
        return self._recorded.events

    @property
    def stuck(self) -> tuple[int, ...]:
        """The places of the partitions that were."""
        return tuple(sorted({int(it) for it in self.events[self.events[:, 1] == Event.STICK, 2]}))

    @property
    def runs(self) -> int:
        """A long recording has many surges, whose luck evens out within one run."""
        work = len(self.timeline.produced) * max(self.site.partitions, 12)
        return max(_FEWEST_RUNS, min(RUNS, int(_PARTITION_SECONDS / work) | 1))

    @cached_property
    def day_speed(self) -> DaySpeed | None:
        site, timeline = self.site, self.timeline
        slowed = self.slowdowns is not None and self.slowdowns.max() > 1
        if site.is_edited or slowed or not self._infers:
            return None
        return day_speed(timeline, self._on_any_day(_RUNS_FOR_SPEED), self.simulator)

    def sites(self, runs: int = RUNS) -> list[Site]:
        sites = self._on_any_day(runs)
        return self.day_speed.applied(sites) if self.day_speed else sites

    def _on_any_day(self, runs: int) -> list[Site]:
        random = np.random.default_rng(3)
        luck = np.vstack([np.zeros(4), even_normals(random, runs - 1, 4)])
        if self.site.speed_is_lower_bound:  # The recording rules out anything slower.
            luck[:, 0] = 0.0
        factors = np.exp(luck * (_SPEED, _REBALANCE, _START_DELAY, _COMMITS)).tolist()
        phases = [0.0, *((random.permutation(runs - 1) + 0.5) / (runs - 1 or 1)).tolist()]
        return [
            (site := self._plausible[run % len(self._plausible)])._replace(
                concurrency=site.concurrency * speed,
                rebalance=site.rebalance * rebalance,
                start_delay=site.start_delay * start_delay,
                commit_interval=site.commit_interval * commits,
                phase=phases[run],
            )
            for run, (speed, rebalance, start_delay, commits) in enumerate(factors)
        ]

    def load(self, site: Site, traffic: float = 1.0) -> Load:
        """By the recording's own shares, unless the site has other partitions or edited shares."""
        if not 0 < traffic < np.inf:
            raise InvalidInputError(f"traffic must be a factor above 0, not {traffic}")
        load, offered = self._recorded, self.timeline.offered
        if len(site.shares) != self.site.partitions or self.site.has_edited_shares:
            events = load.events[
                (load.events[:, 1] > Event.FREE) | (load.events[:, 2] < len(site.shares))
            ]
            load = Load(offered, load.downstream, load.first_lag, events=events)
        return replace(
            load,
            offered=offered if traffic == 1 else offered * traffic,
            downstream=np.maximum(site.downstream + self._slower, 0.0),
            first_lag=load.first_lag * traffic,
            first_lags=None if load.first_lags is None else load.first_lags * traffic,
        )

    def replayed(self, site: Site, every: int = 0) -> Trace:
        """What was really let in, with the group's recorded sizes."""
        timeline = self.timeline
        load = replace(self.load(site), offered=timeline.produced)
        trace = self.simulator.replay(site, load, timeline.sizes, every)
        return replace(trace, shed=float(timeline.history.shed[-1]))

    def run(self, site: Site, runbook: Runbook, traffic: float, every: int = 0) -> Trace:
        load = self.load(site, traffic)
        runbook = starting_at(runbook, float(self.timeline.history.times[0]))
        return self.simulator.run(site, load, runbook, self.start_consumers, every)

    def summary(self, trace: Trace) -> Summary:
        return Summary(
            float(trace.lag.max()),
            float(trace.lag.mean()),
            float(trace.wait.max()),
            float(trace.consumers.mean()),
            trace.shed,
            float(np.count_nonzero(trace.consumers[1:] != trace.consumers[:-1])),
        )


def spread(values: Floats, error: float) -> tuple[Floats, Floats, Floats]:
    """The low end, the middle and the high end of what the runs on the first axis gave.

    The ends are meant to hold the truth nine times in ten. `error` is the standard deviation of
    the logarithm of what the model itself gets wrong.
    """
    low, middle, high = np.quantile(values, (0.05, 0.5, 0.95), axis=0)
    margin = _NINE_IN_TEN * error
    below = np.hypot(middle - low, middle * -np.expm1(-margin))
    above = np.hypot(high - middle, middle * np.expm1(margin))
    return (
        np.maximum(np.minimum(middle - below, low), low * np.exp(-margin)),
        middle,
        middle + above,
    )
