"""The backtest's report, alone or in a zip with the files that its command names."""

from base64 import b64encode
from functools import partial
from io import BytesIO
from pathlib import PureWindowsPath
from zipfile import ZIP_DEFLATED, ZipFile

from aepo.adapters.console.backtest.comparing import REPORT_NAME, BacktestInputs
from aepo.adapters.console.backtest.requests import SaveRequest
from aepo.adapters.console.backtest.texts import SITE_NAME, to_hand_on
from aepo.adapters.console.forms.mapping_form import MAPPING_NAME
from aepo.adapters.console.forms.wording import about
from aepo.adapters.console.jobs import RunningJob
from aepo.adapters.reports.html.backtest_page import backtest_report


def _report(inputs: BacktestInputs, job: RunningJob) -> str:
    with about("files"):
        result = job.use_cases.backtest(inputs.request, job, job.memory)
    job.progress("Drawing the report")
    return backtest_report(result, inputs.provenance)


def save(request: SaveRequest, job: RunningJob) -> dict[str, str]:
    """The zip leaves out the recordings, which the user has, and may not want to pass on."""
    inputs = BacktestInputs(request, job)
    key = "report", request.model_dump_json(exclude={"what", "also"})
    report = job.memory.remembered(key, partial(_report, inputs, job))
    if request.what == "report":
        return {"file": REPORT_NAME, "text": report}
    files = {PureWindowsPath(it.name).name or "file": it.text for it in request.also}
    files |= {REPORT_NAME: report, SITE_NAME: request.site, MAPPING_NAME: inputs.reading.text}
    files |= {str(it): own.text for it, own in zip(inputs.paths, request.runbooks, strict=True)}
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, to_hand_on(name, text))
    return {"file": "backtest.zip", "base64": b64encode(packed.getvalue()).decode()}
