"""The flags of `aepo backtest`, which is the pipeline's with --site, and otherwise the rail's."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.parsing.pipeline_flags import add_output_flags, length_of_time
from aepo.entrypoints.cli.parsing.recording_flags import add_recording_flags
from aepo.entrypoints.cli.parsing.serving_flags import within
from aepo.entrypoints.cli.settings import SiteBacktestSettings

_SITE_ONLY = {"--runbook", "--traffic", "--start-consumers", "--max-wait"}
_PLANNER_ONLY = {"--min-consumers", "--max-consumers", "--allow-shedding"}
_SITE_ONLY |= {"--group", "--kafka-config", *_PLANNER_ONLY}
_RAIL_ONLY = {"--default-action", "--window"}
_RAIL_ONLY |= {"--timeout", "--retries", "--budget", "--max-tokens", "--temperature"}


def _add_site_flags(command: ArgumentParser) -> None:
    group = command.add_argument_group("on your own pipeline, in messages and seconds")
    group.add_argument("--site", type=Path, metavar="FILE", help="from `aepo fit`, or example")
    group.add_argument(
        "--runbook",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="TOML rules or a KEDA ScaledObject",
    )
    group.add_argument(
        "--traffic",
        type=within(float, 0.001, 1000),
        default=1.0,
        metavar="FACTOR",
        help="multiplies the traffic that the runbooks meet, such as 1.5",
    )
    group.add_argument(
        "--start-consumers",
        type=within(int, 0, 10_000),
        metavar="N",
        help="the size that runbooks start from (default: the first one recorded)",
    )
    group.add_argument(
        "--max-wait",
        type=length_of_time,
        metavar="LENGTH",
        help="the longest that a message may wait, such as 30s",
    )
    group.add_argument(
        "--policy",
        action="extend",
        nargs="+",
        metavar="P",
        help="planner, pretrained or a trained directory, with --max-wait. Without --site, as for "
        "`aepo evaluate` (default: heuristic pretrained)",
    )
    sizes = within(int, 1, 10_000)
    group.add_argument(
        "--min-consumers", type=sizes, metavar="N", help="the fewest for --policy (default: 1)"
    )
    group.add_argument(
        "--max-consumers",
        type=sizes,
        metavar="N",
        help="the most for --policy (default: one for each partition)",
    )
    group.add_argument(
        "--allow-shedding",
        action="store_true",
        help="let --policy shed messages when no size keeps the wait down",
    )


def add_backtest_flags(command: ArgumentParser) -> None:
    command.epilog = "Try `aepo backtest example --site example --report report.html`."
    _add_site_flags(command)
    add_recording_flags(command)
    add_output_flags(command)


def settle_backtest(given: Namespace, words: Sequence[str]) -> None:
    """Chooses the kind of backtest, and refuses a flag of the other kind."""
    flags = [word.partition("=")[0] for word in words]
    if given.site is not None:
        given.kind_of_settings = SiteBacktestSettings
        if not given.policy and (wrong := [flag for flag in flags if flag in _PLANNER_ONLY]):
            raise InvalidInputError(f"{wrong[0]} is for --policy; a runbook has its own limits")
        if wrong := [flag for flag in flags if flag in _RAIL_ONLY]:
            raise InvalidInputError(f"{wrong[0]} is for the rail's backtest, not for --site")
        return
    if wrong := [flag for flag in flags if flag in _SITE_ONLY]:
        raise InvalidInputError(f"{wrong[0]} needs --site, the file that `aepo fit` writes")
    raise InvalidInputError("give --site, the file that `aepo fit` writes")
