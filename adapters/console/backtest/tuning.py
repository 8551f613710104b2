"""Tuning: the runbook with new numbers, and what they cost."""

from typing import Any

from aepo.adapters.console.backtest import texts
from aepo.adapters.console.backtest.comparing import OnSite
from aepo.adapters.console.backtest.requests import TuneRequest
from aepo.adapters.console.forms import typed
from aepo.adapters.console.forms.wording import about, for_the_page
from aepo.adapters.console.jobs import ControlError, RunningJob
from aepo.adapters.manifests.alert_file import AlertFile
from aepo.adapters.reports import alert_words
from aepo.adapters.reports import tuning_words as words
from aepo.adapters.reports.provenance import in_seconds
from aepo.application.pipeline.runbooks import MAX_CONSUMERS
from aepo.application.pipeline.tune import use_case
from aepo.application.pipeline.tune.alerts import AlertTuneRequest

_REPORT_NAME = "tuning.html"


def _tune_alerts(
    search: AlertTuneRequest, file: AlertFile, given: OnSite, job: RunningJob
) -> dict[str, Any]:
    with about("runbook"):
        result = job.use_cases.tune_alerts(search, job)
    from aepo.adapters.reports.html.tuning_page import alert_tuning_report

    out, choice = file.path.with_stem(f"{file.path.stem[:70]}-tuned"), file.given.choice
    flags = {"--alerts": f"{file.path}{choice}", "--max-wait": in_seconds(search.max_wait)}
    made = given.reading.provenance("tune", {**flags, "--out": out, "--report": _REPORT_NAME})
    tuned = {"name": out.stem + choice, "file": str(out), "text": result.text}
    return {
        "met": result.met,
        "verdict": alert_words.tuning_verdict(result),
        "changes_title": "",
        "changes": [],
        "remedies": [],
        "table_title": "On what was recorded",
        "columns": alert_words.TUNING_HEADER,
        "table": alert_words.tuning_table(result),
        "key": alert_words.KEY,
        "warnings": for_the_page(result.diagnostics),
        "tuned": tuned if result.met else None,
        "report": {"file": _REPORT_NAME, "text": alert_tuning_report(result, made)},
        "command": made.command,
    }


def tune(request: TuneRequest, job: RunningJob) -> dict[str, Any]:
    given = OnSite(request, job)
    most = typed.whole_number("max_consumers", request.max_consumers, 1, MAX_CONSUMERS)
    if given.max_wait is None:
        raise ControlError("max_wait", "give the longest that a message may wait, such as 30s")
    if alerts := texts.open_alerts(request.runbook, "runbook"):
        return _tune_alerts(
            AlertTuneRequest(given.histories, alerts, given.max_wait), alerts, given, job
        )
    runbook = texts.open_runbook(request.runbook, "runbook", given.histories)
    name = runbook.named.name
    search = use_case.TuneRequest(
        given.histories,
        runbook,
        sites=given.sites,
        max_wait=given.max_wait,
        max_consumers=most,
        start_consumers=given.start,
    )
    with about("runbook"):
        result = job.use_cases.tune(search, job)
    (tuning,) = result.groups
    job.progress("Drawing the report")
    from aepo.adapters.reports.html.tuning_page import tuning_report

    out = runbook.path.with_stem(f"{runbook.path.stem[:70]}-tuned")
    flags: dict[str, object] = {
        "--site": texts.SITE_NAME,
        "--runbook": texts.on_the_command_line(runbook),
        "--max-wait": in_seconds(given.max_wait),
        "--max-consumers": most,
        "--start-consumers": given.start,
        "--out": out,
        "--report": _REPORT_NAME,
    }
    made = given.reading.provenance("tune", flags)
    header, rows = words.table(tuning)
    tuned = None
    if tuning.met:
        choice = texts.on_the_command_line(runbook).removeprefix(str(runbook.path))
        text = runbook.rewritten(tuning.best.values)
        tuned = {"name": out.stem + choice, "file": str(out), "text": text}
    return {
        "met": tuning.met,
        "verdict": words.verdict(tuning, name),
        "changes_title": words.changes_title(tuning),
        "changes": words.changes(tuning, tuning.best),
        "remedies": words.remedies(tuning),
        "table_title": "Cost against wait",
        "columns": header,
        "table": rows,
        "key": words.key(tuning),
        "warnings": for_the_page(tuning.diagnostics),
        "tuned": tuned,
        "report": {"file": _REPORT_NAME, "text": tuning_report(result, made)},
        "command": made.command,
    }
