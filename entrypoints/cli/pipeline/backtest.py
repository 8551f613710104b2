"""`aepo backtest`."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from aepo.adapters.reports import terminal
from aepo.adapters.reports.provenance import in_seconds
from aepo.application.recordings.request import ReadRequest
from aepo.entrypoints.cli.output import warn
from aepo.entrypoints.cli.parsing import pipeline_flags as flags
from aepo.entrypoints.cli.parsing.values import within
from aepo.entrypoints.cli.pipeline import reports
from aepo.entrypoints.cli.pipeline.printing import progress_bar, show
from aepo.entrypoints.pipeline.container import pipeline_container
from aepo.entrypoints.pipeline.options import BacktestOptions

_WITHDRAWN = "--default-action --window --timeout --retries --budget --max-tokens --temperature"


@dataclass(frozen=True)
class Settings:
    recording: ReadRequest
    options: BacktestOptions
    report: Path | None
    json: bool


def _withdrawn(_value: str) -> NoReturn:
    raise ArgumentTypeError(
        "it was for the rail's backtest, which is gone; give --runbook FILE or --policy planner"
    )


def add_flags(command: ArgumentParser) -> None:
    command.epilog = "Try `aepo backtest example --report report.html`."
    flags.add_recording_flags(command)
    command.add_argument(
        "--runbook",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="TOML rules, or files or folders of manifests",
    )
    flags.add_alerts_flag(
        command, "Prometheus rule files or PrometheusRule objects, or folders of them"
    )
    flags.add_max_wait_flag(command)
    flags.add_traffic_flag(command)
    flags.add_start_consumers_flag(command)
    flags.add_output_flags(command)

    flags.add_model_flags(command)

    policy, sizes = command.add_argument_group("a policy in charge"), within(int, 1, 10_000)
    policy.add_argument(
        "--policy",
        action="extend",
        nargs="+",
        default=[],
        metavar="P",
        help="planner, pretrained or a trained directory, with --max-wait",
    )
    policy.add_argument("--min-consumers", type=sizes, metavar="N", help="default: 1")
    policy.add_argument(
        "--max-consumers", type=sizes, metavar="N", help="default: one for each partition"
    )
    policy.add_argument(
        "--allow-shedding",
        action="store_true",
        help="let it shed messages when no size keeps the wait down",
    )
    for flag in _WITHDRAWN.split():
        command.add_argument(flag, type=_withdrawn, help=SUPPRESS)


def _as_flags(options: BacktestOptions) -> dict[str, object]:
    return {
        "--site": options.site,
        **reports.fit_flags(options.fit),
        "--runbook": options.runbook,
        "--alerts": options.alerts,
        "--policy": options.policy,
        "--min-consumers": options.min_consumers,
        "--max-consumers": options.max_consumers,
        "--allow-shedding": options.allow_shedding or None,
        "--traffic": None if options.traffic == 1 else options.traffic,
        "--start-consumers": options.start_consumers,
        "--max-wait": in_seconds(options.max_wait),
    }


def run(settings: Settings) -> int:
    recording, options = settings.recording, settings.options.completed(settings.recording)
    reports.check_outputs(
        {"--report": settings.report}, recording, options.site, [*options.runbook, *options.alerts]
    )
    request = options.request(recording, warn)
    with progress_bar() as progress:
        result = pipeline_container().backtest()(request, progress)
    if settings.report:
        from aepo.adapters.reports.html.backtest_page import backtest_report

        given = _as_flags(options) | {"--report": settings.report}
        made = reports.provenance("backtest", recording, request.recordings, given)
        reports.write(settings.report, lambda: backtest_report(result, made))
    show(result.document() if settings.json else terminal.backtest(result), result.left_out)
    reports.announce(settings.report)
    return 0
