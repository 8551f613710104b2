"""A chart for a report: one figure, drawn as SVG for a wide screen and for a narrow one."""

from collections.abc import Callable
from io import StringIO
from typing import NamedTuple

from matplotlib.figure import Figure

WIDTH = 8.5
_WIDTHS_AND_TICKS = ((WIDTH, 6), (4.1, 3))
_LEFT_INCHES, _RIGHT_INCHES = 0.75, 0.42


class Chart(NamedTuple):
    title: str
    svgs: list[str]
    """For a wide screen, and for a narrow one."""
    legend: list[tuple[str, str]]
    """Names and their colours. They are written as HTML, so users' names belong here."""


def svgs(figure: Figure, place_ticks: Callable[[int], object]) -> list[str]:
    """`place_ticks` is told about how many the horizontal axis has room for."""
    # Fixed margins, so that every chart's axis lines up with the others.
    figure.set_layout_engine(None)
    height, drawn = figure.get_figheight(), []
    for width, ticks in _WIDTHS_AND_TICKS:
        place_ticks(ticks)
        figure.axes[0].tick_params(labelsize=9)
        figure.set_figwidth(width)
        left, right = _LEFT_INCHES / width, 1 - _RIGHT_INCHES / width
        figure.subplots_adjust(left, 0.45 / height, right, 1 - 0.08 / height)
        text = StringIO()
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        drawn.append("<svg" + text.getvalue().partition("<svg")[2])
    return drawn
