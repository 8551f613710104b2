"""The flags that the commands on a pipeline's recordings share."""

from argparse import ArgumentParser, ArgumentTypeError, _ActionsContainer
from pathlib import Path

from aepo.entrypoints.cli.parsing.values import delay, length_of_time, within


def add_recording_flags(command: ArgumentParser, nargs: int | str = "+") -> None:
    """They fill a ReadRequest."""
    command.add_argument(
        "sources",
        nargs=nargs,
        metavar="REC",
        help="CSV or JSON Lines files, -, a Prometheus URL, kafka://HOST:PORT/TOPIC or example",
    )
    command.add_argument(
        "--mapping",
        type=Path,
        metavar="M",
        help="a mapping file, or an exporter such as kafka-exporter (default: it is found out)",
    )
    add_group_flags(command)
    command.add_argument(
        "--kafka-config", type=Path, metavar="FILE", help="librdkafka settings, as NAME=VALUE lines"
    )
    add_prometheus_flags(command)


def add_group_flags(command: _ActionsContainer) -> None:
    command.add_argument(
        "--group",
        action="append",
        metavar="NAME",
        help="a consumer group, or a pattern such as 'pay-*'; may be repeated (default: all)",
    )
    command.add_argument(
        "--exclude-group", action="append", metavar="NAME", help="one to leave out, or a pattern"
    )


def add_prometheus_flags(command: ArgumentParser) -> None:
    group = command.add_argument_group(
        "Prometheus",
        "PROMETHEUS_TOKEN holds a bearer token, and PROMETHEUS_HEADERS secret headers, one a line.",
    )
    group.add_argument("--start", metavar="TIME", help="read a past range: a time, or 2h for ago")
    group.add_argument("--end", metavar="TIME", help="default: now")
    group.add_argument("--step", metavar="LENGTH", help="between readings (default: 15s)")
    group.add_argument(
        "--header",
        dest="headers",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="such as X-Scope-OrgID",
    )


def add_fit_flags(command: _ActionsContainer) -> None:
    """They fill FitOptions."""
    command.add_argument(
        "--partitions",
        type=within(int, 1, 4096),
        metavar="N",
        help="needed only where the recording doesn't show them",
    )
    command.add_argument(
        "--start-delay",
        type=delay,
        metavar="LENGTH",
        help="from asking for a consumer until it joins, such as 10s (default: a wide guess)",
    )
    command.add_argument(
        "--setting",
        type=_setting,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="what you know of the consumers, such as max.poll.records=100 or members_per_pod=3",
    )


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError("must be a name and a value, such as max.poll.records=100")
    return name.strip(), value.strip()


def add_model_flags(command: ArgumentParser) -> None:
    model = command.add_argument_group("the model", "With no --site, it is fitted to REC first.")
    model.add_argument("--site", type=Path, metavar="FILE", help="from `aepo fit`, or example")
    add_fit_flags(model)


def add_traffic_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--traffic",
        type=within(float, 0.001, 1000),
        default=1.0,
        metavar="FACTOR",
        help="multiplies the traffic that the runbooks meet, such as 1.5",
    )


def add_max_wait_flag(command: _ActionsContainer, *, required: bool = False) -> None:
    command.add_argument(
        "--max-wait",
        type=length_of_time,
        required=required,
        metavar="LENGTH",
        help="the longest that a message may wait, such as 30s",
    )


def add_alerts_flag(command: _ActionsContainer, meaning: str) -> None:
    command.add_argument(
        "--alerts", type=Path, action="extend", nargs="+", default=[], metavar="FILE", help=meaning
    )


def add_limits_flag(command: _ActionsContainer) -> None:
    command.add_argument(
        "--limits",
        type=Path,
        metavar="FILE",
        help="waits by pattern of group (TOML); --max-wait is for those that it leaves out",
    )


def add_start_consumers_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--start-consumers",
        type=within(int, 0, 10_000),
        metavar="N",
        help="the size that a runbook starts from (default: the first one recorded)",
    )


def add_output_flags(command: ArgumentParser) -> None:
    command.add_argument("--report", type=Path, metavar="FILE", help="write an HTML report")
    command.add_argument("--json", action="store_true", help="print one JSON document")
