"""What would have happened to a recording's traffic under other runbooks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.backtest.caveats import (
    LEANS_ON_START_DELAY,
    MEMBERS_OR_PODS,
    caveats,
    flaws,
    members_that_would_fit,
)
from aepo.application.pipeline.backtest.keeping import Doubt
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.replay_error import (
    LARGEST_FAIR_ERROR,
    POOR_REPLAY,
    replay_error,
)
from aepo.application.pipeline.backtest.table import FIELDS, BacktestTable, Row, Series
from aepo.application.pipeline.paging import (
    ONLY_PAGES,
    judge_pages,
    judged,
    pages_sent,
    recorded_paging,
)
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.simulation import Trace
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import RUNS, Trials, spread
from aepo.application.recordings.codes import WAIT_ESTIMATED
from aepo.domain.pipeline.site import Site

POINTS = 720
# The model's error counts in full for lags and waits. Sizes and shedding are held by feedback.
_ERROR_SHARES = (1.0, 1.0, 1.0, 0.3, 0.5, 0.0, 1.0)
# Messages come at random, and the model's evenly, so a short wait may be this much longer.
_BURST_SECONDS = 4.0
WAIT_DIFFERS = Code(
    "measured-wait-differs",
    "The measured wait reached {measured_s:figure} s, where the model's slowest partition waits "
    "{low_s:figure} to {high_s:figure} s. Keys may spread otherwise than the site says.",
)


class Check(NamedTuple):
    """The site held against the recording, which is the same whatever the runbooks."""

    rows: tuple[Row, ...]
    error: float
    doubts: tuple[Diagnostic, ...]
    doubt: Doubt | None = None
    """It holds for every runbook."""


class RecordedRows:
    """The rows that need no site, each with `points` times."""

    def __init__(self, timeline: Timeline, max_wait: float | None, points: int = POINTS) -> None:
        self._timeline, self._max_wait = timeline, max_wait
        seconds = len(timeline.produced)
        self._starts = np.arange(0, seconds, -(-seconds // points))
        self.times = np.append(self._starts[1:], seconds).astype(np.float64)

    def thinned(self, each_second: Any) -> Floats:
        return np.asarray(np.fmax.reduceat(each_second, self._starts), np.float64)

    def recorded(self) -> Row:
        timeline = self._timeline
        history, unknown = timeline.history, np.full(len(timeline.produced), np.nan)

        def each_second(values: Floats) -> Floats:
            known = np.isfinite(values)
            if not known.any():
                return unknown
            return np.interp(timeline.clock[1:], timeline.rows[known], values[known])

        lag, waited = each_second(history.lag), each_second(timeline.waits)
        sizes = timeline.ready if timeline.has_sizes else unknown
        measured = history.wait[np.isfinite(history.wait)]
        measured = measured if len(measured) or history.wait_is_estimate else timeline.waits
        seen = self._max_wait and max(self._max_wait, history.wait_resolution)
        return Row(
            name="recorded",
            peak_lag=float(history.lag.max()),
            mean_lag=float(lag.mean()),
            max_wait_s=float(timeline.waits.max()),
            slowest_wait_s=float(measured.max()) if len(measured) else None,
            mean_consumers=float(sizes.mean()) if timeline.has_sizes else None,
            shed=float(history.shed[-1]),
            rescales=int(np.count_nonzero(np.diff(sizes))) if timeline.has_sizes else 0,
            breaches=judge_pages((), np.zeros(0, np.int64), waited, seen)[1],
            diagnostics=(*history.diagnostics, *[WAIT_ESTIMATED()] * history.wait_is_estimate),
            series=Series(
                lag=(thinned := self.thinned(lag)),
                lag_low=thinned,
                lag_high=thinned,
                wait=self.thinned(waited),
                slowest_wait=self.thinned(each_second(history.wait)),
                consumers=self.thinned(sizes),
            ),
        )

    def paged(self, named: NamedRunbook) -> Row:
        """For a runbook that only pages, and so would have changed nothing."""
        row, paging = self.recorded(), recorded_paging(named.runbook, self._timeline)
        pages, breaches = judged(pages_sent(named.pages, paging), row.breaches, self._max_wait)
        said = (*named.diagnostics, ONLY_PAGES())
        return replace(row, name=named.name, pages=pages, breaches=breaches, diagnostics=said)


class RowMaker(RecordedRows):
    """Works out a backtest's rows one at a time, each from `runs` runs."""

    def __init__(
        self, trials: Trials, max_wait: float | None, points: int = POINTS, runs: int = RUNS
    ) -> None:
        super().__init__(trials.timeline, max_wait, points)
        self._trials, self._runs = trials, min(runs, trials.runs)

    def check(self) -> Check:
        trials, recorded = self._trials, self.recorded()
        error, doubts = trials.site.model_error, tuple(flaws(trials))
        if not trials.timeline.has_sizes:
            return Check((recorded,), error, doubts, None if trials.has_start else Doubt.NO_SIZE)
        replayed = self.simulated("replayed", trials.replayed, error)
        real, modelled = ((it.peak_lag, it.mean_lag, it.max_wait_s) for it in (recorded, replayed))
        missed = replay_error(trials, real, modelled)
        # This recording's miss is one more sample of the model's error.
        error = max(error, float(np.sqrt((error**2 + missed**2) / 2)))
        doubts += (_poor_replay(recorded, replayed),) if missed > LARGEST_FAIR_ERROR else ()
        said = (*replayed.diagnostics, *doubts, *_against_mapped_wait(recorded, replayed))
        replayed = replace(replayed, diagnostics=said, replay_error=missed)
        if replayed.replays_well:
            return Check((recorded, replayed), error, doubts)
        too_short = (
            replayed.max_wait_s < recorded.max_wait_s and replayed.peak_lag < recorded.peak_lag
        )
        doubt = Doubt.UNDERSTATED if too_short else Doubt.POOR_REPLAY
        return Check((recorded, replace(replayed, doubt=doubt)), error, doubts, doubt)

    def under(self, named: NamedRunbook | NamedPolicy, traffic: float, check: Check) -> Row:
        trials, runs = self._trials, self._runs
        if isinstance(named, NamedPolicy):
            play = partial(named.play, trials, traffic=traffic)
            said = named.economies(trials.timeline, runs)
            sites = self._sites(named.runs(trials.timeline, runs))
        else:
            play = partial(trials.run, runbook=named.runbook, traffic=traffic)
            said, sites = named.diagnostics, self._sites(runs)
            if each := members_that_would_fit(trials, named.runbook):
                sites[3::4] = [site._replace(members_per_pod=each) for site in sites[3::4]]
                said += (MEMBERS_OR_PODS(pods=named.runbook.most, members_per_pod=each),)
        alone = isinstance(named, NamedPolicy)
        row = self.simulated(
            named.name, play, check.error, traffic, named.pages, sites, alone=alone
        )
        grows = (np.diff(row.series.consumers) > 0).any() and trials.site.assumes("start_delay")
        delay = (LEANS_ON_START_DELAY(),) if grows else ()
        said = (*said, *row.diagnostics, *delay, *check.doubts)
        doubt = check.doubt or (Doubt.INHERITED if self._only_inherits(row) else None)
        return replace(row, diagnostics=said, replay_error=check.rows[-1].replay_error, doubt=doubt)

    def _only_inherits(self, row: Row) -> bool:
        """Whether it clears the backlog that it was handed, and has no other breach."""
        if self._max_wait is None or len(row.breaches) != 1:
            return False
        (breach,), handed = row.breaches, self._timeline.waits[0]
        oldest_was_handed = (
            row.series.wait.max() + self.times[0] >= self.times[row.series.wait.argmax()]
        )
        cleared = breach.end_s < self.times[-1]
        return bool(handed > self._max_wait / 2 and oldest_was_handed and cleared)

    def _sites(self, runs: int) -> list[Site]:
        return self._trials.sites(max(runs, 2))[:runs]

    def filled(self, check: Check, rows: Sequence[Row], traffic: float) -> BacktestTable:
        offered = self._trials.load(self._trials.site.best(), traffic).offered
        return BacktestTable(
            rows=(*check.rows, *rows), times=self.times, offered=self.thinned(offered)
        )

    def simulated(
        self,
        name: str,
        play: Callable[[Site], Trace],
        error: float,
        traffic: float = 1.0,
        page_texts: Sequence[str] = (),
        sites: Sequence[Site] = (),
        *,
        alone: bool = False,
    ) -> Row:
        """`alone` keeps the runs on this thread."""
        trials, sites = self._trials, sites or self._sites(self._runs)

        def outcome(site: Site) -> tuple[Any, ...]:
            summary = trials.summary(trace := play(site))
            sizes = trace.consumers.min(), trace.consumers.max()
            return (*summary, summary.max_wait_s), self.thinned(trace.lag), sizes

        played = map(outcome, sites) if alone else trials.simulator.each(outcome, sites)
        outcomes, lags, sizes = map(np.array, zip(*played, strict=True))
        ends = {
            column: tuple(map(float, spread(outcomes[:, at], error * share)))
            for at, (column, share) in enumerate(zip(FIELDS, _ERROR_SHARES, strict=True))
        }
        ends = _possible(ends, trials.timeline, traffic, (sizes.min(), sizes.max()))
        for steady in ("mean_consumers", "shed"):
            if not np.ptp(values := outcomes[:, FIELDS.index(steady)]):
                ends[steady] = (float(values[0]),) * 3
        middles = np.median(outcomes, axis=0)
        distances = np.abs(outcomes - middles) / np.maximum(middles, 1e-9)
        trace = play(typical := sites[int(distances[:, :4].sum(axis=1).round(6).argmin())])
        waited = trace.wait
        pages, breaches = judge_pages(page_texts, trace.paging, waited, self._max_wait)
        lag, (low, _, high) = self.thinned(trace.lag), spread(lags, error)
        longest = outcomes[:, FIELDS.index("max_wait_s")]
        return Row(
            name=name,
            peak_lag=ends["peak_lag"][1],
            mean_lag=ends["mean_lag"][1],
            max_wait_s=ends["max_wait_s"][1],
            slowest_wait_s=ends["slowest_wait_s"][1],
            mean_consumers=ends["mean_consumers"][1],
            shed=ends["shed"][1],
            rescales=round(ends["rescales"][1]),
            intervals={column: (each[0], each[2]) for column, each in ends.items()},
            breach_chance=None
            if self._max_wait is None
            else float(np.mean(longest > self._max_wait)),
            pages=pages,
            breaches=breaches,
            diagnostics=tuple(caveats(trials, trace, traffic)),
            typical=typical,
            series=Series(
                lag=lag,
                lag_low=np.minimum(low, lag),
                lag_high=np.maximum(high, lag),
                wait=self.thinned(waited),
                slowest_wait=self.thinned(trace.wait),
                consumers=self.thinned(trace.consumers),
            ),
        )


def _possible(
    ends: Mapping[str, tuple[float, ...]],
    timeline: Timeline,
    traffic: float,
    sizes: tuple[float, float],
) -> dict[str, tuple[float, ...]]:
    """The intervals, without what the recording or the runbook's limits rule out."""
    first_lag, offered = timeline.history.lag[0] * traffic, timeline.offered.sum() * traffic
    waits = 0.0, timeline.waits[0] + len(timeline.offered)
    limits = {"max_wait_s": waits, "slowest_wait_s": waits, "mean_consumers": sizes}
    limits |= {"shed": (0.0, offered), "rescales": (0.0, np.inf)}
    bursts = dict.fromkeys(("max_wait_s", "slowest_wait_s"), _BURST_SECONDS)
    bursts["peak_lag"] = _BURST_SECONDS / 2 * timeline.peak_rate() * traffic
    possible = {}
    for name, (low, middle, high) in ends.items():
        least, most = limits.get(name, (0.0, first_lag + offered))
        high = min(max(high, middle + bursts.get(name, 0.0)), most)
        possible[name] = (float(min(max(low, least), middle)), middle, float(max(high, middle)))
    return possible  # type: ignore[return-value]


def _poor_replay(recorded: Row, replayed: Row) -> Diagnostic:
    return POOR_REPLAY(
        recorded_peak=recorded.peak_lag,
        recorded_mean=recorded.mean_lag,
        replayed_peak=replayed.peak_lag,
        replayed_mean=replayed.mean_lag,
        recorded_wait_s=recorded.max_wait_s,
        replayed_wait_s=replayed.max_wait_s,
    )


def _against_mapped_wait(recorded: Row, replayed: Row) -> tuple[Diagnostic, ...]:
    low, high = replayed.intervals["slowest_wait_s"]
    measured = recorded.slowest_wait_s
    if measured is None or measured == recorded.max_wait_s or low - 1 <= measured <= high + 1:
        return ()
    return (WAIT_DIFFERS(measured_s=measured, low_s=low, high_s=high),)
