"""`aepo replay`."""

from argparse import Namespace

from aepo.adapters.files.trail_reader import read_trail
from aepo.entrypoints.cli.container import CliContainer
from aepo.entrypoints.cli.output import print_json


def run(arguments: Namespace) -> int:
    finding = CliContainer().replay()(read_trail(arguments.trail))
    difference = finding.difference
    if arguments.json:
        detail = {"difference": difference._asdict() if difference else None}
        print_json({"confirmed": difference is None} | finding._asdict() | detail)
    elif difference:
        print(
            f"Step {difference.step} of episode {difference.episode_id!r} differs"
            f" (line {difference.line}): {difference.field} is {difference.recorded!r}"
            f" in the trail, and {difference.replayed!r} when replayed."
        )
    else:
        print(
            f"Confirmed. Episodes: {finding.episodes:,} ({finding.unfinished:,} unfinished)."
            f" Steps: {finding.steps:,}."
        )
    return 1 if difference else 0
