"""The scan of a recording's every group, as the fleet's view or as its report."""

from pathlib import Path

from aepo.adapters.console.backtest.limits import refuse_too_large_a_fleet
from aepo.adapters.console.backtest.reading import Reading
from aepo.adapters.console.backtest.requests import FleetRequest
from aepo.adapters.console.forms import typed
from aepo.adapters.console.forms.mapping_form import MAPPING_NAME
from aepo.adapters.console.forms.wording import about
from aepo.adapters.console.jobs import RunningJob
from aepo.adapters.reports.html.scan_page import fleet_view, scan_report
from aepo.adapters.reports.provenance import in_seconds, provenance_of
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.scan.results import ScanResult
from aepo.application.pipeline.scan.use_case import ScanRequest

_REPORT_NAME = "scan.html"
_USUAL_LIMIT = 60.0


def scan(request: FleetRequest, job: RunningJob) -> dict[str, str]:
    limit = typed.length_of_time("max_wait", request.max_wait) or _USUAL_LIMIT
    traffic = typed.number("traffic", request.traffic, 0.001, 1000)
    reading = Reading(request.recording.model_copy(update={"group": None}), job)

    def scanned() -> ScanResult:
        refuse_too_large_a_fleet(histories := reading.every_group())
        with about("files"):
            asked = ScanRequest(histories, WaitLimits(limit), traffic=traffic)
            return job.use_cases.scan(asked, job)

    result = job.memory.remembered(("scan", reading.key, limit, traffic), scanned)
    job.progress("Drawing the fleet")
    if not request.report:
        return {"view": fleet_view(result, reading.groups[0])}
    flags = {"--mapping": MAPPING_NAME, "--max-wait": in_seconds(limit)}
    flags |= {"--traffic": None if traffic == 1 else f"{traffic:g}", "--report": _REPORT_NAME}
    made = provenance_of("scan", [Path(it.name) for it in request.recording.files], flags)
    return {"file": _REPORT_NAME, "text": scan_report(result, made)}
