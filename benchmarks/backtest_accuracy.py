"""Holds backtests against runs on Apache Kafka that the site wasn't fitted to.

    python benchmarks/backtest_accuracy.py benchmarks/kafka_runs c=20 k=20 e=15 [--commit 5ad933e]

Each site is named with its start delay in seconds, which is all that the fit is told. The fit sees
SITE-history.csv alone. The backtests see only the smallest SITE-sale-fixed-N.csv, and play each
SITE-sale-NAME.yaml or .toml on it. `truth.csv` has what really happened under that file.
A backtest reads the day's speed from its recording, so that run itself is shown, but not scored.
"""

import argparse
import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from released import Command, aepo_at

MEASURES = {
    "max_wait_s": "longest_wait_s",
    "peak_lag": "peak_lag",
    "mean_lag": "mean_lag",
    "mean_consumers": "mean_pods",
}
MAPPING = ("--mapping", "kafka-exporter")
_LEAST = re.compile(r"(?:minReplicaCount:|minReplicas:|min =) *(\d+)")


class Prediction(NamedTuple):
    """Each has a number for each of the measures."""

    real: list[float]
    said: list[float]
    low: list[float]
    high: list[float]


def predictions(aepo: Command, folder: Path, site: str, delay: str) -> Iterator[Prediction]:
    with (folder / "truth.csv").open() as file:
        truth = {row["group"]: row for row in csv.DictReader(file)}
    aepo("fit", folder / f"{site}-history.csv", *MAPPING, "--start-delay", f"{delay}s")
    fixed = [it for it in folder.glob(f"{site}-sale-fixed-*.csv") if ".truth" not in it.name]
    sale = min(fixed, key=lambda it: int(it.stem.rpartition("-")[2]))
    for runbook in sorted(folder.glob(f"{site}-sale-*.[yt][ao]ml")):
        start = max(1, int(_LEAST.search(runbook.read_text())[1]))
        flags = "--site", "site.toml", "--runbook", runbook, "--start-consumers", start
        if (document := aepo("backtest", sale, *MAPPING, *flags)) is None:
            print(f"| {runbook.stem} | refused |")
            continue
        row = document["results"][-1]
        real = [float(truth[runbook.stem][column]) for column in MEASURES.values()]
        ends = zip(*(row["intervals"][name] for name in MEASURES), strict=True)
        found = Prediction(real, [row[name] for name in MEASURES], *map(list, ends))
        cells = map("{:,g}, {:,.5g} ({:,.5g} to {:,.5g})".format, *found)
        print(f"| {runbook.stem} | {' | '.join(cells)} |", flush=True)
        if runbook.stem != sale.stem:
            yield found


def summary(name: str, found: list[Prediction]) -> None:
    real, said, low, high = np.array(found).transpose(1, 0, 2)
    figures = {
        "median error": map("{:.0%}".format, np.median(abs(said / real - 1), axis=0)),
        "worst error": map("{:.0%}".format, abs(said / real - 1).max(axis=0)),
        f"inside, of {len(found)}": map(str, ((low <= real) & (real <= high)).sum(axis=0)),
        "median width": map("{:.0%}".format, np.median((high - low) / said, axis=0)),
    }
    for label, cells in figures.items():
        print(f"| **{name}: {label}** | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sites", nargs="+", metavar="SITE=DELAY")
    parser.add_argument("--commit", help="score that commit, and not this code")
    arguments = parser.parse_args()
    print("| Run: real, predicted | " + " | ".join(MEASURES) + " |\n" + "|---" * 5 + "|")
    everything = []
    with aepo_at(arguments.commit) as command:
        for site, delay in (each.split("=") for each in arguments.sites):
            if its_own := list(predictions(command, arguments.folder.resolve(), site, delay)):
                summary(site, its_own)
                everything += its_own
    summary("all", everything)
