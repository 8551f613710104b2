"""The flags of `aepo fit`, and those that the pipeline's other commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path

from aepo.adapters.sources.mappings.units import seconds_in
from aepo.entrypoints.cli.parsing.recording_flags import add_recording_flags
from aepo.entrypoints.cli.parsing.serving_flags import within


def length_of_time(text: str) -> float:
    """In seconds."""
    try:
        return seconds_in(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _delay(text: str) -> float:
    with suppress(ValueError):
        if float(text.removesuffix("s")) == 0:
            return 0.0
    return length_of_time(text)


def add_output_flags(command: ArgumentParser) -> None:
    command.add_argument("--report", type=Path, metavar="FILE", help="write an HTML report")
    command.add_argument("--json", action="store_true", help="print one JSON document")


def add_fit_flags(command: ArgumentParser) -> None:
    command.epilog = "Try `aepo fit example --report fit.html`."
    add_recording_flags(command)
    command.add_argument(
        "--partitions",
        type=within(int, 1, 4096),
        metavar="N",
        help="needed only where the recording doesn't show them",
    )
    command.add_argument(
        "--start-delay",
        type=_delay,
        metavar="LENGTH",
        help="from asking for a consumer until it joins, such as 10s (default: a wide guess)",
    )
    command.add_argument(
        "--out", type=Path, default=Path("site.toml"), metavar="FILE", help="default: %(default)s"
    )
    add_output_flags(command)
