"""Adds up the parts of one measure on one clock. A part that is missing is never zero."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.counts import count_of
from aepo.application.recordings.time_series import FALLS, Kind, TimeSeries

_DISAGREEMENT = 0.2


def by_part(tracks: Iterable[TimeSeries]) -> list[list[TimeSeries]]:
    """Each list holds the reports of one part."""
    parts: dict[object, list[TimeSeries]] = {}
    for track in tracks:
        reporter = None if track.may_be_reported_twice else track.reporter
        parts.setdefault((track.part, reporter), []).append(track)
    return list(parts.values())


def common_clock(tracks: Sequence[TimeSeries]) -> Floats:
    """Every time that was recorded. Where each part has times of its own, one for each round."""
    times = np.unique(np.concatenate([track.times for track in tracks]))
    longest = max((track.times for track in tracks), key=len)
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
    notes: dict[tuple[str, str], str] = field(default_factory=dict)
    """The first warning of each kind for each measure."""

    def level(self, tracks: Sequence[TimeSeries]) -> Floats:
        return sum(self._levels(tracks, warn=True), np.zeros(len(self.times)))

    def highest(self, tracks: Sequence[TimeSeries]) -> Floats:
        return reduce(np.fmax, self._levels(tracks), np.full(len(self.times), np.nan))

    def mean(self, tracks: Sequence[TimeSeries]) -> Floats:
        total, known = np.zeros((2, len(self.times)))
        for track in tracks:
            level = self._bridged(track.times, track.values)
            total += np.nan_to_num(level)
            known += np.isfinite(level)
        return np.where(known > 0, total / np.maximum(known, 1), np.nan)

    def count(self, tracks: Sequence[TimeSeries]) -> Floats:
        return sum(map(self.count_of_part, by_part(tracks)), np.zeros(len(self.times)))

    def offset(self, tracks: Sequence[TimeSeries]) -> Floats:
        """The sum of the offsets as they stood, rewinds included."""
        total = np.zeros(len(self.times))
        for reports in by_part(tracks):
            counts = map(count_of, reports)
            total += reduce(np.fmax, (self._within(each.times, each.level) for each in counts))
        return total

    def count_of_part(self, reports: Sequence[TimeSeries]) -> Floats:
        first, counts = reports[0], list(map(count_of, reports))
        if falls := [time for each in counts for time in each.falls.tolist()]:
            self.notes.setdefault(
                ("fall", first.measure),
                f"{first.described()} {FALLS[first.kind]} at {self.when(min(falls))}."
                " What passed at such a moment is taken from the rows around it.",
            )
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

    def _levels(self, tracks: Sequence[TimeSeries], *, warn: bool = False) -> Iterator[Floats]:
        for reports in by_part(tracks):
            levels = [self._bridged(each.times, each.values) for each in reports]
            level = reduce(np.fmax, levels)
            if warn:
                self._note_missing(reports[0], level)
                self._note_holes(reports)
                apart = np.nansum(level - reduce(np.fmin, levels))
                if reports[0].partition is None and apart > _DISAGREEMENT * np.nansum(level):
                    self.notes["reporters", reports[0].measure] = (
                        f"{len(reports)} sources report {reports[0].described()} differently, and"
                        " the highest is used. If they are parts of it, name their label in add_up."
                    )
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

    def _note_missing(self, track: TimeSeries, values: Floats) -> None:
        if (missing := np.isnan(values)).any():
            self.notes.setdefault(
                ("missing", track.measure),
                f"{track.described()} is missing from {missing.sum():,} of {len(values):,} rows,"
                f" first at {self.when(self.times[missing.argmax()])}. Rows whose total isn't"
                " known are left out.",
            )

    def _note_holes(self, reports: Sequence[TimeSeries]) -> None:
        times = np.unique(np.concatenate([each.times for each in reports]))
        holes = np.diff(np.searchsorted(self.times, times, "right")) > 1
        if holes.any() and np.diff(times)[holes].max() > 1.5 * np.median(np.diff(times)):
            self.notes.setdefault(
                ("hole", reports[0].measure),
                f"{reports[0].described()} skips some rows after"
                f" {self.when(times[holes.argmax()])}. Short holes are drawn straight across.",
            )
