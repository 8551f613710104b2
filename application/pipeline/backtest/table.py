"""A backtest's table: a row for what was recorded, and one for each runbook."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aepo.application.arrays import Floats
from aepo.application.diagnostics import Diagnostic, documented
from aepo.application.pipeline.backtest.keeping import Doubt, Verdict, verdict_on
from aepo.application.pipeline.backtest.replay_error import (
    LARGEST_FAIR_ERROR,
)
from aepo.application.pipeline.paging import (
    Breach,
    Page,
)
from aepo.application.pipeline.trials import Summary
from aepo.domain.pipeline.site import Site

FIELDS = (*Summary._fields, "slowest_wait_s")


@dataclass(frozen=True, kw_only=True)
class Series:
    """A value for each of `BacktestTable.times`: the highest since the time before."""

    lag: Floats
    lag_low: Floats
    lag_high: Floats
    wait: Floats
    slowest_wait: Floats
    """For `recorded`, the mapped wait, or NaN."""
    consumers: Floats


@dataclass(frozen=True, kw_only=True)
class Row:
    """The numbers are the medians of many runs. Series and pages are those of the most typical."""

    name: str
    peak_lag: float
    mean_lag: float
    max_wait_s: float
    slowest_wait_s: float | None
    """The same as `max_wait_s`. For `recorded`, the highest mapped wait, or None from totals."""
    mean_consumers: float | None
    shed: float
    rescales: int
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    breach_chance: float | None = None
    """The share of the runs in which the wait passed the limit."""
    replay_error: float | None = None
    """How far the site's replay of this recording is from it, where that could be checked."""
    pages: tuple[Page, ...] = ()
    breaches: tuple[Breach, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    series: Series
    typical: Site | None = None
    """That of the most typical run, if the row is simulated."""
    doubt: Doubt | None = None

    def verdict(self, limit: float) -> Verdict:
        waits = self.intervals.get("max_wait_s", (self.max_wait_s, self.max_wait_s))
        return verdict_on(waits, limit, self.doubt)

    @property
    def replays_well(self) -> bool | None:
        return None if self.replay_error is None else self.replay_error <= LARGEST_FAIR_ERROR

    def document(self) -> dict[str, Any]:
        """For JSON."""
        numbers = {name: getattr(self, name) for name in (*FIELDS, "breach_chance", "replay_error")}
        return {
            "name": self.name,
            **{name: value and round(value, 2) for name, value in numbers.items()},
            "pages": len(self.pages),
            "false_pages": sum(page.false for page in self.pages),
            "breaches": [vars(breach) for breach in self.breaches],
            "intervals": {
                name: [round(end, 2) for end in ends] for name, ends in self.intervals.items()
            },
            **documented([each.about(self.name) for each in self.diagnostics]),
        }


@dataclass(frozen=True, kw_only=True)
class BacktestTable:
    rows: tuple[Row, ...]
    """`recorded`, then `replayed` if sizes were recorded, then each runbook's."""
    times: Floats
    """Seconds since the recording's start, as are the times of pages and breaches."""
    offered: Floats
    """Messages a second at each time, as the runbooks met them."""
