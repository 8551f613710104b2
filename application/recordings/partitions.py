"""What a recording shows of the partitions: how many, and how the messages spread over them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.recordings.time_series import SeriesKey, TimeSeries
from aepo.application.recordings.totals import Totals, by_part

MAX_PARTITIONS = 10_000


class Partitions(NamedTuple):
    number: int | None = None
    shares: Floats | None = None
    warnings: tuple[str, ...] = ()


def numbering(numbered: Sequence[TimeSeries] | Sequence[SeriesKey]) -> tuple[int, int]:
    """The first partition's number, and how many there are."""
    numbers = [each.partition or 0 for each in numbered]
    # A spreadsheet's columns may be numbered from 1.
    first = int(min(numbers) == 1 and all(each.other for each in numbered))
    return first, max(numbers) + 1 - first


def partitions_in(tracks: Sequence[TimeSeries], totals: Totals) -> Partitions:
    """Partitions of one number share a member, whatever their topics, so they count as one."""
    numbered = [track for track in tracks if track.partition is not None]
    if not numbered:
        return Partitions()
    numbers = {track.partition or 0 for track in numbered}
    first, count = numbering(numbered)
    if count > MAX_PARTITIONS:
        return Partitions()
    if absent := sorted(set(range(first, count + first)) - numbers):
        warning = (
            f"{len(absent):,} of the {count:,} partitions, such as {absent[0]}, are in no row,"
            " so the totals lack them."
        )
        return Partitions(count, None, (warning,))

    def change(values: Floats) -> float:
        known = values[np.isfinite(values)]
        return float(known[-1] - known[0]) if len(known) else 0.0

    measured = {track.measure for track in numbered}
    arrivals = {"produced"} if "produced" in measured else {"consumed", "lag"}
    if not measured & {"produced", "consumed"}:
        return Partitions(count)
    messages = np.zeros(count)
    for measure in arrivals:
        for reports in by_part(track for track in numbered if track.measure == measure):
            values = totals.highest(reports) if measure == "lag" else totals.count_of_part(reports)
            messages[(reports[0].partition or 0) - first] += change(values)
    messages = messages.clip(min=0)
    return Partitions(count, messages / messages.sum() if messages.any() else None)
