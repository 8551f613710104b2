"""A backtest's charts, as SVG. Readings lie evenly along the axis, so gaps take no room."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aepo.adapters.reports.charts import WIDTH, Chart, svgs
from aepo.adapters.reports.style import COLOURS, GREY, stacked_axes
from aepo.application.arrays import Floats
from aepo.application.rail.backtest.simulate import Run
from aepo.application.rail.backtest.windows import Recovered
from aepo.application.rail.shadow.wording import unit_of
from aepo.domain.environments.rail.decisions import OPTIONS
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.signals import Signals

RECORDED_COLOUR = "#c4c4c4"
OPTION_COLOURS = ("#dbe9f4", "#E69F00", "#882255")

_POINTS, _CELLS = 1000, 300
_MOST_GAPS_DRAWN = 100
_LEFT_INCHES = 1.1
# Each decision's title, and its options in the order of their numbers.
_PLAIN_WORDS = (
    ("What happens to a payment", ("approve", "reject", "challenge")),
    ("How a payment is verified", ("in full", "check skipped")),
    ("How traffic is let in", ("as usual", "throttled", "stopped by the breaker")),
    ("When the database is busy", ("fail at once", "wait and retry")),
    ("When payments are settled", ("at once", "later")),
    ("Which app goes first", ("UPI", "credit", "neither")),
)
# The calmest option of each decision gets the palest colour.
_BY_FORCE = ((0, 2, 1), (1, 0), (0, 1, 2), (0, 1), (0, 1), (2, 0, 1))


def run_colour(number: int) -> str:
    return "#222222" if number == 0 else COLOURS[(number - 1) % len(COLOURS)]


def _edges(rows: int, most: int) -> Any:
    return np.linspace(0, rows, min(rows, most) + 1).astype(np.int64)


def _finished(figure: Figure, axes: Any, past: Recovered) -> list[str]:
    return svgs(figure, partial(_place_ticks, axes, past), _LEFT_INCHES)


def _place_ticks(axes: Any, past: Recovered, ticks: int) -> None:
    times, last = past.timeline.times, len(past.signals) - 1
    places = MaxNLocator(ticks, integer=True).tick_values(0, last)
    rows = [int(it) for it in places if 0 <= it <= last]
    if past.timeline.usual_spacing is None:
        labels = [f"step {row:,}" for row in rows]
    else:
        clock = "%H:%M:%S" if times[-1] - times[0] < 600 else "%H:%M"
        labels = [past.units.clock(time, f"{clock} %Z\n%Y-%m-%d") for time in times[rows]]
    axes.set_xticks(rows, labels)
    axes.set_xlim(0, last)


def _gauge(
    past: Recovered, signal: str, series: Sequence[Floats], limit: float, limit_name: str
) -> list[str]:
    figure, (axes,) = stacked_axes(WIDTH, 2.9, [1])
    starts, unit = _edges(len(past.signals), _POINTS)[:-1], unit_of(signal, past.units)

    def draw(values: Floats, **style: Any) -> None:
        axes.plot(starts, np.fmax.reduceat(values, starts) / unit.worth, **style)

    column = Signals._fields.index(signal)
    recorded = np.where(past.unknown[:, column], np.nan, past.signals[:, column])
    draw(recorded, color=RECORDED_COLOUR, linewidth=5)
    for number, values in enumerate(series):
        draw(values, color=run_colour(number), linewidth=1.6 if number else 0.9)
    line, name = limit / unit.worth, f"{limit_name}, {unit.words(limit)}"
    axes.axhline(line, color=GREY, linestyle="--", linewidth=1)
    axes.annotate(name, (0, line), (4, 3), textcoords="offset points", color=GREY, size=9)
    breaks = [*np.flatnonzero(past.timeline.gaps) + 0.5, *past.recording.episode_starts[1:]]
    for row in breaks if len(breaks) <= _MOST_GAPS_DRAWN else ():
        axes.axvline(row, color=GREY, linestyle=":", linewidth=0.8)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1.12 * line))
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.12g} {unit.name}".rstrip())
    return _finished(figure, axes, past)


def gauge_charts(past: Recovered, runs: Sequence[Run]) -> list[Chart]:
    """The p99 is drawn if it was measured, and the policies' only if the rules reproduce it."""
    legend = [("recorded", RECORDED_COLOUR)]
    legend += [(run.policy, run_colour(number)) for number, run in enumerate(runs)]
    lags = [run.lag for run in runs]
    drawn = _gauge(past, "kafka_lag", lags, PRICED_RULES.queue.crash_lag, "crash line")
    charts = [Chart("Lag: messages waiting", drawn, legend)]
    if past.p99_fit:
        p99s = [run.p99 for run in (runs if past.p99_fit.holds else runs[:1])]
        drawn = _gauge(past, "rolling_p99", p99s, PRICED_RULES.sla.breach_ms, "limit")
        charts.append(Chart("Response time (p99)", drawn, legend[: 1 + len(p99s)]))
    return charts


def _decision_chart(past: Recovered, runs: Sequence[Run], which: int) -> Chart:
    figure, (axes,) = stacked_axes(WIDTH, 0.55 + 0.24 * len(runs), [1])
    edges, by_force = _edges(len(past.signals), _CELLS), _BY_FORCE[which]
    for place, run in enumerate(runs):
        chosen = run.actions[:, which]
        counts = np.array([np.add.reduceat(chosen == it, edges[:-1], dtype=int) for it in by_force])
        commonest, first = np.where(counts.any(axis=0), counts.argmax(axis=0), -1), 0
        spans: dict[int, list[tuple[int, int]]] = {}
        for force, cells in groupby(commonest.tolist()):
            last = first + len(list(cells))
            spans.setdefault(force, []).append((edges[first], edges[last] - edges[first]))
            first = last
        for force in spans.keys() - {-1}:
            axes.broken_barh(spans[force], (place - 0.42, 0.84), color=OPTION_COLOURS[force], lw=0)
    names = [run.policy if len(run.policy) < 16 else "…" + run.policy[-13:] for run in runs]
    axes.set_yticks(range(len(runs)), names, parse_math=False)
    axes.set_ylim(len(runs) - 0.5, -0.5)
    axes.grid(visible=False)
    title, options = _PLAIN_WORDS[which]
    legend = list(zip((options[it] for it in by_force), OPTION_COLOURS, strict=False))
    return Chart(title, _finished(figure, axes, past), legend)


def decision_charts(past: Recovered, runs: Sequence[Run]) -> list[Chart]:
    return [_decision_chart(past, runs, which) for which in range(len(OPTIONS))]
