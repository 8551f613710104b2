"""`aepo record`."""

import shlex
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import ExitStack, closing, redirect_stderr
from dataclasses import dataclass
from math import inf
from pathlib import Path

from aepo.adapters.sources.opening import poll_brokers
from aepo.adapters.storage.offsets_file import OffsetsFiles
from aepo.application.brokers.record import record
from aepo.application.recordings.selection import GroupSelection
from aepo.application.words import counted, listed
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.output import say
from aepo.entrypoints.cli.overwriting import check_output
from aepo.entrypoints.cli.parsing.values import length_of_time
from aepo.entrypoints.cli.streams import forgiving
from aepo.entrypoints.shadow.container import shadow_container


@dataclass(frozen=True)
class Settings:
    source: str
    group: Sequence[str]
    exclude_group: Sequence[str]
    every: float
    seconds: float
    out: Path
    kafka_config: Path | None


def add_flags(command: ArgumentParser) -> None:
    command.epilog = (
        "It needs only the Describe right on groups and topics, and never joins a group, commits,"
        " or reads a message. Give its file to `aepo backtest` or `aepo fit`."
    )
    command.add_argument("source", metavar="kafka://HOST:PORT", help="commas part several brokers")
    command.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a CSV file that doesn't exist yet"
    )
    for flag, words in {
        "--group": "names, in which * is any text (default: all)",
        "--exclude-group": "groups to leave out",
    }.items():
        command.add_argument(
            flag, action="extend", nargs="+", default=[], metavar="PATTERN", help=words
        )
    command.add_argument(
        "--every", type=length_of_time, default=15.0, metavar="LENGTH", help="default: 15s"
    )
    command.add_argument(
        "--for",
        dest="seconds",
        type=length_of_time,
        default=inf,
        metavar="LENGTH",
        help="such as 1h (default: until Ctrl-C)",
    )
    command.add_argument(
        "--kafka-config",
        type=Path,
        metavar="FILE",
        help="librdkafka settings, such as SASL and TLS, as lines of NAME=VALUE",
    )


def run(settings: Settings) -> int:
    if settings.seconds < settings.every:
        raise InvalidInputError("--for is shorter than --every, and one reading shows no traffic")
    if str(settings.out) == "-":
        raise InvalidInputError("--out must be a file")
    check_output("--out", settings.out, settings.kafka_config)
    selection = GroupSelection.of(settings.group, settings.exclude_group)
    with ExitStack() as stack:
        stack.enter_context(redirect_stderr(forgiving(sys.stderr)))
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, usual)
        files = stack.enter_context(closing(OffsetsFiles(settings.out)))
        log = shadow_container().log()
        with poll_brokers(settings.source, settings.kafka_config, selection, log) as poller:
            result = record(poller, files, log, settings.every, settings.seconds)
        if not result.readings:
            raise KeyboardInterrupt
        paths = list(map(str, files.paths))
        missed = f", and missed {result.missed:,}" * bool(result.missed)
        say(
            f"Wrote {counted(result.readings, 'reading')} of {counted(len(result.groups), 'group')}"
            f" to {listed(paths)}{missed}. Try `aepo backtest {shlex.join(paths)}`.",
            stderr=True,
        )
    return 0
