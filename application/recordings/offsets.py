"""Each partition's end and committed offsets, from any two of its lag, its commit and its end."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.recordings import codes
from aepo.application.recordings.bad_scrapes import dips, spikes
from aepo.application.recordings.time_series import FALLS, OWN, QUEUE, Kind, SeriesKey, TimeSeries
from aepo.application.recordings.totals import Totals, by_part
from aepo.application.recordings.waits import waits_of
from aepo.domain.pipeline.monitoring.readings import is_abandoned, is_new_log
from aepo.domain.pipeline.monitoring.waits import MARKERS_IN_A_PARTITION, TopicPartition

Part = tuple[str | None, int | None, str]
PAIRS = (("lag", "consumed"), ("produced", "consumed"), ("lag", "produced"))
"""Best first: a lag and its commit are read at one moment."""
_MISSING_SHARE = 0.1


class Offsets(NamedTuple):
    """A row for each time, and a column for each partition. NaN where it isn't there."""

    names: tuple[TopicPartition, ...]
    ends: Floats
    commits: Floats
    commits_were_read: Bools
    """For each partition. A commit that is only an end less a lag wavers."""

    def rows(self, kept: Bools) -> "Offsets":
        if kept.all():
            return self
        return self._replace(ends=self.ends[kept], commits=self.commits[kept])

    def columns(self, kept: Bools) -> "Offsets":
        names = tuple(name for name, stays in zip(self.names, kept, strict=True) if stays)
        read = self.commits_were_read[kept]
        return Offsets(names, self.ends[:, kept], self.commits[:, kept], read)

    def totals(self) -> tuple[Floats, Floats, Floats]:
        """What was produced, the lag, and what left the lag with a partition that went."""
        there, lags = np.isfinite(self.ends), np.fmax(self.ends - self.commits, 0.0)
        arrived = np.fmax(np.diff(self.ends, axis=0), 0.0).sum(axis=1)
        arrived += (lags[1:] * (there[1:] & ~there[:-1])).sum(axis=1)
        went = (lags[:-1] * (there[:-1] & ~there[1:])).sum(axis=1)
        moves = np.diff(self.commits, axis=0)
        # After a rewind the group has those messages to do again, as if they had just come.
        for row, column in np.argwhere((moves < 0) & self.commits_were_read).tolist():
            usual = np.fmax(moves[row - 1, column], 0.0) if row else 0.0
            arrived[row] += usual - moves[row, column]
        return np.append(0.0, arrived.cumsum()), lags.sum(axis=1), np.append(0.0, went.cumsum())


def measures_by_partition(keys: Iterable[SeriesKey]) -> list[Part]:
    """The group's partitions in order, if each of them has two of the three."""
    held: dict[Part, set[str]] = {}
    for key in (it for it in keys if it.measure in QUEUE and it.partition is not None):
        if key.measure == "lag" or key.kind is Kind.OFFSET:
            held.setdefault(key.part, set()).add(key.measure)
    own = [part for part, measures in held.items() if not measures.isdisjoint(OWN)]
    paired = [part for part in own if len(held[part]) > 1]
    is_enough = len(paired) > len(own) / 2
    return sorted(paired, key=lambda it: (it[0] or "", it[1], it[2])) if is_enough else []


def _without(series: TimeSeries, times: Floats) -> TimeSeries:
    kept = ~np.isin(series.times, times)
    return replace(series, times=series.times[kept], values=series.values[kept])


def _column(held: Mapping[str, TimeSeries], totals: Totals) -> tuple[Floats, Floats, bool]:
    pairs = [pair for pair in PAIRS if held.keys() >= {*pair}]
    most = max(min(len(held[it].times) for it in pair) for pair in pairs)
    pair = next(it for it in pairs if min(len(held[each].times) for each in it) >= 0.9 * most)
    used = {measure: held[measure] for measure in pair}
    for offsets in [it for it in used.values() if it.kind is Kind.OFFSET]:
        if len(bad := offsets.times[dips(offsets.values)]):
            totals.note(codes.BAD_SCRAPE(offsets.described(), at=totals.when(bad[0])), "lag")
            used = {measure: _without(it, bad) for measure, it in used.items()}
    level = {measure: totals.bridged(it.times, it.values) for measure, it in used.items()}
    totals.note_holes(held[pair[0]])
    ends = level["produced"] if "produced" in level else level["consumed"] + level["lag"]
    commits = level["consumed"] if "consumed" in level else ends - level["lag"]
    rows = np.flatnonzero(np.isfinite(ends + commits))
    times, ends, commits = totals.times[rows], ends[rows], commits[rows]
    if "consumed" not in level and (wrong := spikes(ends, ends - commits)).any():
        totals.note(
            codes.BAD_SCRAPE(used["lag"].described(), at=totals.when(times[wrong][0])), "lag"
        )
        commits = np.interp(times, times[~wrong], commits[~wrong])
    elif "consumed" in level and (fell := np.diff(commits) < 0).any():
        at, fall = totals.when(times[1:][fell][0]), FALLS[Kind.OFFSET]
        totals.note(codes.FELL(used["consumed"].described(), fall=fall, at=at), "consumed")
    for row in (it + 1 for it in np.flatnonzero(np.diff(ends) < 0).tolist()):
        if is_new_log(ends[row], ends[row - 1]):
            shift = 2 * ends[row - 1] - ends[max(row - 2, 0)] - ends[row]
            ends, commits = (it + shift * (np.arange(len(it)) >= row) for it in (ends, commits))
    column = np.full((2, len(totals.times)), np.nan)
    column[:, rows] = np.maximum.accumulate(ends), commits
    return column[0], column[1], "consumed" in level


def offsets_in(time_series: Sequence[TimeSeries], totals: Totals) -> Offsets | None:
    """None if the recording has only totals."""
    if not (parts := measures_by_partition(it.key for it in time_series)):
        return None
    held: dict[Part, dict[str, TimeSeries]] = {part: {} for part in parts}
    numbered = (it for it in time_series if it.measure in OWN and it.partition is not None)
    if lone := [it.part for it in numbered if it.part not in held]:
        first = TopicPartition(lone[0][0], lone[0][1] or 0)
        totals.note(codes.LONE_PARTITIONS(str(first), count=len({*lone})), "lag")
    for measure in QUEUE:
        own = (it for it in time_series if it.measure == measure and it.part in held)
        for reports in by_part(it for it in own if measure == "lag" or it.kind is Kind.OFFSET):
            held[reports[0].part][measure] = totals.living(reports)
    ends, commits = (np.empty((len(totals.times), len(parts)), order="F") for _ in range(2))
    were_read = np.zeros(len(parts), np.bool_)
    for at, part in enumerate(parts):
        ends[:, at], commits[:, at], were_read[at] = _column(held[part], totals)
    names = tuple(TopicPartition(topic, partition or 0) for topic, partition, _ in parts)
    offsets, ever_there = Offsets(names, ends, commits, were_read), np.isfinite(_change(ends))
    return offsets if ever_there.all() else offsets.columns(ever_there)


def _change(values: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(values) - np.fmin.reduce(values))


def without_abandoned(offsets: Offsets, totals: Totals) -> Offsets:
    topics = np.array([it.topic or "" for it in offsets.names])
    read = {*topics[_change(offsets.commits) > 0]}
    for topic in sorted({*topics} - read) if read else ():
        own = offsets.columns(mine := np.array([it.topic == topic for it in offsets.names]))
        first_lag = np.fmax(own.ends[0] - own.commits[0] - MARKERS_IN_A_PARTITION, 0.0).sum()
        wait = waits_of(totals.times, own.ends, own.commits).max()
        if is_abandoned(first_lag, _change(own.ends).sum(), wait):
            lag = np.fmax.reduce(own.ends - own.commits).sum()
            totals.note(codes.ABANDONED_TOPIC(str(topic), lag=lag), topic)
            offsets = offsets.columns(~mine)
    return offsets


def whole_rows(offsets: Offsets, totals: Totals) -> Bools:
    """Partitions come and go, and the rows are kept. Only a long hole in many loses rows."""
    there = np.isfinite(offsets.ends)
    kept = np.asarray(there.any(axis=1))
    if there.all():
        return kept
    if len(there) > 2 and (there[-2] & ~there[-1]).any():
        kept[-1] = False  # The file was cut short within its last reading.
    came = np.logical_or.accumulate(there) | ~kept[:, None]
    stays = np.logical_or.accumulate(there[::-1])[::-1] | ~kept[:, None]
    holes = came & stays & ~there
    for code, absent in ((codes.PARTITIONS_CAME, ~came), (codes.PARTITIONS_WENT, ~stays)):
        if len(columns := np.flatnonzero(absent.any(axis=0))):
            rows = np.flatnonzero(there[:, columns[0]])
            at = totals.when(totals.times[rows[0 if code is codes.PARTITIONS_CAME else -1]])
            totals.note(code(str(offsets.names[columns[0]]), count=len(columns), at=at), "lag")
    if holes.any():
        column = holes.any(axis=0).argmax()
        totals.note_missing(str(offsets.names[column]), "lag", holes[:, column])
    messages = _change(offsets.ends)
    return np.asarray(kept & (holes @ messages <= _MISSING_SHARE * messages.sum()))
