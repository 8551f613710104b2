"""`aepo fit`."""

from argparse import ArgumentParser
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aepo.adapters.reports import terminal
from aepo.adapters.storage.backups import write_with_backup
from aepo.adapters.storage.site_file import write_sites
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.recordings.request import ReadRequest
from aepo.entrypoints.cli.output import say
from aepo.entrypoints.cli.parsing import pipeline_flags as flags
from aepo.entrypoints.cli.pipeline import reports
from aepo.entrypoints.cli.pipeline.printing import progress_bar, show
from aepo.entrypoints.pipeline.container import pipeline_container
from aepo.entrypoints.pipeline.options import FitOptions


@dataclass(frozen=True)
class Settings:
    recording: ReadRequest
    options: FitOptions
    out: Path
    report: Path | None
    json: bool


def add_flags(command: ArgumentParser) -> None:
    command.epilog = "Try `aepo fit example --report fit.html`."
    flags.add_recording_flags(command)
    flags.add_fit_flags(command)
    command.add_argument(
        "--out", type=Path, default=Path("site.toml"), metavar="FILE", help="default: %(default)s"
    )
    flags.add_output_flags(command)


def run(settings: Settings) -> int:
    outputs, container = {"--out": settings.out, "--report": settings.report}, pipeline_container()
    reports.check_outputs(outputs, settings.recording)
    request = settings.options.request(settings.recording)
    with progress_bar() as progress:
        result = container.fit()(request, progress)
    backup = write_with_backup(settings.out, partial(write_sites, sites=result.sites))
    if settings.report:
        from aepo.adapters.reports.html.fit_page import fit_report

        fitted = [history for group in result.groups for history in group.histories]
        replay = BacktestRequest(fitted, sites=result.sites, infer_slowdowns=False)
        given = reports.fit_flags(settings.options) | outputs
        made = reports.provenance("fit", settings.recording, request.recordings, given)
        reports.write(
            settings.report, lambda: fit_report(result, container.backtest()(replay), made)
        )
    show(result.document() if settings.json else terminal.fit(result), result.left_out)
    kept = f" What it held before is now {backup}." if backup else ""
    say(f"The site file is {settings.out}.{kept}", stderr=True)
    reports.announce(settings.report)
    return 0
