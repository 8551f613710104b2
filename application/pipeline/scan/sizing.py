"""How much more traffic a group could take, and the least size for some traffic."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import ceil, exp, sqrt

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.fitted_site import MAX_PARTITIONS, FittedSite
from aepo.application.pipeline.layout import with_partitions
from aepo.application.pipeline.scan.results import Advice
from aepo.application.pipeline.settings import CLIENT
from aepo.application.pipeline.simulation import Load, Simulator
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.history import History
from aepo.domain.pipeline.scaling.runbook import Runbook, starting_at
from aepo.domain.pipeline.site import Site, pause_seconds, sustainable_rate, useful_pods

BUSIEST_SHARE = 0.85
"""Of its time, in the busiest quarter of an hour. A member that works more is at risk."""
QUARTER_HOUR = 900.0
MOST_HEADROOM = 100.0
_WHOLE_SECONDS, _BEFORE_SECONDS, _AFTER_SECONDS = 5400.0, 1800.0, 900.0
_HEADROOM_PRECISION = 1.03
_MORE_PARTITIONS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
# How far towards the slowest of the plausible sites a size must hold. Beyond the sizes that were
# seen, those sites differ by what is only believed of contention, so less is asked.
_CAUTION, _CAUTION_BEYOND = 0.92, 0.75
_NINE_IN_TEN = 1.645
_AUTOSCALERS_STEP = 15.0


def sustained(times: Floats, count: Floats, seconds: float) -> Floats:
    """For each row, the count's rise a second over the time before it, or over all the rows."""
    seconds = min(seconds, times[-1] - times[0])
    ends = np.maximum(times, times[0] + seconds)
    rises = np.interp(ends, times, count) - np.interp(ends - seconds, times, count)
    return np.asarray(rises / seconds)


def busiest_stretches(history: History, calm_wait: float) -> list[History]:
    """A size that holds at the peaks and at the longest wait holds on the rest of the day."""
    times, offered = history.times, history.produced + history.shed
    if times[-1] - times[0] <= _WHOLE_SECONDS:
        return [history]
    long, short = (sustained(times, offered, it) for it in (QUARTER_HOUR, 60.0))
    rows = [int(long.argmax())]
    if short.max() > 1.1 * short[np.abs(times - times[rows[0]]) < QUARTER_HOUR].max():
        rows.append(int(short.argmax()))
    if history.waits.max() > 2 * calm_wait:
        rows.append(int(history.waits.argmax()))
    spans: list[list[float]] = []
    for time in sorted(times[rows]):
        if spans and time - _BEFORE_SECONDS <= spans[-1][1]:
            spans[-1][1] = time + _AFTER_SECONDS
        else:
            spans.append([time - _BEFORE_SECONDS, time + _AFTER_SECONDS])
    edges = (np.searchsorted(times, it).clip(max=len(times) - 1).tolist() for it in spans)
    return [history.rows(max(min(first, last - 1), 0), last) for first, last in edges]


class Sizing:
    def __init__(
        self, timelines: Sequence[Timeline], site: FittedSite, simulator: Simulator, limit: float
    ) -> None:
        self._timelines, self._fitted, self._simulator = timelines, site, simulator
        self.likely = site.best()
        # A wait between two commits is no breach.
        self._limit = max(limit, 1.5 * self.likely.commit_interval + 2.0)
        self.rate = max(
            float(sustained(it.rows, it.history.produced + it.history.shed, QUARTER_HOUR).max())
            for it in timelines
        )
        """Messages a second in the busiest quarter of an hour."""

    @cached_property
    def _stretches(self) -> list[Trials]:
        infer = self._fitted.speed_from == "backlog"
        return [
            Trials(stretch, self._fitted, self._simulator, infer_slowdowns=infer)
            for timeline in self._timelines
            for stretch in busiest_stretches(timeline.history, timeline.calm_wait)
            if np.isfinite(stretch.consumers).any()
        ]

    @cached_property
    def _plausible(self) -> list[Site]:
        """Members that take their partitions in turns wait longest."""
        site = self._fitted
        return (site.with_settings({CLIENT: "java"}) if site.assumes(CLIENT) else site).plausible()

    def busy(self) -> float:
        """The busiest member's share of work, at the sizes that the group had."""
        most = 0.0
        for timeline in self._timelines:
            sizes, at = np.unique(timeline.row_sizes.clip(1), return_inverse=True)
            rates = np.array([self.capacity(self.likely, it) for it in sizes.tolist()])[at]
            work = np.diff(timeline.history.produced) / np.maximum(rates[1:], rates[:-1])
            shares = sustained(timeline.rows, np.append(0.0, work.cumsum()), QUARTER_HOUR)
            most = max(most, float(shares.max()))
        return most

    @staticmethod
    def capacity(site: Site, pods: int) -> float:
        return sustainable_rate(site, pods, site.downstream)

    def headroom(self, run: Runbook | int | None) -> float:
        """Under a runbook, at a fixed size, or with the recorded sizes."""

        def keeps(traffic: float) -> bool:
            return self._longest_wait(self.likely, run, traffic) <= self._limit

        guess = self.capacity(self.likely, run) / self.rate if isinstance(run, int) else 1.0
        return _highest(keeps, min(max(guess, 1 / MOST_HEADROOM), MOST_HEADROOM))

    def advice(self, traffic: float, now: int) -> Advice | None:
        """`now` is the most pods that the group has had."""
        partitions = len(self.likely.shares)
        choices = [it * partitions for it in _MORE_PARTITIONS if it * partitions <= MAX_PARTITIONS]
        tight = None
        for is_cautious in (True, False):
            for count in choices:
                pods, has_room = self._least_size(count, traffic, now, is_cautious=is_cautious)
                if pods and has_room:
                    return self._advice(pods, count, now)
                tight = tight or (pods and self._advice(pods, count, now))
        return tight or None

    def _least_size(
        self, partitions: int, traffic: float, now: int, *, is_cautious: bool
    ) -> tuple[int, bool]:
        """Or 0. And whether its busiest member has time to spare."""
        likely, rate = with_partitions(self.likely, partitions), self.rate * traffic
        sizes, most = [], 0.0
        for pods in range(1, useful_pods(likely) + 1):
            # Under the range assignor, most sizes leave the busiest member as it was.
            if (capacity := self.capacity(likely, pods)) > max(most * 1.001, rate):
                sizes.append(pods)
            most = max(most, capacity)
        roomy = [it for it in sizes if BUSIEST_SHARE * self.capacity(likely, it) >= rate]
        margin = exp(_NINE_IN_TEN * self._fitted.model_error)

        def keeps(pods: int) -> bool:
            site = self._slow_site(partitions, pods, now) if is_cautious else likely
            if self.capacity(site, pods) < rate:
                return False
            calm = site.commit_interval
            return (self._longest_wait(site, pods, traffic) - calm) * margin + calm <= self._limit

        return _first(roomy or sizes[-1:], keeps), bool(roomy)

    def _slow_site(self, partitions: int, pods: int, now: int) -> Site:
        sites = [with_partitions(it, partitions) for it in self._plausible]
        sites.sort(key=lambda it: -self.capacity(it, pods))
        return sites[round((_CAUTION if pods <= now else _CAUTION_BEYOND) * (len(sites) - 1))]

    def _advice(self, pods: int, partitions: int, now: int) -> Advice:
        if pods <= now and partitions == len(self.likely.shares):
            return Advice(pods, partitions)
        site, start = self.likely, self._fitted.estimates["start_delay"].high
        joining = max(pods - now, 1) * site.members_per_pod
        # Pods may come in two waves, and what waited in their rebalances must drain.
        settling = 2 * pause_seconds(site, joining) / (1 - BUSIEST_SHARE)
        seconds = _AUTOSCALERS_STEP + start + settling
        return Advice(pods, partitions, 30.0 * ceil(seconds / 30))

    def _longest_wait(self, site: Site, run: Runbook | int | None, traffic: float) -> float:
        longest = 0.0
        for trials in self._stretches:
            # What it inherited, and the mishaps of that day, are not the size's doing.
            whole, timeline = trials.load(site, traffic), trials.timeline
            load = Load(whole.offered, whole.downstream, 0.0, whole.shares, whole.share_ends)
            if isinstance(run, Runbook):
                runbook = starting_at(run, float(timeline.history.times[0]))
                start = (
                    ceil(trials.start_consumers * max(traffic, 1.0)) if run.least < run.most else 0
                )
                trace = self._simulator.run(site, load, runbook, start)
            else:
                sizes = timeline.sizes if run is None else np.full(len(load.offered), run)
                trace = self._simulator.replay(site, load, sizes)
            if (longest := max(longest, float(trace.wait.max()))) > self._limit:
                break
        return longest


def _first(sizes: Sequence[int], keeps: Callable[[int], bool]) -> int:
    """Or 0. It is usually among the first few, and the last may be past the point of any gain."""
    failed, step = -1, 1
    while failed < len(sizes) - 1:
        if keeps(sizes[at := min(failed + step, len(sizes) - 1)]):
            return next((it for it in sizes[failed + 1 : at] if keeps(it)), sizes[at])
        failed, step = at, step + (at > 2)
    return 0


def _highest(keeps: Callable[[float], bool], guess: float) -> float:
    low = high = guess
    step = 1.12
    if keeps(guess):
        while low < MOST_HEADROOM and keeps(high := low * step):
            low, step = high, step**2
    else:
        while high > 1 / MOST_HEADROOM and not keeps(low := high / step):
            high, step = low, step**2
    while high > low * _HEADROOM_PRECISION:
        middle = sqrt(low * high)
        low, high = (middle, high) if keeps(middle) else (low, middle)
    return min(low, MOST_HEADROOM)
