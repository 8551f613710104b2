"""Adds up the parts of one measure on one clock. A part that is missing is never zero."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.counts import count_of
from aepo.application.recordings.time_series import FALLS, Kind, TimeSeries

_DISAGREEMENT = 0.2


def by_part(time_series: Iterable[TimeSeries]) -> list[list[TimeSeries]]:
    """Each list holds the reports of one part."""
    parts: dict[object, list[TimeSeries]] = {}
    for series in time_series:
        reporter = None if series.may_be_reported_twice else series.reporter
        parts.setdefault((series.part, reporter), []).append(series)
    return list(parts.values())


def common_clock(time_series: Sequence[TimeSeries]) -> Floats:
    """Every time that was recorded. Where each part has times of its own, one for each round."""
    times = np.unique(np.concatenate([series.times for series in time_series]))
    longest = max((series.times for series in time_series), key=len)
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

    def level(self, time_series: Sequence[TimeSeries]) -> Floats:
        return sum(self._levels(time_series, warn=True), np.zeros(len(self.times)))

    def highest(self, time_series: Sequence[TimeSeries]) -> Floats:
        return reduce(np.fmax, self._levels(time_series), np.full(len(self.times), np.nan))

    def mean(self, time_series: Sequence[TimeSeries]) -> Floats:
        total, known = np.zeros((2, len(self.times)))
        for series in time_series:
            level = self._bridged(series.times, series.values)
            total += np.nan_to_num(level)
            known += np.isfinite(level)
        return np.where(known > 0, total / np.maximum(known, 1), np.nan)

    def count(self, time_series: Sequence[TimeSeries]) -> Floats:
        return sum(map(self.count_of_part, by_part(time_series)), np.zeros(len(self.times)))

    def offset(self, time_series: Sequence[TimeSeries]) -> Floats:
        """The sum of the offsets as they stood, rewinds included."""
        total = np.zeros(len(self.times))
        for reports in by_part(time_series):
            counts = map(count_of, reports)
            total += reduce(np.fmax, (self._within(each.times, each.level) for each in counts))
        return total

    def count_of_part(self, reports: Sequence[TimeSeries]) -> Floats:
        first, counts = reports[0], list(map(count_of, reports))
        if falls := [time for each in counts for time in each.falls.tolist()]:
            fell = codes.FELL(first.described(), fall=FALLS[first.kind], at=self.when(min(falls)))
            self.note(fell, first.measure)
        if not first.may_be_reported_twice and first.reporter:  # A pod that came or went.
            return np.interp(self.times, counts[0].times, counts[0].total)
        totals = [self._within(each.times, each.total) for each in counts]
        total = totals[0]
        if len(totals) > 1:
            rises = reduce(np.fmax, map(np.diff, totals))
            if first.kind is Kind.OFFSET:  # It bridges the time between two exporters.
                level = reduce(np.fmax, (self._within(each.times, each.level) for each in counts))
                known = np.isfinite(level)
                bridged = np.diff(self._within(self.times[known], level[known]))
                rises = np.where(np.isnan(rises), np.maximum(bridged, 0.0), rises)
            unknown = np.isnan(reduce(np.fmax, totals))
            total = np.where(unknown, np.nan, np.append(0.0, np.nan_to_num(rises).cumsum()))
        self._note_missing(first, total)
        return total

    def _levels(self, time_series: Sequence[TimeSeries], *, warn: bool = False) -> Iterator[Floats]:
        for reports in by_part(time_series):
            levels = [self._bridged(each.times, each.values) for each in reports]
            level = reduce(np.fmax, levels)
            if warn:
                self._note_missing(reports[0], level)
                self._note_holes(reports)
                apart = np.nansum(level - reduce(np.fmin, levels))
                if reports[0].partition is None and apart > _DISAGREEMENT * np.nansum(level):
                    note = codes.REPORTERS_DISAGREE(reports[0].described(), reporters=len(reports))
                    self.note(note, reports[0].measure)
            yield level

    def _within(self, times: Floats, values: Floats) -> Floats:
        """A part that is read a moment before or after the others still counts for their row."""
        if not len(times):
            return np.full(len(self.times), np.nan)
        slack = 0.99 * np.median(np.diff(times)) if len(times) > 1 else 0.0
        outside = (self.times < times[0] - slack) | (self.times > times[-1] + slack)
        return np.where(outside, np.nan, np.interp(self.times, times, values))

    def _bridged(self, times: Floats, values: Floats) -> Floats:
        """A level is drawn straight across a hole, unless the hole outlasts `stale_after`."""
        level = self._within(times, values)
        if len(times) > 1:
            after = np.searchsorted(times, self.times).clip(1, len(times) - 1)
            inside = (times[after - 1] < self.times) & (self.times < times[after])
            level[inside & (times[after] - times[after - 1] > self.stale_after)] = np.nan
        return level

    def _note_missing(self, series: TimeSeries, values: Floats) -> None:
        if (missing := np.isnan(values)).any():
            at = self.when(self.times[missing.argmax()])
            figures = {"missing": missing.sum(), "rows": len(values), "at": at}
            self.note(codes.VALUES_MISSING(series.described(), **figures), series.measure)

    def _note_holes(self, reports: Sequence[TimeSeries]) -> None:
        times = np.unique(np.concatenate([each.times for each in reports]))
        holes = np.diff(np.searchsorted(self.times, times, "right")) > 1
        if holes.any() and np.diff(times)[holes].max() > 1.5 * np.median(np.diff(times)):
            at = self.when(times[holes.argmax()])
            self.note(codes.HOLES(reports[0].described(), at=at), reports[0].measure)
