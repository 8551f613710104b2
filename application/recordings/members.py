"""A recorded group's members and pods: how many there were, and how hard they worked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.recordings import codes
from aepo.application.recordings.time_series import Kind, TimeSeries, protocol_in
from aepo.application.recordings.totals import Totals, by_part
from aepo.domain.pipeline.monitoring.readings import (
    counts_messages,
    members_are_uncounted,
    members_in_a_pod,
)

ByMeasure = Mapping[str, Sequence[TimeSeries]]


def _counted(members: Floats, committed: Bools, pods: Floats) -> Floats:
    none, ever_counted = members == 0, bool((members > 0).any())
    if not ever_counted and (pods > 0).any():
        return np.full(len(members), np.nan)
    counted, edges = members.copy(), np.flatnonzero(np.diff(none, prepend=False, append=False))
    for first, after in zip(edges[::2], edges[1::2], strict=True):
        if members_are_uncounted(
            int(committed[first + 1 : after].sum()), ever_counted=ever_counted
        ):
            counted[first:after] = np.nan
    return counted


def _or_none(values: Floats) -> Floats | None:
    return values if np.isfinite(values).any() else None


def sizes_in(by_measure: ByMeasure, totals: Totals, committed: Bools) -> dict[str, Any]:
    """As `History` names them. `committed` is whether a commit came since the row before."""
    shown, ready, desired = (
        np.rint(totals.highest(by_measure[it]))
        for it in ("consumers", "replicas", "desired_replicas")
    )
    pods = np.where(np.isnan(ready), desired, ready)
    members = _counted(shown, committed, pods)
    steady = (members > 0) & (pods > 0) & ~(desired > pods) & ~(desired < pods)
    ratios = members[steady] / pods[steady]
    each = members_in_a_pod(Counter(ratios[ratios % 1 == 0].tolist()))
    if (np.isnan(members) & (shown == 0)).any():
        totals.note((codes.PODS_FOR_MEMBERS if np.isfinite(pods).any() else codes.NO_SIZE)(), "")
    room = np.fmax(pods, desired) * (each or np.nan)
    consumers = np.where(members > np.where(room > 0, room, np.inf), room, members)
    return {
        "consumers": np.where(np.isnan(members), pods * (each or 1), consumers),
        "members": _or_none(members),
        "replicas": _or_none(pods),
        "desired_replicas": _or_none(desired),
    } | protocol_in(it.about for it in sorted(by_measure["consumers"], key=lambda it: it.times[-1]))


def _a_second(series: TimeSeries, totals: Totals) -> Floats:
    """NaN before a pod came, after it went, and where it started again."""
    times, values = series.times, series.values
    if series.kind not in (Kind.COUNTER, Kind.OFFSET):
        return totals.bridged(times, values)
    if len(times) < 2:
        return np.full(len(totals.times), np.nan)
    seconds = np.diff(times)
    rates = np.append(np.nan, np.where((rises := np.diff(values)) < 0, np.nan, rises / seconds))
    nearest = np.searchsorted(times[:-1] + seconds / 2, totals.times)
    is_near = np.abs(times[nearest] - totals.times) < np.append(0.0, seconds)[nearest]
    return np.where(is_near, rates[nearest], np.nan)


def _added(time_series: Sequence[TimeSeries], totals: Totals) -> tuple[Floats, Floats]:
    """The sum of their rates, and how many members or pods have one."""
    total, alive = np.zeros(len(totals.times)), dict[object, Bools]()
    for reports in by_part(time_series, by_reporter=True):
        rate = reduce(np.fmax, (_a_second(it, totals) for it in reports))
        total += np.nan_to_num(rate)
        member = reports[0].key.member
        alive[member] = np.isfinite(rate) | alive.get(member, False)
    members = sum(alive.values(), np.zeros(len(total)))
    return np.where(members > 0, total, np.nan), np.maximum(members, 1)


def effort_in(by_measure: ByMeasure, totals: Totals, consumed: Floats) -> dict[str, Any]:
    """As `History` names them."""
    (work, workers), (idle, idlers), (cpu, _), (handled, _) = (
        _added(by_measure[it], totals) for it in ("busy", "idle", "cpu", "handled")
    )
    from_idle = not np.isfinite(work).any() and bool(np.isfinite(idle).any())
    busy = 1 - idle / idlers if from_idle else work / workers
    known = np.isfinite(handled[1:])
    messages = (handled[1:] * np.diff(totals.times))[known].sum()
    if known.any() and not counts_messages(messages, np.diff(consumed)[known].sum()):
        totals.note(codes.HANDLED_UNUSED(), "handled")
        handled[:] = np.nan
    return {
        "busy": _or_none(busy.clip(0, 1)),
        "busy_is_upper_bound": from_idle,
        "cpu": _or_none(cpu),
        "handled_per_s": _or_none(handled),
    }
