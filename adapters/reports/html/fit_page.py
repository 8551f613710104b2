"""The HTML report of a fit."""

from pathlib import Path
from typing import Any

from matplotlib.ticker import MaxNLocator

from aepo.adapters.reports.charts import WIDTH, Chart, svgs
from aepo.adapters.reports.fit_numbers import site_numbers
from aepo.adapters.reports.html.time_chart import (
    plain_numbers,
    replay_chart,
    span_of,
)
from aepo.adapters.reports.page import render_page
from aepo.adapters.reports.provenance import Provenance
from aepo.adapters.reports.style import COLOURS, GREY, stacked_axes
from aepo.application.pipeline.backtest.results import BacktestResult
from aepo.application.pipeline.fit.charts import ThroughputCurve, throughput_curve
from aepo.application.pipeline.fit.results import FitResult, GroupFit
from aepo.application.pipeline.groups import left_out_in_words


def _throughput_chart(curve: ThroughputCurve) -> Chart:
    drawing, (axes,) = stacked_axes(WIDTH, 3.0, [1])
    flat_out, sustainable = COLOURS[0], COLOURS[2]
    axes.fill_between(curve.sizes, curve.low, curve.high, color=flat_out, alpha=0.16, linewidth=0)
    axes.plot(curve.sizes, curve.flat_out, ".-", color=flat_out, linewidth=1.4)
    axes.plot(curve.sizes, curve.sustainable, ".-", color=sustainable, linewidth=1.4)
    axes.scatter(curve.recorded_sizes, curve.recorded_rates, 18, GREY, alpha=0.5, linewidths=0)
    axes.set_xlabel("consumers", size=9)
    plain_numbers(axes)

    def place_ticks(ticks: int) -> None:
        axes.xaxis.set_major_locator(MaxNLocator(2 * ticks + 1, integer=True, min_n_ticks=1))

    legend = [("flat out", flat_out), ("keeps up with", sustainable)]
    legend += [("recorded in a backlog", GREY)] * bool(len(curve.recorded_sizes))
    return Chart("Messages a second", svgs(drawing, place_ticks), legend)


def _section(fit: GroupFit, replays: BacktestResult) -> dict[str, Any]:
    site = fit.site
    return {
        "fit": fit,
        "replays": [
            (it.history.name, span_of(it.history), replay_chart(it.history, it.table))
            for it in replays.groups
            if it.history.series == site.series
        ],
        "throughput": _throughput_chart(throughput_curve(site, fit.histories)),
        "numbers": site_numbers(site),
    }


def fit_report(result: FitResult, replays: BacktestResult, provenance: Provenance) -> str:
    """`replays` is a backtest of the same recordings with no runbook and no inferred slowdown."""
    return render_page(
        Path(__file__).with_name("fit.html"),
        sections=[_section(fit, replays) for fit in result.groups],
        left_out=left_out_in_words(result.left_out),
        provenance=provenance,
    )
