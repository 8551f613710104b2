"""`aepo tune`."""

from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

from aepo.adapters.reports import terminal
from aepo.adapters.reports.provenance import in_seconds
from aepo.application.recordings.request import ReadRequest
from aepo.entrypoints.cli.output import say
from aepo.entrypoints.cli.parsing import pipeline_flags as flags
from aepo.entrypoints.cli.parsing.values import within
from aepo.entrypoints.cli.pipeline import reports
from aepo.entrypoints.cli.pipeline.printing import progress_bar, show
from aepo.entrypoints.pipeline.container import pipeline_container
from aepo.entrypoints.pipeline.inputs import alert_file, runbook_files
from aepo.entrypoints.pipeline.options import TUNE_WHAT, TuneOptions


@dataclass(frozen=True)
class Settings:
    recording: ReadRequest
    options: TuneOptions
    runbook: Path | None
    alerts: Path | None
    out: Path
    report: Path | None
    json: bool


def add_flags(command: ArgumentParser) -> None:
    command.epilog = (
        "Try `aepo tune example --site example --runbook example/keda.yaml --max-wait 40s "
        "--out tuned.yaml`."
    )
    flags.add_recording_flags(command)
    for flag, meaning in {
        "--runbook": "TOML rules, or a file or folder of manifests",
        "--alerts": "or else a file of Prometheus rules, to find each threshold and `for`",
        "--out": "gets the file with its new numbers, and may be that file itself",
    }.items():
        command.add_argument(
            flag, type=Path, required=flag == "--out", metavar="FILE", help=meaning
        )
    flags.add_max_wait_flag(command, required=True)
    command.add_argument(
        "--max-consumers",
        type=within(int, 1, 10_000),
        metavar="N",
        help="let the runbook's maximum rise as far as this (default: it never rises)",
    )
    flags.add_traffic_flag(command)
    flags.add_start_consumers_flag(command)
    flags.add_output_flags(command)
    flags.add_model_flags(command)


def _tune_alerts(settings: Settings, path: Path) -> int:
    recording, out, file = settings.recording, settings.out, alert_file(path)
    outputs = {"--out": out, "--report": settings.report}
    reports.check_outputs(outputs, recording, settings.options.site)
    reports.check_outputs({"--report": settings.report}, recording, runbooks=[path])
    request = settings.options.for_alerts(recording, file)
    with progress_bar() as progress:
        result = pipeline_container().tune_alerts()(request, progress)
    if result.met:
        file.write(result.settings, out)
    if settings.report:
        from aepo.adapters.reports.html.tuning_page import alert_tuning_report

        given = {"--alerts": path, "--max-wait": in_seconds(request.max_wait), **outputs}
        made = reports.provenance("tune", recording, request.recordings, given)
        reports.write(settings.report, lambda: alert_tuning_report(result, made))
    document = {"out": str(out) if result.met else None, **result.document()}
    show(document if settings.json else terminal.tune_alerts(result))
    say(f"The tuned rules are {out}." if result.met else f"Nothing went to {out}.", stderr=True)
    reports.announce(settings.report)
    return 0 if result.met else 1


def run(settings: Settings) -> int:
    if settings.alerts and not settings.runbook:
        return _tune_alerts(settings, settings.alerts)
    if settings.alerts or not settings.runbook:
        raise TUNE_WHAT.error()
    recording, options, out = settings.recording, settings.options, settings.out
    files, outputs = runbook_files([settings.runbook]), {"--out": out, "--report": settings.report}
    reports.check_outputs(outputs, recording, options.site)  # --out may be the runbook itself.
    reports.check_outputs({"--report": settings.report}, recording, runbooks=[settings.runbook])
    request = options.request(recording, files)
    file = next(it for it in files if it is request.runbook)
    file.refuse_other_format(out)
    with progress_bar() as progress:
        result = pipeline_container().tune()(request, progress)
    if result.met:
        file.write(result.groups[0].best.values, out)
    if settings.report:
        from aepo.adapters.reports.html.tuning_page import tuning_report

        given = {
            "--site": options.site,
            **reports.fit_flags(options.fit),
            "--runbook": settings.runbook,
            "--traffic": None if options.traffic == 1 else options.traffic,
            "--max-wait": in_seconds(options.max_wait),
            "--max-consumers": options.max_consumers,
            "--start-consumers": options.start_consumers,
        }
        made = reports.provenance("tune", recording, request.recordings, given | outputs)
        reports.write(settings.report, lambda: tuning_report(result, made))
    document = {"out": str(out) if result.met else None, **result.document()}
    show(document if settings.json else terminal.tune(result))
    done = "The tuned runbook is" if result.met else "The limit was not met, so nothing went to"
    say(f"{done} {out}.", stderr=True)
    reports.announce(settings.report)
    return 0 if result.met else 1
