"""What a recording shows of the partitions: how many, and how the messages spread over them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.offsets import Offsets
from aepo.application.recordings.time_series import SeriesKey, TimeSeries
from aepo.application.recordings.totals import Totals, by_part

MAX_PARTITIONS = 10_000


class Partitions(NamedTuple):
    number: int | None = None
    shares: Floats | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


def numbering(keys: Iterable[SeriesKey]) -> tuple[range | None, tuple[Diagnostic, ...]]:
    """The partitions' numbers, if the series have them, and a warning if some are in none."""
    numbered = [key for key in keys if key.partition is not None]
    if not (seen := {key.partition or 0 for key in numbered}):
        return None, ()
    # A spreadsheet's columns may be numbered from 1.
    numbers = range(int(min(seen) == 1 and all(key.other for key in numbered)), max(seen) + 1)
    if len(numbers) > MAX_PARTITIONS:
        return None, ()
    if absent := [number for number in numbers if number not in seen]:
        figures = {"absent": len(absent), "partitions": len(numbers), "first": absent[0]}
        return numbers, (codes.ABSENT_PARTITIONS(**figures),)
    return numbers, ()


def partitions_in(
    time_series: Sequence[TimeSeries], totals: Totals, offsets: Offsets | None
) -> Partitions:
    """Partitions of one number share a member, whatever their topics, so they count as one."""
    numbered = [it for it in time_series if it.partition is not None]
    numbers, absent = numbering(it.key for it in numbered)
    if numbers is None:
        return Partitions()
    first, count = numbers.start, len(numbers)
    if absent:
        return Partitions(count, None, absent)

    def change(values: Floats) -> float:
        known = values[np.isfinite(values)]
        return float(known[-1] - known[0]) if len(known) else 0.0

    measured, messages = {it.measure for it in numbered}, np.zeros(count)
    if offsets:
        for name, ends in zip(offsets.names, offsets.ends.T, strict=True):
            messages[name.partition - first] += change(ends)
    elif measured & {"produced", "consumed"}:
        for measure in {"produced"} if "produced" in measured else {"consumed", "lag"}:
            for reports in by_part(it for it in numbered if it.measure == measure):
                count_of = totals.highest if measure == "lag" else totals.count_of_part
                messages[(reports[0].partition or 0) - first] += change(count_of(reports))
    messages = messages.clip(min=0)
    return Partitions(count, messages / messages.sum() if messages.any() else None)
