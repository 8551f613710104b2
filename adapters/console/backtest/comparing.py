"""The backtest: the verdict, the table and the series of each runbook."""

from dataclasses import replace
from typing import Any

from aepo.adapters.console.backtest import texts
from aepo.adapters.console.backtest.limits import refuse_too_long
from aepo.adapters.console.backtest.reading import Reading
from aepo.adapters.console.backtest.requests import CompareRequest, SiteRequest
from aepo.adapters.console.forms import typed
from aepo.adapters.console.forms.plots import listed
from aepo.adapters.console.forms.wording import about, for_the_page, only_about
from aepo.adapters.console.jobs import ControlError, RunningJob
from aepo.adapters.reports import alert_words
from aepo.adapters.reports.columns import KEY, result_columns
from aepo.adapters.reports.provenance import Provenance, in_seconds
from aepo.adapters.simulation.pipeline.stepped_run import policy_in_charge
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.results import GroupBacktest
from aepo.application.pipeline.backtest.table import Row
from aepo.application.pipeline.backtest.verdict import keeps_under
from aepo.application.pipeline.fitted_site import site_for
from aepo.application.pipeline.groups import title_of
from aepo.application.pipeline.pairing import groups_of, is_for
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, NamedRunbook

REPORT_NAME = "report.html"


class OnSite:
    """What backtesting and tuning are both given."""

    def __init__(self, request: SiteRequest, job: RunningJob) -> None:
        self.max_wait = typed.length_of_time("max_wait", request.max_wait)
        self.start = typed.whole_number(
            "start_consumers", request.start_consumers, 0, MAX_CONSUMERS
        )
        self.reading = Reading(request.recording, job)
        self.sites = texts.open_sites(request.site, job)
        self.histories = self.reading.assembled.histories
        with only_about("site"):
            site = site_for(self.sites, self.histories[0].series)
        refuse_too_long(self.histories, site.partitions)


class BacktestInputs(OnSite):
    def __init__(self, request: CompareRequest, job: RunningJob) -> None:
        super().__init__(request, job)
        self.runbooks, self.alerts, self.paths = texts.open_files(request.runbooks, self.histories)
        planners = []
        self._planner_flags: dict[str, object] = {}
        if request.planner:
            least = typed.whole_number("min_consumers", request.min_consumers, 1, MAX_CONSUMERS)
            if self.max_wait is None:
                raise ControlError("max_wait", "the planner needs a limit to keep, such as 30s")
            planners = [policy_in_charge("planner", Goal(self.max_wait, least or 1))]
            self._planner_flags = {"--policy": "planner", "--min-consumers": least}
        self.request = BacktestRequest(
            self.histories,
            [*(it.named for it in self.runbooks), *planners],
            alerts=self.alerts.rules if self.alerts.files else None,
            sites=self.sites,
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
            "--alerts": self.alerts.given,
            **self._planner_flags,
            "--traffic": None if self.request.traffic == 1 else self.request.traffic,
            "--start-consumers": self.start,
            "--max-wait": in_seconds(self.max_wait),
            "--report": REPORT_NAME,
        }
        return self.reading.provenance("backtest", flags)


def series_of(row: Row, group: GroupBacktest | None = None) -> dict[str, Any]:
    pages = group.pages_under(row) if group else row.pages
    names = ("lag", "wait", "consumers", *(("lag_low", "lag_high") if row.intervals else ()))
    return {
        "name": row.name,
        **{name: listed(getattr(row.series, name)) for name in names},
        "pages": [{"at": it.start_s, "text": it.text, "false": it.false} for it in pages],
    }


def _alerts(group: GroupBacktest) -> dict[str, Any]:
    rows, key = alert_words.table(group.alerts), alert_words.key(group.alerts)
    return {"columns": [it.capitalize() for it in alert_words.HEADER], "table": rows, "key": key}


def _conclusions(group: GroupBacktest) -> dict[str, Any]:
    columns, limit = result_columns(group), group.request.max_wait
    return {
        "verdict": group.verdict,
        "columns": [column.title for column in columns],
        "table": [
            {
                "name": row.name,
                "cells": [(it.value(row), it.interval(row)) for it in columns],
                **({} if limit is None else {"keeps": keeps_under(row, limit)}),
                "doubted": limit is not None and row.verdict(limit) is Verdict.CANNOT_TELL,
            }
            for row in group.table.rows
        ],
        "key": KEY,
        "check": f"{group.check} {group.where}".strip(),
        "alerts": _alerts(group) if group.alerts else None,
        "paging": group.paging,
        "warnings": for_the_page(group.diagnostics),
    }


def compare(request: CompareRequest, job: RunningJob) -> dict[str, Any]:
    """Only a complete answer has `conclusions`. A first look is complete if nothing was new."""
    inputs = BacktestInputs(request, job)
    part = min(request.part, len(inputs.histories) - 1)
    history = inputs.histories[part]
    groups = groups_of(inputs.histories)
    its_own = [
        it
        for it in inputs.request.runbooks
        if not isinstance(it, NamedRunbook) or is_for(it, history.group, groups)
    ]
    shown = replace(
        inputs.request, recordings=[history], runbooks=its_own, first_look=request.first_look
    )
    with about("files"):
        (group,) = job.use_cases.backtest(shown, job, job.memory).groups
    tabs = {it.named.name: inputs.paths.index(it.path) for it in inputs.runbooks}
    table, longest = group.table, result_columns(group)[0]
    return {
        "parts": list(map(title_of, inputs.histories)),
        "part": part,
        "zone": history.timezone or "UTC",
        "start": history.times[0],
        "x": (history.times[0] + table.times).tolist(),
        "limit": inputs.max_wait,
        "partitions": [
            {"name": name, "values": listed(lag)} for name, lag in group.lag_by_partition().items()
        ],
        "offered": listed(table.offered),
        "recorded": series_of(table.rows[0], group),
        "runbooks": [
            series_of(row, group)
            | {"longest_wait": longest.value(row), "tab": tabs.get(row.name, len(inputs.paths))}
            for row in group.runbook_rows
        ],
        "files": list(map(str, inputs.paths)),
        "conclusions": _conclusions(group) if group.complete else None,
        "mapping": inputs.reading.text,
        "command": inputs.provenance.command,
    }
