"""One pipeline's tracks as a History. Any two of lag, produced and consumed give the third."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.history import History
from aepo.application.recordings.partitions import partitions_in
from aepo.application.recordings.readings.ports import DEFAULT_STALE_AFTER
from aepo.application.recordings.time_series import MEASURES, QUEUE, Kind, TimeSeries
from aepo.application.recordings.totals import Totals, common_clock
from aepo.domain.errors import InvalidInputError

_ROWS_IN_A_GAP = 5


@dataclass(frozen=True)
class Origin:
    """Where tracks came from, and what holds for all of them."""

    name: str
    timezone: str | None = None
    stale_after: float = DEFAULT_STALE_AFTER
    warnings: tuple[str, ...] = ()

    def when(self, time: float) -> str:
        zone = ZoneInfo(self.timezone) if self.timezone else UTC
        return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M:%S %Z}"


def _are_offsets(tracks: Sequence[TimeSeries]) -> bool:
    return bool(tracks) and all(track.kind is Kind.OFFSET for track in tracks)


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
        totals.notes["first", "lag"] = (
            "The recording has no lag and no offsets, so the first lag is taken as zero."
        )
    if _are_offsets(outs) and any((np.diff(track.values) < 0).any() for track in outs):
        # After a rewind the group has those messages to do again, as if they had just come.
        again = np.nan_to_num(_since_first(totals.count(outs) - totals.offset(outs)))
        anew = (
            np.nan_to_num(_since_first(produced - totals.offset(ins))) if _are_offsets(ins) else 0.0
        )
        produced = produced + np.maximum.accumulate(np.maximum(again - anew, 0.0))
    return produced, lag


def _gaps(times: Floats, origin: Origin) -> list[str]:
    spacing = np.diff(times)
    if not (gaps := spacing > _ROWS_IN_A_GAP * np.median(spacing)).any():
        return []
    return [
        f"The recording has {gaps.sum():,} gap{'s' * int(gaps.sum() > 1)}. The longest lasts"
        f" {spacing.max():,.0f} s, from {origin.when(times[spacing.argmax()])}."
    ]


def assemble(tracks: Sequence[TimeSeries], series: Mapping[str, str], origin: Origin) -> History:
    by_measure = {name: [it for it in tracks if it.measure == name] for name in MEASURES}
    name = " ".join([origin.name, *(f"{label}={value}" for label, value in series.items())])
    if len(present := [measure for measure in QUEUE if by_measure[measure]]) < 2:
        raise InvalidInputError(
            f"{name} has {f'only {present[0]}' if present else 'no values'}, and any two of lag,"
            " produced and consumed are needed: give the file that holds another, or a --mapping"
        )
    totals = Totals(common_clock(by_measure[present[0]]), origin.stale_after, origin.when)
    produced, lag = _queue(by_measure, totals)
    kept = np.isfinite(produced + lag)
    if kept.sum() < 2:
        why = next((it for (kind, _), it in totals.notes.items() if kind == "missing"), "")
        raise InvalidInputError(f"{name} has no two times with all that is needed. {why}".strip())
    shed = Totals(totals.times, origin.stale_after, origin.when).count(by_measure["shed"])
    if np.isnan(shed[kept]).any():
        totals.notes["missing", "shed"] = "Some rows lack shed, and none is counted for them."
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
        warnings=(
            *origin.warnings,
            *totals.notes.values(),
            *partitions.warnings,
            *_gaps(times, origin),
        ),
    )
