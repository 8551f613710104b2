"""A scanned group's charts as bare SVG paths, since a report may hold thousands."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.pipeline.scan.results import Chart, GroupScan
from aepo.application.words import duration, figure

WIDTH, HEIGHT = 360, 100
_ROOM_ABOVE = 1.08


class SmallChart(NamedTuple):
    title: str
    highest: str
    path: str
    level: int | None = None
    """The height of a dashed line."""
    level_name: str = ""


def _across(chart: Chart, times: Floats) -> list[int]:
    first, span = chart.times[0], (chart.times[-1] - chart.times[0]) or 1.0
    return list(np.rint((times - first) / span * WIDTH).clip(0, WIDTH).astype(int).tolist())


def _path(xs: list[int], heights: Floats, *, in_steps: bool) -> str:
    """It breaks where a value isn't known, and leaves out the points of a level stretch."""
    ys, moves = np.rint(HEIGHT * (1 - heights)).tolist(), []
    for x, before, y, after in zip(xs, [np.nan, *ys], ys, [*ys[1:], np.nan], strict=False):
        if y == y and not before == y == after:
            shape = "M{} {}h0" if before != before else "H{}V{}" if in_steps else "L{} {}"
            moves.append(shape.format(x, int(y)))
    return "".join(moves)


def _whole_seconds(wait: float) -> str:
    return duration(round(wait))


def charts_of(group: GroupScan) -> Iterator[SmallChart]:
    if (chart := group.chart) is None:
        return
    xs, advised = _across(chart, chart.times), group.advice and group.advice.consumers
    for title, values, words, level, name in (
        ("Wait", chart.wait, _whole_seconds, group.max_wait_s, "limit"),
        ("Messages a second", chart.produced_per_s, figure, None, ""),
        ("Lag", chart.lag, figure, None, ""),
        ("Pods", chart.consumers, figure, advised, "advised"),
    ):
        if np.isfinite(values).any():
            highest = float(np.nanmax(values))
            top = _ROOM_ABOVE * max(highest, level or 0) or 1.0
            path = _path(xs, values / top, in_steps=title == "Pods")
            line = (round(HEIGHT * (1 - level / top)), f"{name}: {words(level)}") if level else ()
            yield SmallChart(title, words(highest), path, *line)


def incident_bands(group: GroupScan) -> str:
    if (chart := group.chart) is None:
        return ""
    spans = ((it.opened, it.closed or chart.times[-1]) for it in group.incidents)
    ends = dict.fromkeys(tuple(_across(chart, np.array(it))) for it in spans)
    return "".join(f"M{a} 0h{max(b - a, 2)}V{HEIGHT}H{a}z" for a, b in ends)
