"""The HTML report of a backtest."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib.ticker import MaxNLocator

from aepo.adapters.reports import alert_words
from aepo.adapters.reports.charts import Chart
from aepo.adapters.reports.columns import KEY, result_columns
from aepo.adapters.reports.html.time_chart import (
    REPLAYED,
    TimeChart,
    replay_chart,
    row_colours,
    span_of,
)
from aepo.adapters.reports.page import render_page
from aepo.adapters.reports.provenance import Provenance
from aepo.adapters.reports.style import GREY
from aepo.application.pipeline.backtest.results import FITTED_FIRST, BacktestResult, GroupBacktest
from aepo.application.pipeline.backtest.verdict import keeps_under
from aepo.application.pipeline.groups import left_out_in_words, title_of

# Not the runbooks' colours, which stand for something else on the same page.
_PARTITIONS = ("#111111", "#8c510a", "#d8a03c", "#b8c4cc")


def _charts(group: GroupBacktest, colours: list[str]) -> list[Chart]:
    history, result, request = group.history, group.table, group.request
    lag, wait = TimeChart(history, result, 3.0), TimeChart(history, result)
    consumers, traffic = TimeChart(history, result, 2.0), TimeChart(history, result, 1.7)
    for row, colour in zip(result.rows, colours, strict=True):
        if colour != REPLAYED or not request.runbooks:
            lag.lag(row, colour)
            wait.line(row.name, colour, row.series.wait)
            wait.pages(replace(row, pages=group.pages_under(row)), colour)
        if colour != REPLAYED:
            consumers.line(row.name, colour, row.series.consumers, drawstyle="steps-pre")
    if request.max_wait is not None:
        wait.limit(request.max_wait)
    consumers.axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    traffic.line("offered", GREY, result.offered)
    partitions = TimeChart(history, result, 2.0)
    for (name, values), colour in zip(group.lag_by_partition().items(), _PARTITIONS, strict=False):
        partitions.line(name, colour, values)
    charts = [
        lag.finished("Lag in messages"),
        wait.finished("Wait in seconds"),
        partitions.finished("Recorded lag by partition"),
        consumers.finished("Consumers"),
        traffic.finished("Messages a second"),
    ]
    if request.runbooks and REPLAYED in colours:
        charts.append(replay_chart(history, result, len(request.runbooks)))
    return [chart for chart in charts if chart.legend]


def _section(group: GroupBacktest) -> dict[str, Any]:
    rows, limit = group.table.rows, group.request.max_wait
    colours = row_colours(group.table, len(group.request.runbooks))
    over = [limit is not None and keeps_under(row, limit) is False for row in rows]
    return {
        "title": title_of(group.history),
        "span": span_of(group.history),
        "group": group,
        "columns": result_columns(group),
        "rows": list(zip(rows, colours, over, strict=True)),
        "charts": _charts(group, colours),
    }


def backtest_report(result: BacktestResult, provenance: Provenance) -> str:
    return render_page(
        Path(__file__).with_name("backtest.html"),
        sections=list(map(_section, result.groups)),
        key=KEY,
        alert_words=alert_words,
        fit=result.fit,
        fitted_first=FITTED_FIRST(),
        left_out=left_out_in_words(result.left_out),
        provenance=provenance,
    )
