"""The flags of `aepo shadow`, which is the pipeline's with --site, and otherwise the rail's."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.parsing.pipeline_flags import (
    add_alerts_flag,
    add_group_flags,
    add_limits_flag,
    add_max_wait_flag,
    add_prometheus_flags,
)
from aepo.entrypoints.cli.parsing.serving_flags import add_model_flags, add_origin_flag
from aepo.entrypoints.cli.parsing.values import within

_PLANNER_ONLY = {"--policy", "--min-consumers", "--max-consumers", "--allow-shedding"}
_SITE_ONLY = {
    "--max-wait",
    "--limits",
    "--runbook",
    "--alerts",
    "--group",
    "--exclude-group",
    "--speed",
    *_PLANNER_ONLY,
} - {"--policy"}
_RAIL_ONLY = {"--timeout", "--retries", "--budget", "--max-tokens", "--temperature"}


def _add_site_flags(command: ArgumentParser) -> None:
    group = command.add_argument_group("on your own pipeline, in messages and seconds")
    group.add_argument(
        "--site", type=Path, metavar="FILE", help="from `aepo fit`, example, or auto to learn it"
    )
    add_max_wait_flag(group)
    add_limits_flag(group)
    add_group_flags(group)
    group.add_argument(
        "--min-consumers", type=within(int, 0, 10_000), default=1, metavar="N", help="default: 1"
    )
    group.add_argument(
        "--max-consumers",
        type=within(int, 1, 10_000),
        metavar="N",
        help="default: one for each partition",
    )
    group.add_argument(
        "--allow-shedding",
        action="store_true",
        help="advise turning messages away when no size is enough",
    )
    group.add_argument(
        "--runbook",
        type=Path,
        metavar="FILE",
        help="dry-run TOML rules or a KEDA ScaledObject in the planner's place",
    )
    add_alerts_flag(
        group, "dry-run Prometheus alert rules: each line lists those that would be firing"
    )
    group.add_argument(
        "--speed",
        type=within(float, 1, 1_000_000),
        metavar="N",
        help="play a recording as if live, at N times its own pace",
    )


def add(command: ArgumentParser) -> None:
    command.set_defaults(settle=_settle)
    command.epilog = (
        "Try `aepo shadow example --site example --speed 10`. Without --site the advice is on the"
        " simulated rail, for which `aepo shadow init FILE` drafts a mapping. Set AEPO_TOKEN to"
        " require that bearer token on the port."
    )
    command.add_argument(
        "source",
        metavar="SOURCE",
        help="a CSV or JSON Lines file, -, a Prometheus URL, kafka://HOST:PORT/TOPIC?group=NAME, or"
        " with --site, kafka://HOST:PORT for the groups' own offsets",
    )
    command.add_argument("file", nargs="?", metavar="FILE", help="only after init")
    command.add_argument(
        "--mapping",
        type=Path,
        metavar="M",
        help="which field holds what (TOML), or with --site, kafka-exporter",
    )
    _add_site_flags(command)
    command.add_argument(
        "--policy",
        default="pretrained",
        metavar="P",
        help="default: pretrained. With --site: planner (the default), pretrained or a directory",
    )
    command.add_argument("--out", metavar="FILE", help="a file, or kafka://HOST:PORT/TOPIC")
    command.add_argument("--json", action="store_true", help="JSON Lines even on a terminal")
    command.add_argument(
        "--port",
        type=within(int, 0, 65535),
        metavar="N",
        help="serve /metrics, /health, /advice and, with --site, /groups; 0 picks a free port",
    )
    command.add_argument("--host", default="127.0.0.1", metavar="H", help="default: %(default)s")
    add_origin_flag(command)
    kafka = command.add_argument_group("Kafka")
    kafka.add_argument(
        "--kafka-config",
        type=Path,
        metavar="FILE",
        help="librdkafka settings, such as SASL and TLS, as lines of NAME=VALUE",
    )
    kafka.add_argument(
        "--from-latest", action="store_true", help="a new group skips what the topic already holds"
    )
    kafka.add_argument(
        "--every",
        dest="step",
        metavar="LENGTH",
        help="between readings of the brokers (default: 15s)",
    )
    add_prometheus_flags(command)
    add_model_flags(command)


def _settle(given: Namespace, words: Sequence[str]) -> None:
    """Chooses the kind of advice, and refuses a flag of the other kind."""
    given.sources = [given.source]
    flags = [word.partition("=")[0] for word in words]
    if given.site is None:
        if wrong := [flag for flag in flags if flag in _SITE_ONLY]:
            raise InvalidInputError(
                f"{wrong[0]} needs --site: auto, or the file that `aepo fit` writes"
            )
        return
    if wrong := [flag for flag in flags if flag in _RAIL_ONLY]:
        raise InvalidInputError(f"{wrong[0]} is for the rail's advice, not for --site")
    if given.runbook and (wrong := [flag for flag in flags if flag in _PLANNER_ONLY]):
        raise InvalidInputError(f"{wrong[0]} can't go with --runbook, whose own rules decide")
    given.module = "pipeline.shadow"
    if "--policy" not in flags:
        given.policy = "planner"
