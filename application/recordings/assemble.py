"""One pipeline's time series as a History. Any two of lag, produced and consumed give the third."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.history import History
from aepo.application.recordings.partitions import partitions_in
from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.application.recordings.time_series import MEASURES, QUEUE, Kind, TimeSeries
from aepo.application.recordings.totals import Totals, common_clock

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


def assemble(
    time_series: Sequence[TimeSeries], series: Mapping[str, str], origin: Origin
) -> History:
    by_measure = {name: [it for it in time_series if it.measure == name] for name in MEASURES}
    name = " ".join([origin.name, *(f"{label}={value}" for label, value in series.items())])
    if len(present := [measure for measure in QUEUE if by_measure[measure]]) < 2:
        found = f"only {present[0]}" if present else "no values"
        raise codes.TOO_FEW_MEASURES.error(name, found=found)
    totals = Totals(common_clock(by_measure[present[0]]), origin.stale_after, origin.when)
    produced, lag = _queue(by_measure, totals)
    kept = np.isfinite(produced + lag)
    if kept.sum() < 2:
        missing = (f" {it}" for it in totals.notes.values() if it.kind is codes.VALUES_MISSING)
        raise codes.NO_WHOLE_ROWS.error(name, why=next(missing, ""))
    shed = Totals(totals.times, origin.stale_after, origin.when).count(by_measure["shed"])
    if np.isnan(shed[kept]).any():
        totals.note(codes.SHED_MISSING(), "shed")
    partitions = partitions_in([it for measure in QUEUE for it in by_measure[measure]], totals)
    times = totals.times[kept]
    return History(
        name=origin.name,
        series=series,
        times=times,
        produced=np.maximum.accumulate(_since_first(produced[kept])),
        lag=lag[kept],
        shed=np.nan_to_num(np.fmax.accumulate(_since_first(shed[kept]))),
        consumers=np.rint(totals.highest(by_measure["consumers"]))[kept],
        downstream=totals.mean(by_measure["downstream"])[kept],
        wait=totals.highest(by_measure["wait"])[kept],
        partitions=partitions.number,
        shares=partitions.shares,
        timezone=origin.timezone,
        diagnostics=(
            *origin.diagnostics,
            *totals.notes.values(),
            *partitions.diagnostics,
            *_gaps(times, origin),
        ),
    )
