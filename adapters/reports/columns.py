"""The columns of a backtest's results, for the terminal and the page alike."""

from collections.abc import Callable
from typing import NamedTuple

from aepo.application.pipeline.backtest.results import GroupBacktest
from aepo.application.pipeline.backtest.table import Row
from aepo.application.words import figure

_SIZES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))


def _count(value: float) -> str:
    return figure(value) if value >= 10 else f"{value:.0f}"


def _short(value: float) -> str:
    size, mark = next(each for each in _SIZES if value >= each[0])
    return f"{figure(value / size)}{mark}"


class Column(NamedTuple):
    key: str
    title: str
    short_title: str | None
    """For a terminal, which has no room for a column without one."""
    words: Callable[[float], str] = _count
    unit: str = ""

    def value(self, row: Row) -> str:
        value = getattr(row, self.key)
        return "-" if value is None else f"{self.words(value)}{self.unit}"

    def interval(self, row: Row) -> str:
        """Empty for what was recorded, or is certain."""
        low, high = map(self.words, row.intervals.get(self.key, (0.0, 0.0)))
        return "" if low == high else f"{low} to {high}"

    def cell(self, row: Row) -> str:
        """For a terminal: the value, and a shortened interval under it."""
        if not self.interval(row):
            return self.value(row)
        ends = (_short(end) if end >= 1000 else self.words(end) for end in row.intervals[self.key])
        return f"{self.value(row)}\n{'-'.join(ends)}"


_COLUMNS = (
    Column("max_wait_s", "Longest wait", "longest\nwait", figure, " s"),
    Column("peak_lag", "Peak lag", "peak\nlag"),
    Column("mean_lag", "Mean lag", "mean\nlag"),
    Column("mean_consumers", "Mean consumers", "mean\nconsumers", "{:,.1f}".format),
    Column("shed", "Messages shed", "shed"),
    Column("rescales", "Rescales", None),
)
KEY = (
    "Lags are in messages. Each simulated number's interval is meant to hold the "
    "real outcome nine times in ten."
)


def result_columns(group: GroupBacktest) -> list[Column]:
    """Shedding has a column only if some row sheds."""
    sheds = any(row.shed for row in group.table.rows)
    return [column for column in _COLUMNS if sheds or column.key != "shed"]
