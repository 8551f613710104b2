"""Tuning: the runbook with new numbers, and what they cost."""

from typing import Any

from aepo.adapters.console.backtest import texts
from aepo.adapters.console.backtest.comparing import OnSite
from aepo.adapters.console.backtest.requests import TuneRequest
from aepo.adapters.console.forms import typed
from aepo.adapters.console.forms.wording import about, for_the_page
from aepo.adapters.console.jobs import ControlError, RunningJob
from aepo.adapters.reports import tuning_words as words
from aepo.adapters.reports.provenance import in_seconds
from aepo.application.pipeline.runbooks import MAX_CONSUMERS
from aepo.application.pipeline.tune import use_case

_REPORT_NAME = "tuning.html"


def tune(request: TuneRequest, job: RunningJob) -> dict[str, Any]:
    given = OnSite(request, job)
    runbook = texts.open_runbook(request.runbook, "runbook", given.histories)
    most = typed.whole_number("max_consumers", request.max_consumers, 1, MAX_CONSUMERS)
    if given.max_wait is None:
        raise ControlError("max_wait", "give the longest that a message may wait, such as 30s")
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
        "columns": header,
        "table": rows,
        "key": words.key(tuning),
        "warnings": for_the_page(tuning.diagnostics),
        "tuned": tuned,
        "report": {"file": _REPORT_NAME, "text": tuning_report(result, made)},
        "command": made.command,
    }
