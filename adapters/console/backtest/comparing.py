"""The backtest: the verdict, the table and the series of each runbook."""

from typing import Any

from aepo.adapters.console.backtest import texts
from aepo.adapters.console.backtest.paced import Paced, refuse_too_long
from aepo.adapters.console.backtest.reading import Reading
from aepo.adapters.console.backtest.requests import CompareRequest, SiteRequest
from aepo.adapters.console.backtest.wording import for_the_page
from aepo.adapters.console.forms import typed
from aepo.adapters.console.forms.plots import listed
from aepo.adapters.console.forms.wording import about, only_about
from aepo.adapters.reports.columns import KEY, result_columns
from aepo.adapters.reports.provenance import Provenance, in_seconds
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.incremental import IncrementalBacktest
from aepo.application.pipeline.backtest.rows import Row
from aepo.application.pipeline.backtest.use_case import BacktestRequest, Comparison, title_of
from aepo.application.pipeline.backtest.verdict import keeps_under
from aepo.application.pipeline.fitted_site import site_for
from aepo.application.pipeline.runbooks import MAX_CONSUMERS
from aepo.application.screens import ControlError, RunningJob

REPORT_NAME = "report.html"


class OnSite:
    """What backtesting and tuning are both given."""

    def __init__(self, request: SiteRequest, job: RunningJob) -> None:
        self.max_wait = typed.length_of_time("max_wait", request.max_wait)
        self.start = typed.whole_number(
            "start_consumers", request.start_consumers, 0, MAX_CONSUMERS
        )
        self.reading, self.sites = (
            Reading(request.recording, job),
            texts.open_sites(request.site, job),
        )
        self.histories = self.reading.assembled.histories
        refuse_too_long(self.histories, max(site.partitions for site in self.sites))


class BacktestInputs(OnSite):
    def __init__(self, request: CompareRequest, job: RunningJob) -> None:
        super().__init__(request, job)
        self.runbooks = texts.open_runbooks(request.runbooks)
        self.paced, planners = Paced(job, "Simulating"), []
        self._planner_flags: dict[str, object] = {}
        if request.planner:
            least = typed.whole_number("min_consumers", request.min_consumers, 1, MAX_CONSUMERS)
            if self.max_wait is None:
                raise ControlError("max_wait", "the planner needs a limit to keep, such as 30s")
            planners = [self.paced.planner(Goal(self.max_wait, least or 1))]
            self._planner_flags = {"--policy": "planner", "--min-consumers": least}
        self.question = BacktestRequest(
            runbooks=[*(it.named for it in self.runbooks), *planners],
            traffic=typed.number("traffic", request.traffic, 0.001, 1000),
            start_consumers=self.start,
            max_wait=self.max_wait,
        )

    @property
    def provenance(self) -> Provenance:
        """The flags are in the command's own order, so that it writes the same report."""
        flags = {
            "--site": texts.SITE_NAME,
            "--runbook": list(map(texts.on_the_command_line, self.runbooks)),
            **self._planner_flags,
            "--traffic": None if self.question.traffic == 1 else self.question.traffic,
            "--start-consumers": self.start,
            "--max-wait": in_seconds(self.max_wait),
            "--report": REPORT_NAME,
        }
        return self.reading.provenance("backtest", flags)


def series_of(row: Row) -> dict[str, Any]:
    names = ("lag", "wait", "consumers", *(("lag_low", "lag_high") if row.intervals else ()))
    return {
        "name": row.name,
        **{name: listed(getattr(row.series, name)) for name in names},
        "pages": [{"at": it.start_s, "text": it.text, "false": it.false} for it in row.pages],
    }


def _conclusions(comparison: Comparison) -> dict[str, Any]:
    columns, limit = result_columns(comparison), comparison.question.max_wait
    return {
        "verdict": comparison.verdict,
        "columns": [column.title for column in columns],
        "table": [
            {
                "name": row.name,
                "cells": [(it.value(row), it.interval(row)) for it in columns],
                **({} if limit is None else {"keeps": keeps_under(row, limit)}),
            }
            for row in comparison.result.rows
        ],
        "key": KEY,
        "check": comparison.check,
        "paging": comparison.paging,
        "warnings": for_the_page(comparison.warnings),
    }


def compare(request: CompareRequest, job: RunningJob) -> dict[str, Any]:
    """Only a complete answer has `conclusions`. A first look is complete if nothing was new."""
    paced = (asked := BacktestInputs(request, job)).paced
    part = min(request.part, len(asked.histories) - 1)
    history, inputs = asked.histories[part], (asked.reading.key, part, request.site)
    with only_about("site"):
        site = site_for(asked.sites, history.series)
    with about("files"):
        revision = IncrementalBacktest(
            history, site, asked.question, paced.simulator, job.memory, inputs
        )
        if is_complete := not (request.first_look and revision.runs_left):
            paced.doing, paced.expected = "Working out the intervals", revision.runs_left
        comparison = revision.complete() if is_complete else revision.first_look()
    result, longest = comparison.result, result_columns(comparison)[0]
    return {
        "parts": list(map(title_of, asked.histories)),
        "part": part,
        "zone": history.timezone or "UTC",
        "start": history.times[0],
        "x": (history.times[0] + result.times).tolist(),
        "limit": asked.max_wait,
        "offered": listed(result.offered),
        "recorded": series_of(result.rows[0]),
        "runbooks": [
            series_of(row) | {"longest_wait": longest.value(row)} for row in comparison.runbook_rows
        ],
        "files": [str(runbook.path) for runbook in asked.runbooks],
        "conclusions": _conclusions(comparison) if is_complete else None,
        "mapping": asked.reading.text,
        "command": asked.provenance.command,
    }
