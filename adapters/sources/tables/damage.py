"""Refuses what an export or a spreadsheet has damaged: rounded counts, and clocks that jump."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.mappings.units import COUNTS
from aepo.adapters.sources.tables import codes
from aepo.adapters.sources.tables.numbers import LARGEST
from aepo.application.arrays import Floats

_HOUR = 3600
# One for each set of dates and hours at which clocks change.
_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "America/New_York", "Australia/Sydney"),
    *("Pacific/Auckland", "America/Santiago", "Asia/Jerusalem", "Africa/Cairo", "Asia/Beirut"),
)
_SHORTENED = re.compile(rf"\d+(?:[.,](\d*))?\s*(?:[eE]\+?(\d\d?)|({'|'.join(COUNTS)}))")
_HUGE = re.compile(r"\d{16,}(?:\.0*)?|\d[.,]?\d*[eE]\+?(?:1[5-9]|2\d)")
_TOLERATED = 0.05
"""The share of a row's messages that rounding may take."""


def _zone_changing_at(time: float) -> str | None:
    """Where this reading of a clock never comes, or comes twice."""
    moment = datetime.fromtimestamp(time, UTC)
    for name in _ZONES:
        if len({moment.replace(tzinfo=ZoneInfo(name), fold=it).utcoffset() for it in (0, 1)}) > 1:
            return name
    return None


def refuse_clock_change(name: str, times: Floats, values: Floats) -> None:
    """For one series in the file's order, whose local times were read as UTC."""
    known = np.isfinite(times + values)
    times, values = times[known], values[known]
    if len(times) < 3:
        return
    order = np.argsort(times, kind="stable")
    ordered, steps = times[order], np.diff(times)
    gaps = np.diff(ordered)
    usual = np.median(gaps[gaps > 0]) if gaps.any() else 0.0
    against = steps * np.sign(np.sign(steps).sum())
    jumped = np.minimum(times[1:], times[:-1])[(against >= -_HOUR) & (against < -_HOUR / 2)]
    twice = ordered[1:][(gaps == 0) & (np.diff(values[order]) != 0)]
    repeated = twice if len(twice) and np.ptp(twice) < _HOUR else twice[:0]
    skipped = (gaps > max(_HOUR, 1.5 * usual)) & (gaps <= _HOUR + 3 * usual)
    for direction, moments in (
        ("back", [*jumped[:100], *repeated[:1]]),
        ("forward", (ordered[1:] - gaps / 2)[skipped][:100]),
    ):
        for moment in moments:
            if zone := _zone_changing_at(moment):
                when = f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H}:00"
                raise codes.CLOCK_CHANGE.error(name, direction=direction, when=when, zone=zone)


def refuse_coarse_times(name: str, measure: str, cell: Any, times: Floats, values: Floats) -> None:
    """`cell` is one of the times, as it was written."""
    text = str(cell).strip()
    if _SHORTENED.fullmatch(text):
        lost = "last digits"
    elif re.search(r"\d:\d\d:\d\d|^[\d.,]+$", text) and not re.fullmatch(r"\d+\.\d+\.\d+", text):
        return
    else:
        lost = "seconds" if ":" in text else "time of day"
    known = np.isfinite(times + values)
    if ((np.diff(times[known]) == 0) & (np.diff(values[known]) != 0)).any():
        raise codes.COARSE_TIMES.error(name, measure=measure, cell=quoted(cell), lost=lost)


def refuse_too_large(name: str, measure: str, cells: Sequence[Any]) -> None:
    """A few such cells are an exporter's way to say "unknown"."""
    large = [it for it in cells if _HUGE.fullmatch(str(it))]
    if 2 * len(large) > len(cells):
        raise codes.TOO_LARGE.error(name, measure=measure, cell=quoted(large[-1]), largest=LARGEST)


def _step_of(cell: Any) -> float:
    """What its last digit is worth."""
    if type(cell) is not str or not (short := _SHORTENED.fullmatch(cell.strip())):
        return 1.0
    size = COUNTS[short[3]] if short[3] else 10.0 ** int(short[2])
    return float(size / 10 ** len(short[1] or ""))


def refuse_rounded(name: str, measure: str, cells: Sequence[Any], counts: Sequence[Floats]) -> None:
    """`cells` are some of those that `counts`, a measure's offsets or counters, were read from."""
    rises = np.concatenate([np.abs(np.diff(each)) for each in counts])
    if not (cells and len(rises)):
        return
    cell = sorted(cells, key=_step_of)[len(cells) // 2]
    step, values = _step_of(cell), np.concatenate(counts)
    # Once saved again, a rounded count has all its digits, but they are zeros and seldom change.
    if step == 1 and len(rises) >= 10 and 2 * np.count_nonzero(rises) < len(rises) and values.any():
        step = 10.0 ** max(it for it in range(16) if it == 0 or not (values % 10**it).any())
        step = step if 1000 <= step <= values.max() / 100 else 1.0
    if step > max(10, _TOLERATED * rises.mean()):
        raise codes.COARSE_COUNTS.error(name, measure=measure, step=step, cell=quoted(cell))
