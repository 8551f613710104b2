"""`aepo check`."""

from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

from aepo.adapters.reports.check_formats import FORMATS
from aepo.application.recordings.request import ReadRequest
from aepo.entrypoints.cli.output import print_json, say
from aepo.entrypoints.cli.parsing import pipeline_flags as flags
from aepo.entrypoints.cli.pipeline.printing import progress_bar
from aepo.entrypoints.pipeline.container import pipeline_container
from aepo.entrypoints.pipeline.options import CheckOptions


@dataclass(frozen=True)
class Settings:
    recording: ReadRequest
    options: CheckOptions
    format: str


def add_flags(command: ArgumentParser) -> None:
    command.epilog = (
        "It exits with 1 if a file does not keep its limit. "
        "Try `aepo check example example/keda.yaml --site example --max-wait 40s`."
    )
    flags.add_recording_flags(command, nargs=1)
    command.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="files or folders of manifests and rules",
    )
    flags.add_max_wait_flag(command)
    flags.add_limits_flag(command)
    command.add_argument(
        "--base",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="PATH",
        help="the same files before the change, to say what it does to the wait and the cost",
    )
    command.add_argument(
        "--strict", action="store_true", help='also fail "may or may not" and "can\'t tell"'
    )
    flags.add_traffic_flag(command)
    command.add_argument("--format", choices=[*FORMATS, "json"], default="text")
    command.add_argument(
        "--json",
        dest="format",
        action="store_const",
        const="json",
        help="the same as --format json",
    )
    flags.add_model_flags(command)


def run(settings: Settings) -> int:
    request = settings.options.request(settings.recording)
    with progress_bar() as progress:
        result = pipeline_container().check()(request, progress)
    if settings.format == "json":
        print_json(result.document())
    else:
        for line in FORMATS[settings.format](result):
            say(line)
    return 0 if result.passed else 1
