"""Adds up the parts of one measure on one clock. A part that is missing is never zero."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.counts import count_of
from aepo.application.recordings.reporters import living, spread
from aepo.application.recordings.time_series import FALLS, Kind, TimeSeries

_DISAGREEMENT = 0.2


def by_part(
    time_series: Iterable[TimeSeries], *, by_reporter: bool = False
) -> list[list[TimeSeries]]:
    """Each list holds the reports of one part."""
    parts: dict[object, list[TimeSeries]] = {}
    for series in time_series:
        reporter = None if series.may_be_reported_twice and not by_reporter else series.reporter
        parts.setdefault((series.part, reporter), []).append(series)
    return list(parts.values())


def common_clock(time_series: Sequence[TimeSeries]) -> Floats:
    """Every time that was recorded. Where each part has times of its own, one for each round."""
    longest = max((series.times for series in time_series), key=len)
    others = [it.times for it in time_series if not np.array_equal(it.times, longest)]
    times = np.unique(np.concatenate([longest, *others]))
    if len(times) <= 1.5 * len(longest) or len(longest) < 2:
        return times
    rounds = np.floor((times - times[0]) / np.median(np.diff(longest)) + 1e-6)
    return np.asarray(times[np.diff(rounds, append=np.inf) > 0])


@dataclass
class Totals:
    """Each total has a value for each of `times`, or NaN where it isn't known."""

    times: Floats
    stale_after: float
    when: Callable[[float], str]
    notes: dict[tuple[str, str], Diagnostic] = field(default_factory=dict)
    """The first of each code for each measure."""

    def note(self, diagnostic: Diagnostic, measure: str) -> None:
        self.notes.setdefault((diagnostic.code, measure), diagnostic)

    def living(self, reports: Sequence[TimeSeries]) -> TimeSeries:
        first = reports[0]
        is_total_lag = len(reports) > 1 and first.measure == "lag" and first.partition is None
        if (
            is_total_lag
            and spread([self.bridged(it.times, it.values) for it in reports]) > _DISAGREEMENT
        ):
            self.note(codes.REPORTERS_DISAGREE(first.described(), reporters=len(reports)), "lag")
        return living(reports, self.times)

    def level(self, time_series: Sequence[TimeSeries]) -> Floats:
        parts = list(map(self.living, by_part(time_series)))
        for part in parts:
            self.note_holes(part)
        return self._sum(parts, [self.bridged(it.times, it.values) for it in parts], held=False)

    def highest(self, time_series: Sequence[TimeSeries]) -> Floats:
        levels = (
            self.bridged(it.times, it.values) for it in map(self.living, by_part(time_series))
        )
        return reduce(np.fmax, levels, np.full(len(self.times), np.nan))

    def mean(self, time_series: Sequence[TimeSeries]) -> Floats:
        total, known = np.zeros((2, len(self.times)))
        for series in time_series:
            level = self.bridged(series.times, series.values)
            total += np.nan_to_num(level)
            known += np.isfinite(level)
        return np.where(known > 0, total / np.maximum(known, 1), np.nan)

    def count(self, time_series: Sequence[TimeSeries]) -> Floats:
        parts = by_part(time_series)
        return self._sum([it[0] for it in parts], list(map(self.count_of_part, parts)), held=True)

    def offset(self, time_series: Sequence[TimeSeries]) -> Floats:
        """The sum of the offsets as they stood, rewinds included."""
        parts = list(map(self.living, by_part(time_series)))
        levels = [self._within(it.times, it.level) for it in map(count_of, parts)]
        return self._sum(parts, levels, held=True)

    def count_of_part(self, reports: Sequence[TimeSeries]) -> Floats:
        first = reports[0]
        counts = list(
            map(count_of, [self.living(reports)] if first.kind is Kind.OFFSET else reports)
        )
        if falls := [time for each in counts for time in each.falls.tolist()]:
            fell = codes.FELL(first.described(), fall=FALLS[first.kind], at=self.when(min(falls)))
            self.note(fell, first.measure)
        if not first.may_be_reported_twice and first.reporter:  # A pod that came or went.
            return np.interp(self.times, counts[0].times, counts[0].total)
        totals = [self._within(each.times, each.total) for each in counts]
        if len(totals) == 1:
            return totals[0]
        rises = np.nan_to_num(reduce(np.fmax, map(np.diff, totals)))
        return np.where(np.isnan(reduce(np.fmax, totals)), np.nan, np.append(0.0, rises.cumsum()))

    def _sum(self, parts: Sequence[TimeSeries], values: Sequence[Floats], *, held: bool) -> Floats:
        """A partition or a topic may come and go. Outside its time a count is `held`."""
        total = np.zeros(len(self.times))
        any_known = reduce(np.logical_or, map(np.isfinite, values), total > 0)
        for part, own in zip(parts, values, strict=True):
            known = np.flatnonzero(np.isfinite(own))
            if 0 < len(known) < len(own) and not part.key.may_be_a_total:
                rows, filled = np.arange(len(own)), own.copy()
                for code, absent, edge in (
                    (codes.PARTITIONS_CAME, any_known & (rows < known[0]), known[0]),
                    (codes.PARTITIONS_WENT, any_known & (rows > known[-1]), known[-1]),
                ):
                    if absent.any():
                        filled[absent] = own[edge] * held
                        at = self.when(self.times[edge])
                        self.note(code(part.described(), count=1, at=at), "lag")
            else:
                filled = own
            self.note_missing(part.described(), part.measure, np.isnan(filled))
            total += filled
        return total

    def _within(self, times: Floats, values: Floats) -> Floats:
        """A part that is read a moment before or after the others still counts for their row."""
        if not len(times):
            return np.full(len(self.times), np.nan)
        slack = 0.99 * np.median(np.diff(times)) if len(times) > 1 else 0.0
        outside = (self.times < times[0] - slack) | (self.times > times[-1] + slack)
        return np.where(outside, np.nan, np.interp(self.times, times, values))

    def bridged(self, times: Floats, values: Floats) -> Floats:
        """A level is drawn straight across a hole, unless the hole outlasts `stale_after`."""
        if np.array_equal(times, self.times):
            return values
        level = self._within(times, values)
        if len(times) > 1:
            after = np.searchsorted(times, self.times).clip(1, len(times) - 1)
            inside = (times[after - 1] < self.times) & (self.times < times[after])
            level[inside & (times[after] - times[after - 1] > self.stale_after)] = np.nan
        return level

    def note_missing(self, subject: str, measure: str, missing: Bools) -> None:
        if missing.any():
            at = self.when(self.times[missing.argmax()])
            figures = {"missing": missing.sum(), "rows": len(missing), "at": at}
            self.note(codes.VALUES_MISSING(subject, **figures), measure)

    def note_holes(self, series: TimeSeries) -> None:
        if len(times := series.times) >= len(self.times):
            return
        holes = np.diff(np.searchsorted(self.times, times, "right")) > 1
        if holes.any() and np.diff(times)[holes].max() > 1.5 * np.median(np.diff(times)):
            self.note(codes.HOLES(series.described(), at=self.when(times[holes.argmax()])), "lag")
