"""`aepo scan`."""

from argparse import ArgumentParser
from dataclasses import dataclass, replace
from pathlib import Path

from aepo.adapters.manifests.loader import Given
from aepo.adapters.manifests.tuned_folder import write_tuned
from aepo.adapters.reports import scan_words
from aepo.adapters.reports.provenance import in_seconds
from aepo.application.recordings.request import ReadRequest
from aepo.application.words import counted
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.output import say
from aepo.entrypoints.cli.parsing import pipeline_flags as flags
from aepo.entrypoints.cli.parsing.values import within
from aepo.entrypoints.cli.pipeline import reports
from aepo.entrypoints.cli.pipeline.printing import progress_bar, show
from aepo.entrypoints.pipeline.inputs import runbook_path
from aepo.entrypoints.pipeline.scanning import ScanOptions

_MANIFESTS = (".yaml", ".yml", ".toml", ".json")


@dataclass(frozen=True)
class Settings:
    recording: ReadRequest
    options: ScanOptions
    out: Path | None
    report: Path | None
    json: bool


def add_flags(command: ArgumentParser) -> None:
    command.epilog = (
        "After the recordings, name any files or folders of manifests, to judge each group as it is"
        " run. The limit is 60s, and a Prometheus is read for the last 24h, unless you say"
        " otherwise. Try `aepo scan example`."
    )
    flags.add_recording_flags(command)
    flags.add_max_wait_flag(command)
    flags.add_limits_flag(command)
    command.add_argument(
        "--traffic",
        type=within(float, 0.001, 1000),
        default=1.0,
        metavar="FACTOR",
        help="size every group for this multiple of its recorded traffic, such as 3",
    )
    flags.add_fit_flags(command)
    command.add_argument("--out", type=Path, metavar="DIR", help="gets the manifests, tuned")
    flags.add_output_flags(command)
    where = command.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", type=within(int, 1, 1024), metavar="N", help="default: one a core, up to 8"
    )
    where.add_argument(
        "--ray",
        nargs="?",
        const="auto",
        metavar="ADDRESS",
        help="scan on a Ray cluster: HOST:PORT, auto, or local to start one",
    )


def _is_of_manifests(given: str) -> bool:
    path = Given.of(Path(given)).path
    return "://" not in given and (path.is_dir() or path.suffix.lower() in _MANIFESTS)


def run(settings: Settings) -> int:
    first, *rest = map(str, settings.recording.sources)
    manifests, options, out = list(filter(_is_of_manifests, rest)), settings.options, settings.out
    sources = [first, *(it for it in rest if it not in manifests)]
    recording = replace(settings.recording, sources=sources)
    if out and not manifests:
        raise InvalidInputError("--out gets tuned manifests: name their folder after the recording")
    if out and out.exists() and not out.is_dir():
        raise InvalidInputError(f"--out is a folder, and {out} is a file")
    reports.check_outputs({"--report": settings.report}, recording, options.limits, manifests)
    with progress_bar() as progress:
        result = options.scan(recording, manifests, progress, tune=out is not None)
    written = []
    if out:
        given = [Given.of(runbook_path(it)).path for it in manifests]
        written = write_tuned((it.tuned for it in result.groups if it.tuned), given, out)
    if settings.report:
        from aepo.adapters.reports.html.scan_page import scan_report

        asked = {"--max-wait": in_seconds(options.max_wait), "--limits": options.limits}
        asked |= {"--traffic": None if options.traffic == 1 else str(options.traffic)}
        charts = [it.chart for it in result.groups if it.chart]
        flags_given = asked | reports.fit_flags(options.fit) | {"--report": settings.report}
        made = reports.provenance("scan", settings.recording, charts, flags_given)
        reports.write(settings.report, lambda: scan_report(result, made))
    files = {"out": list(map(str, written))} if out else {}
    show(result.document() | files if settings.json else scan_words.blocks(result))
    if out:
        say(f"{counted(len(written), 'tuned file')} went to {out}.", stderr=True)
    reports.announce(settings.report)
    return 0
