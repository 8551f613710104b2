"""A chart along a recording's time, on the user's own clock."""

from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from matplotlib.dates import MINUTELY, AutoDateLocator, DateFormatter

from aepo.adapters.reports.charts import WIDTH, Chart, svgs
from aepo.adapters.reports.style import COLOURS, GREY, stacked_axes
from aepo.application.arrays import Floats
from aepo.application.pipeline.backtest.table import BacktestTable, Row
from aepo.application.recordings.history import History
from aepo.application.recordings.readings.site_units import SiteUnits

RECORDED, REPLAYED = "#a8a8a8", "#4b2991"
_DAY = 86_400


def row_colours(result: BacktestTable, runbooks: int = 0) -> list[str]:
    before = (RECORDED, REPLAYED)[: len(result.rows) - runbooks]
    return [*before, *(COLOURS[number % len(COLOURS)] for number in range(runbooks))]


def plain_numbers(axes: Any) -> None:
    """From zero, and short enough for the margin: 2,500 and 1.2M."""
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    top = axes.get_ylim()[1]
    size, mark = (1e9, "G") if top >= 1e9 else (1e6, "M") if top >= 1e6 else (1, "")
    axes.yaxis.set_major_formatter(lambda value, _: f"{value / size:,.6g}{mark if value else ''}")


class TimeChart:
    def __init__(self, history: History, result: BacktestTable, height: float = 2.7) -> None:
        self._history, self._legend = history, list[tuple[str, str]]()
        self._figure, (self.axes,) = stacked_axes(WIDTH, height, [1])
        self._days = self._in_days(result.times)

    def line(self, name: str, colour: str, values: Floats, **style: Any) -> None:
        if np.isfinite(values).any():
            width = 3.5 if colour == RECORDED else 1.4
            self.axes.plot(self._days, values, color=colour, linewidth=width, **style)
            self._legend.append((name, colour))

    def lag(self, row: Row, colour: str) -> None:
        series = row.series
        if row.intervals:
            low, high = series.lag_low, series.lag_high
            self.axes.fill_between(self._days, low, high, color=colour, alpha=0.16, linewidth=0)
        self.line(row.name, colour, series.lag)

    def limit(self, seconds: float) -> None:
        self.axes.axhline(seconds, color=GREY, linestyle="--", linewidth=1)
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        self.axes.annotate(
            f"limit, {seconds:g} s", (0, seconds), (4, 3), color=GREY, size=9, **place
        )
        self.axes.set_ylim(0, max(self.axes.get_ylim()[1], 1.15 * seconds))

    def pages(self, row: Row, colour: str) -> None:
        """A triangle on the row's wait, which is hollow if the page was false."""
        for false in (False, True):
            days = self._in_days(np.array([it.start_s for it in row.pages if it.false == false]))
            waits, fill = np.interp(days, self._days, row.series.wait), "white" if false else colour
            self.axes.scatter(days, waits, 70, fill, marker="v", edgecolors=colour, zorder=3)

    def finished(self, title: str) -> Chart:
        plain_numbers(self.axes)
        self.axes.set_xlim(*self._history.times[[0, -1]] / _DAY)
        return Chart(title, svgs(self._figure, self._place_ticks), self._legend)

    def _in_days(self, seconds: Floats) -> Floats:
        return np.asarray((self._history.times[0] + seconds) / _DAY)

    def _place_ticks(self, ticks: int) -> None:
        history = self._history
        zone = ZoneInfo(history.timezone) if history.timezone else UTC
        clock = "%H:%M:%S" if history.times[-1] - history.times[0] < 180 else "%H:%M"
        locator = AutoDateLocator(zone, minticks=2, maxticks=ticks + 2)  # type: ignore[no-untyped-call]
        locator.intervald[MINUTELY] = [1, 2, 3, 5, 10, 15, 30]
        self.axes.xaxis.set_major_locator(locator)
        self.axes.xaxis.set_major_formatter(DateFormatter(f"{clock} %Z\n%Y-%m-%d", zone))  # type: ignore[no-untyped-call]


def replay_chart(history: History, result: BacktestTable, runbooks: int = 0) -> Chart:
    chart = TimeChart(history, result)
    shown = result.rows[: len(result.rows) - runbooks]
    for row, colour in zip(shown, (RECORDED, REPLAYED), strict=False):
        chart.lag(row, colour)
    return chart.finished("Lag in messages: what happened, and the model's replay of it")


def span_of(history: History) -> str:
    first, last = map(SiteUnits(timezone=history.timezone).clock, history.times[[0, -1]])
    return f"{len(history.times):,} rows, from {first} to {last}"
