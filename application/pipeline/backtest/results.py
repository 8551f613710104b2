"""What a backtest found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aepo.application.arrays import Floats
from aepo.application.diagnostics import (
    Code,
    Diagnostic,
    Severity,
    documented,
)
from aepo.application.pipeline.alerts.playing import AlertResult, alert_verdict
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.table import BacktestTable, Row
from aepo.application.pipeline.backtest.verdict import obstacles, verdict
from aepo.application.pipeline.fit.results import FitResult
from aepo.application.pipeline.groups import left_out_in_words, of_all_groups, title_of
from aepo.application.pipeline.paging import Breach, Page
from aepo.application.recordings.history import History
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.application.recordings.times import iso_times
from aepo.application.words import counted, duration, figure, listed
from aepo.domain.pipeline.monitoring.waits import TopicPartition

FITTED_FIRST = Code(
    "fitted-first", "No site was given, so one was fitted to this same recording.", Severity.INFO
)
_MOST_BREACHES_NAMED, _PARTITIONS_NAMED = 5, 3


@dataclass(frozen=True)
class GroupBacktest:
    """One group's recording under each of the request's runbooks."""

    history: History
    request: BacktestRequest
    table: BacktestTable
    complete: bool = True
    """False for a first look that had anything new to play."""
    alerts: tuple[AlertResult, ...] = ()
    """Each alert's together, for what was recorded and then under each runbook."""
    alert_diagnostics: tuple[Diagnostic, ...] = ()
    stuck: tuple[int, ...] = ()
    """The places of the partitions that stood still while their members were free."""

    @property
    def runbook_rows(self) -> Sequence[Row]:
        return self.table.rows[len(self.table.rows) - len(self.request.runbooks) :]

    @property
    def verdict(self) -> str:
        simulated = [row for row in self.runbook_rows if row.intervals]
        of_alerts = [] if self.request.alerts is None else [alert_verdict(self.alerts)]
        if not simulated and (of_alerts or self.runbook_rows):
            return " ".join([*self.paging, *of_alerts])
        said = verdict(simulated, self.request.max_wait, self.request.traffic)
        return " ".join([said, *self.obstacles])

    @property
    def obstacles(self) -> list[str]:
        """What the recording holds that no runbook could have changed."""
        return obstacles(self.history, self.stuck, self.request.max_wait)

    @property
    def slowest(self) -> TopicPartition | None:
        """Where the recorded wait was longest."""
        return self.history.slowest_at(int(self.history.waits.argmax()))

    @property
    def check(self) -> str:
        """How far the model is from what really happened, on this very recording."""
        if self.request.needs_no_model:
            return "Nothing was simulated."
        if len(self.table.rows) - len(self.runbook_rows) == 1:
            return "The model couldn't be checked against this recording."
        recorded, replayed = self.table.rows[:2]
        return (
            f"Given the recorded group sizes, the model's lag peaks at {figure(replayed.peak_lag)} "
            f"and averages {figure(replayed.mean_lag)}; the real one peaked at "
            f"{figure(recorded.peak_lag)} and averaged {figure(recorded.mean_lag)}. "
            "That is a fair test only if the site was fitted to another recording."
        )

    @property
    def paging(self) -> list[str]:
        """What each runbook that can page did, in its most typical run."""
        pairs = zip(self.request.runbooks, self.runbook_rows, strict=True)
        return [self._pages_of(row) for named, row in pairs if named.pages]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Each once, after the names of the rows that it is about."""
        found: dict[str, tuple[Diagnostic, list[str]]] = {}
        for row in self.table.rows:
            for each in row.diagnostics:
                found.setdefault(each.message, (each, []))[1].append(row.name)
        title = title_of(self.history)
        of_rows = (each.about(title).under(listed(names)) for each, names in found.values())
        return [*of_rows, *(each.about(title) for each in self.alert_diagnostics)]

    @property
    def where(self) -> str:
        """Empty if the recording has only totals."""
        if not self.slowest:
            return ""
        row = int(self.history.waits.argmax())
        when = self.clock(self.history.times[row] - self.history.times[0])
        return f"The recorded wait was longest in {self.slowest}, at {when}."

    def lag_by_partition(self) -> dict[str, Floats]:
        """At the table's times: the few partitions that waited longest, and the others' highest."""
        history, waits = self.history, self.history.partition_waits()
        if waits is None or history.ends is None or history.commits is None:
            return {}
        lags, order = np.nan_to_num(history.ends - history.commits), np.argsort(-waits.max(axis=0))
        named = {str(history.topic_partitions[it]): lags[:, it] for it in order[:_PARTITIONS_NAMED]}
        if len(rest := order[_PARTITIONS_NAMED:]):
            named[f"the highest of {counted(len(rest), 'other')}"] = lags[:, rest].max(axis=1)
        rows, times = history.times - history.times[0], self.table.times
        shown, places = {}, np.searchsorted(times, rows).clip(max=len(times) - 1)
        for name, lag in named.items():
            shown[name] = np.interp(times, rows, lag)
            np.maximum.at(shown[name], places, lag)
        return shown

    def pages_under(self, row: Row) -> tuple[Page, ...]:
        """Its own, and the alerts'."""
        alerts = (it for it in self.alerts if it.result == row.name)
        return (*row.pages, *(page for it in alerts for page in it.pages))

    def clock(self, seconds: float) -> str:
        """A time since the recording's start, as the user's own clock showed it."""
        times = self.history.times
        layout = "%H:%M:%S %Z" if times[-1] - times[0] < 86_400 else "%Y-%m-%d %H:%M:%S %Z"
        return SiteUnits(timezone=self.history.timezone).clock(times[0] + seconds, layout)

    def _pages_of(self, row: Row) -> str:
        sent, limit = len(row.pages), self.request.max_wait
        said = f"{row.name} sends {sent or 'no'} page{'s' * (sent != 1)}"
        if limit is None:
            return f"{said}. Without a limit on the wait, no page can be judged false or late."
        if sent:
            false = sum(page.false for page in row.pages)
            said += f", {false} false" if false else ", none false"
        if not row.breaches:
            where = "In its typical run" if row.intervals else "As recorded,"
            return f"{said}. {where} the wait stays under {limit:g} s."
        named = [self._warning_of(breach) for breach in row.breaches[:_MOST_BREACHES_NAMED]]
        if rest := row.breaches[_MOST_BREACHES_NAMED:]:
            late = sum(breach.lead_s is None or breach.lead_s < 0 for breach in rest)
            named.append(f"Of {len(rest):,} more, {late:,} had no page in time.")
        return " ".join([f"{said}.", *named])

    def _warning_of(self, breach: Breach) -> str:
        which = f"the breach at {self.clock(breach.start_s)}"
        if breach.lead_s is None:
            return f"No page comes for {which}."
        when = "before" if breach.lead_s >= 0 else "after the start of"
        return f"A page comes {duration(abs(breach.lead_s))} {when} {which}."


@dataclass(frozen=True)
class BacktestResult:
    request: BacktestRequest
    groups: tuple[GroupBacktest, ...]
    left_out: tuple[Diagnostic, ...]
    """Why some of the recording's groups have no result."""
    fit: FitResult | None = None
    """If the request had no sites."""

    @property
    def complete(self) -> bool:
        return all(group.complete for group in self.groups)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        fits = [(it.title, it.blind_spots) for it in self.fit.groups] if self.fit else []
        backtests = [(title_of(it.history), it.diagnostics) for it in self.groups]
        return (
            *([FITTED_FIRST()] if self.fit else []),
            *of_all_groups(fits, ()),
            *of_all_groups(backtests, self.left_out),
        )

    def document(self) -> dict[str, Any]:
        """For JSON. A row says which recording and series it is about."""
        limit = self.request.max_wait
        return {
            "verdict": " ".join(
                f"{title_of(it.history)}: {it.verdict}" if len(self.groups) > 1 else it.verdict
                for it in self.groups
            ),
            "traffic": self.request.traffic,
            "limit_s": self.request.max_wait,
            "results": [
                row.document()
                | {
                    "recording": it.history.name,
                    "series": dict(it.history.series),
                    "verdict": limit and row.verdict(limit).value,
                    "partition": it.slowest._asdict() if it.slowest and not row.intervals else None,
                    "start": iso_times(it.history.times[:1])[0],
                }
                for it in self.groups
                for row in it.table.rows
            ],
            **({} if self.request.alerts is None else {"alerts": self._alerts()}),
            "left_out": left_out_in_words(self.left_out),
            **({"sites": self.fit.document()["sites"]} if self.fit else {}),
            **documented(self.diagnostics),
        }

    def _alerts(self) -> list[dict[str, Any]]:
        return [
            alert.document() | {"recording": it.history.name, "series": dict(it.history.series)}
            for it in self.groups
            for alert in it.alerts
        ]
