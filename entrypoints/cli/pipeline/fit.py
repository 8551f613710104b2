"""`aepo fit`."""

from functools import partial

from aepo.adapters import example
from aepo.adapters.reports.provenance import in_seconds
from aepo.adapters.storage.backups import write_with_backup
from aepo.adapters.storage.site_file import write_sites
from aepo.application.diagnostics import messages
from aepo.application.pipeline.backtest.use_case import BacktestRequest
from aepo.application.pipeline.fit.results import FitResult
from aepo.application.pipeline.fit.site_fit import FitOverrides
from aepo.application.pipeline.fit.use_case import FitRequest
from aepo.entrypoints.cli.output import print_json, say, warn
from aepo.entrypoints.cli.pipeline import opening, reports
from aepo.entrypoints.cli.pipeline.printing import print_list, progress_bar
from aepo.entrypoints.cli.pipeline.recordings import open_histories
from aepo.entrypoints.cli.settings import FitSettings
from aepo.entrypoints.pipeline.container import pipeline_container


def _print(fits: FitResult) -> None:
    for fit in fits.groups:
        print_list(f"What the fit found in {fit.title}", fit.findings)
        print_list("What the recording couldn't show", messages(fit.site.diagnostics))
        print_list("In reading it", messages(fit.repairs))


def _given(settings: FitSettings) -> FitOverrides:
    partitions, delay = settings.partitions, settings.start_delay
    if opening.is_the_example(settings.recording):
        partitions = partitions or example.PARTITIONS
        delay = example.START_DELAY if delay is None else delay
    return FitOverrides(partitions=partitions, start_delay=delay)


def run(settings: FitSettings) -> int:
    opening.check_outputs({"--out": settings.out, "--report": settings.report}, settings.recording)
    histories = open_histories(settings.recording)
    with progress_bar() as progress:
        fits = pipeline_container().fit()(FitRequest(histories, _given(settings)), progress)
    sites = [fit.site for fit in fits.groups]
    backup = write_with_backup(settings.out, partial(write_sites, sites=sites))
    if settings.json:
        print_json(fits.document())
    else:
        _print(fits)
    for why in fits.document()["left_out"]:
        warn(why)
    kept = f" What it held before is now {backup}." if backup else ""
    say(f"The site file is {settings.out}.{kept}", stderr=True)
    if settings.report:
        from aepo.adapters.reports.html.fit_page import fit_report

        flags = {
            "--partitions": settings.partitions,
            "--start-delay": in_seconds(settings.start_delay),
            "--out": settings.out,
            "--report": settings.report,
        }
        replays = pipeline_container().backtest()(
            BacktestRequest(histories, sites=sites, infer_slowdowns=False)
        )
        made = reports.provenance("fit", settings.recording, histories, flags)
        reports.write_report(settings.report, lambda: fit_report(fits, replays, made))
    return 0
