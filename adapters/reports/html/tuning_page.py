"""The HTML report of a tuning."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.ticker import MaxNLocator

from aepo.adapters.reports import alert_words
from aepo.adapters.reports import tuning_words as words
from aepo.adapters.reports.charts import WIDTH, Chart, svgs
from aepo.adapters.reports.page import render_page
from aepo.adapters.reports.provenance import Provenance
from aepo.adapters.reports.style import COLOURS, GREY, stacked_axes
from aepo.application.pipeline.tune.alerts import AlertTuneResult
from aepo.application.pipeline.tune.results import Tried, TuneResult, Tuning

_OTHERS = "#c8c8c8"
_MOST_DOTS = 800


def _chart(tuning: Tuning) -> Chart:
    drawing, (axes,) = stacked_axes(WIDTH, 3.6, [1])
    legend = []

    def draw(name: str, colour: str, settings: Sequence[Tried], style: str, **more: Any) -> None:
        costs, waits = [it.mean_consumers for it in settings], [it.worst_wait_s for it in settings]
        axes.plot(costs, waits, style, color=colour, **more)
        legend.append((name, colour))

    top = 1.1 * max(tuning.limit_s, *(it.worst_wait_s for it in words.shown(tuning)))
    others = [it for it in tuning.tried if not it.sheds_more and it.worst_wait_s < top]
    draw("tried, at least", _OTHERS, others[:: len(others) // _MOST_DOTS + 1], ".", markersize=4)
    draw("cheapest for each limit", COLOURS[0], tuning.frontier, ".-", linewidth=1.2)
    if tuning.best != tuning.present:
        draw("tuned" if tuning.met else "closest", COLOURS[1], [tuning.best], "o", markersize=9)
    draw("yours now", COLOURS[2], [tuning.present], "D", markersize=8)
    axes.axhline(tuning.limit_s, color=GREY, linestyle="--", linewidth=1)
    legend.append((f"limit, {tuning.limit_s:g} s", GREY))
    axes.set_ylim(0, top)
    axes.set_xlabel("mean consumers", size=9)
    drawn = svgs(drawing, lambda ticks: axes.xaxis.set_major_locator(MaxNLocator(ticks + 2)))
    return Chart("Wait at worst, in seconds", drawn, legend)


def tuning_report(result: TuneResult, provenance: Provenance) -> str:
    (tuning,), name = result.groups, result.runbook.named.name
    header, rows = words.table(tuning)
    changes = [words.changes(tuning, tried) for tried in words.shown(tuning)]
    return render_page(
        Path(__file__).with_name("tuning.html"),
        name=name,
        tuning=tuning,
        words=words,
        header=header,
        rows=list(zip(rows, changes, strict=True)),
        chart=_chart(tuning),
        provenance=provenance,
    )


def alert_tuning_report(result: AlertTuneResult, provenance: Provenance) -> str:
    page = Path(__file__).with_name("alert_tuning.html")
    return render_page(page, result=result, words=alert_words, provenance=provenance)
