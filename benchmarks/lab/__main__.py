"""Records real Kafka consumers under a seeded traffic. docs/sre/lab.md describes it.

python benchmarks/lab --site keyed --traffic sale --consumers 4 --out sale.csv
"""

import argparse
import json
import signal
import sys
from contextlib import closing
from pathlib import Path

from by_program import ByProgram
from by_runbook import ByRunbook
from cluster import LabError
from in_charge import InCharge, Schedule
from running import Plan, Recorder
from sites import read_site, site_names
from traffic import TRAFFICS

from aepo.domain.errors import InvalidInputError

LONGEST_RUN_S = 3600


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python benchmarks/lab", description=__doc__)
    add = parser.add_argument
    add("--site", default="example", help=f"a TOML file, or one of {', '.join(site_names())}")
    add("--traffic", choices=TRAFFICS, default="sale")
    add("--seconds", type=int, default=420, help="the traffic is stretched to fill them")
    add("--seed", type=int, default=1)
    add("--consumers", default="4", help="a size, or sizes by the second, such as 3,60:6,200:4")
    charge = parser.add_mutually_exclusive_group()
    charge.add_argument("--runbook", type=Path, help="TOML rules, or a KEDA ScaledObject")
    charge.add_argument("--program", help="a command that reads the rows and prints advice")
    add("--row-every", type=int, default=2, metavar="SECONDS")
    add("--by-partition", action="store_true", help="add each partition's offsets to the rows")
    add("--out", type=Path, required=True, help="the recording, as CSV")
    arguments = parser.parse_args()
    if not 1 <= arguments.row_every <= arguments.seconds <= LONGEST_RUN_S:
        parser.error(f"--seconds must lie between --row-every (1 or more) and {LONGEST_RUN_S}")
    return arguments


def put_in_charge(arguments: argparse.Namespace) -> InCharge:
    schedule = Schedule(arguments.consumers)
    if arguments.runbook is None and arguments.program is None:
        return schedule
    if ":" in arguments.consumers:
        raise InvalidInputError("With --runbook or --program, --consumers is only the first size.")
    if arguments.runbook:
        return ByRunbook(arguments.runbook, schedule.orders.consumers)
    return ByProgram(arguments.program, schedule.orders.consumers)


def record(arguments: argparse.Namespace) -> dict[str, float]:
    plan = Plan(
        read_site(arguments.site),
        TRAFFICS[arguments.traffic],
        arguments.seconds,
        arguments.seed,
        arguments.row_every,
        arguments.by_partition,
    )
    # The rows can be watched as they come, and only a whole run takes the name asked for.
    unfinished = arguments.out.with_name(f"{arguments.out.name}.part")
    with closing(put_in_charge(arguments)) as in_charge, unfinished.open("w") as rows:
        outcomes = Recorder(plan, in_charge, lambda line: print(line, file=rows, flush=True)).run()
    unfinished.replace(arguments.out)
    return outcomes


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(json.dumps(record(parse_arguments())))
    except (InvalidInputError, LabError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("error: The run was stopped before its end.")


if __name__ == "__main__":
    main()
