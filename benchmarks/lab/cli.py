"""Records consumer groups on Apache Kafka under Kubernetes. docs/sre/lab.md describes it."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from lab.errors import LabError
from lab.plan import PLANS, read_plan
from lab.run import run
from lab.stack.prometheus import Prometheus
from lab.stack.tools import HOME, install


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python benchmarks/lab", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("install", help=f"put Kafka and Kubernetes in {HOME}")
    add = commands.add_parser("run", help="record the groups of a plan").add_argument
    shipped = ", ".join(sorted(path.stem for path in PLANS.glob("*.toml")))
    add("plan", help=f"a TOML file, or one of {shipped}")
    add("--out", type=Path, required=True, help="a new folder for the recordings")
    add("--only", nargs="+", default=[], metavar="PATTERN", help="the groups to run")
    add("--seconds", type=int, help="squeezes or stretches the plan")
    add = commands.add_parser("serve", help="serve a run's Prometheus again").add_argument
    add("folder", type=Path, help="what `run` wrote")
    add("--port", type=int, default=0)
    if sys.argv[1:] and sys.argv[1].startswith("--") and sys.argv[1] != "--help":
        parser.error("the lab runs plans, as in `run sale --out sale`. See docs/sre/lab.md.")
    return parser.parse_args()


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def record(arguments: argparse.Namespace) -> None:
    plan = read_plan(arguments.plan, arguments.only, arguments.seconds)
    outcomes = run(plan, arguments.out.absolute(), say)
    print((arguments.out / "truth.csv").read_text(), end="")
    if disturbed := [name for name, outcome in outcomes.items() if outcome["disturbed"]]:
        say(f"The machine was too busy for {', '.join(disturbed)}. Record them again.")


def serve(folder: Path, port: int) -> None:
    if not (kept := folder / "prometheus").is_dir():
        raise LabError(f"{folder} holds no run of the lab: it has no folder `prometheus`.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Prometheus(Path(scratch), kept=kept, port=port) as prometheus,
    ):
        print(prometheus.url, flush=True)
        try:
            signal.pause()
        except KeyboardInterrupt:
            return


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    arguments = parse_arguments()
    try:
        if arguments.command == "install":
            install()
            say(f"Kafka and Kubernetes are in {HOME}.")
        elif arguments.command == "serve":
            serve(arguments.folder, arguments.port)
        else:
            record(arguments)
    except (LabError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("error: The run was stopped before its end.")
