"""One pipeline's time series as a History. Any two of lag, produced and consumed give the third."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.bad_scrapes import repeats, spikes
from aepo.application.recordings.expiry import expired
from aepo.application.recordings.history import History
from aepo.application.recordings.members import effort_in, sizes_in
from aepo.application.recordings.offsets import Offsets, offsets_in, whole_rows, without_abandoned
from aepo.application.recordings.partitions import partitions_in
from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.application.recordings.time_series import MEASURES, QUEUE, Kind, TimeSeries
from aepo.application.recordings.totals import Totals, common_clock
from aepo.application.recordings.waits import commit_interval_of, waits_of, waits_of_totals
from aepo.domain.pipeline.monitoring.readings import is_inactive

_ROWS_IN_A_GAP = 5


@dataclass(frozen=True)
class Origin:
    """Where time series came from, and what holds for all of them."""

    name: str
    timezone: str | None = None
    stale_after: float = DEFAULT_STALE_AFTER
    diagnostics: tuple[Diagnostic, ...] = ()

    def noting(self, *more: Diagnostic) -> "Origin":
        return replace(self, diagnostics=(*self.diagnostics, *more))

    def when(self, time: float) -> str:
        zone = ZoneInfo(self.timezone) if self.timezone else UTC
        return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M:%S %Z}"


def _are_offsets(time_series: Sequence[TimeSeries]) -> bool:
    return bool(time_series) and all(it.kind is Kind.OFFSET for it in time_series)


def _since_first(count: Floats) -> Floats:
    known = count[np.isfinite(count)]
    return count - (known[0] if len(known) else 0.0)


def _queue(by_measure: Mapping[str, Sequence[TimeSeries]], totals: Totals) -> tuple[Floats, Floats]:
    """What was produced, and the lag."""
    lags, ins, outs = by_measure["lag"], by_measure["produced"], by_measure["consumed"]
    if not ins:
        lag = totals.level(lags)
        return totals.count(outs) + lag, lag
    produced = totals.count(ins)
    if lags:
        lag = totals.level(lags)
    elif _are_offsets(ins) and _are_offsets(outs):
        lag = np.maximum(totals.offset(ins) - totals.offset(outs), 0.0)
    else:
        surplus = _since_first(produced - totals.count(outs))
        lag = surplus - np.fmin.accumulate(np.minimum(surplus, 0.0))
        totals.note(codes.FIRST_LAG_ASSUMED(), "lag")
    if _are_offsets(outs) and any((np.diff(it.values) < 0).any() for it in outs):
        # After a rewind the group has those messages to do again, as if they had just come.
        again = np.nan_to_num(_since_first(totals.count(outs) - totals.offset(outs)))
        anew = (
            np.nan_to_num(_since_first(produced - totals.offset(ins))) if _are_offsets(ins) else 0.0
        )
        produced = produced + np.maximum.accumulate(np.maximum(again - anew, 0.0))
    return produced, lag


def _gaps(times: Floats, origin: Origin) -> list[Diagnostic]:
    spacing = np.diff(times)
    if not (gaps := spacing > _ROWS_IN_A_GAP * np.median(spacing)).any():
        return []
    at = origin.when(times[spacing.argmax()])
    return [codes.GAPS(origin.name, gaps=gaps.sum(), longest_s=spacing.max(), at=at)]


def _rows(
    by_measure: Mapping[str, Sequence[TimeSeries]], totals: Totals, offsets: Offsets | None
) -> tuple[Bools, Floats, Floats, Floats]:
    """Which times make a row, and for each row what was produced, the lag, and what was skipped."""
    if offsets:
        kept = whole_rows(offsets, totals)
        produced, lag, skipped = offsets.rows(kept).totals() if kept.any() else np.zeros((3, 0))
    else:
        produced, lag = _queue(by_measure, totals)
        kept = np.isfinite(produced + lag)
        if (wrong := spikes(produced[kept], lag[kept])).any():
            at = totals.when(totals.times[kept][wrong][0])
            totals.note(codes.BAD_SCRAPE("lag", at=at), "lag")
            kept[kept] = ~wrong
        produced, lag = np.maximum.accumulate(_since_first(produced[kept])), lag[kept]
        skipped = np.zeros(len(lag))
    if not (new := ~repeats(totals.times[kept], produced, lag)).all():
        totals.note(codes.REPEATED(rows=(~new).sum()), "lag")
    kept[kept] = new
    return kept, produced[new], lag[new], skipped[new]


def _take_ages(waits: Floats, offsets: Offsets, ages: Sequence[TimeSeries], times: Floats) -> None:
    """A source that has read a message's own time needs no interpolation."""
    columns = {(name.topic, name.partition): at for at, name in enumerate(offsets.names)}
    for each in (it for it in ages if (it.topic, it.partition) in columns):
        _, rows, own = np.intersect1d(times, each.times, return_indices=True)
        waits[rows, columns[each.topic, each.partition or 0]] = each.values[own]


def _with_waits(
    history: History, offsets: Offsets | None, ages: Sequence[TimeSeries], totals: Totals
) -> History:
    times, consumers = history.times, history.consumers
    waits = of_totals = waits_of_totals(times, history.produced, history.lag, history.partitions)
    if offsets:
        each = waits_of(times, offsets.ends, offsets.commits)
        _take_ages(each, offsets, ages, times)
        waits = each.max(axis=1)
        history = replace(
            history,
            topic_partitions=offsets.names,
            ends=offsets.ends,
            commits=offsets.commits,
            oldest_partition=each.argmax(axis=1),
        )
    if (lost := expired(times, history.consumed, consumers, of_totals)).any():
        at = totals.when(times[(lost > 0).argmax()])
        totals.note(codes.EXPIRED(messages=round(lost[-1]), at=at), "consumed")
        history = replace(
            history, skipped=lost + (0 if history.skipped is None else history.skipped)
        )
    inactive = False
    if np.diff(history.consumed).max() < 0.5:
        wanted = consumers if history.desired_replicas is None else history.desired_replicas
        most = np.fmax.reduce(np.fmax(consumers, wanted))
        was_behind = history.lag[0] > (history.partitions or 1)
        inactive = is_inactive(
            None if np.isnan(most) else most, was_behind=was_behind, wait=waits[-1]
        )
    if inactive:
        totals.note(codes.INACTIVE(history.group or history.name), "consumers")
    interval = commit_interval_of(times, history.consumed, waits)
    return replace(history, oldest_wait=waits, commit_interval=interval, inactive=bool(inactive))


def _note_silence(members: Sequence[TimeSeries], totals: Totals) -> None:
    times = totals.times
    silent = max((it.times[-1] for it in members), default=0.0) - times[-1]
    if silent > max(_ROWS_IN_A_GAP * np.median(np.diff(times)), 60.0):
        totals.note(codes.OFFSETS_END(at=totals.when(times[-1]), silent_s=silent), "lag")


def assemble(
    time_series: Sequence[TimeSeries], series: Mapping[str, str], origin: Origin
) -> History:
    by_measure = {name: [it for it in time_series if it.measure == name] for name in MEASURES}
    name = " ".join([origin.name, *(f"{label}={value}" for label, value in series.items())])
    if len(present := [measure for measure in QUEUE if by_measure[measure]]) < 2:
        found = f"only {present[0]}" if present else "no values"
        raise codes.TOO_FEW_MEASURES.error(name, found=found)
    totals = Totals(common_clock(by_measure[present[0]]), origin.stale_after, origin.when)
    queue = [it for measure in QUEUE for it in by_measure[measure]]
    if offsets := offsets_in(queue, totals):
        offsets = without_abandoned(offsets, totals)
        topics = {None, *(it.topic for it in offsets.names)}
        queue = [it for it in queue if it.topic in topics]
    kept, produced, lag, skipped = _rows(by_measure, totals, offsets)
    if kept.sum() < 2:
        missing = (f" {it}" for it in totals.notes.values() if it.kind is codes.VALUES_MISSING)
        raise codes.NO_WHOLE_ROWS.error(name, why=next(missing, ""))
    shed = Totals(totals.times, origin.stale_after, origin.when).count(by_measure["shed"])
    if np.isnan(shed[kept]).any():
        totals.note(codes.SHED_MISSING(), "shed")
    partitions = partitions_in(queue, totals, offsets)
    totals, consumed = replace(totals, times=totals.times[kept]), produced - lag - skipped
    _note_silence(by_measure["consumers"], totals)
    history = History(
        name=origin.name,
        series=series,
        times=totals.times,
        produced=produced,
        lag=lag,
        skipped=skipped if skipped.any() else None,
        shed=np.nan_to_num(np.fmax.accumulate(_since_first(shed[kept]))),
        downstream=totals.mean(by_measure["downstream"]),
        wait=totals.highest(by_measure["wait"]),
        partitions=partitions.number,
        shares=partitions.shares,
        timezone=origin.timezone,
        **sizes_in(by_measure, totals, np.diff(consumed, prepend=np.inf) > 0.5),
        **effort_in(by_measure, totals, consumed),
    )
    history = _with_waits(history, offsets and offsets.rows(kept), by_measure["age"], totals)
    notes = (*totals.notes.values(), *partitions.diagnostics, *_gaps(totals.times, origin))
    return replace(history, diagnostics=(*origin.diagnostics, *notes))
