"""Scores the planner's runs in the lab, by the consumers' own measure, beside fixed sizes.

    python benchmarks/closed_loop.py [FOLDER...]

A run counts if it has RUN.advice.jsonl. In the lab's truth.csv, RUN-fixed-N are the same arrivals
with N pods.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from live_accuracy import breach_seconds

FOLDER = Path(__file__).with_name("kafka_runs") / "planner"


def truth_of(path: Path) -> np.ndarray:
    """For each second: the time, the wait, the lag, and the pods asked for and ready."""
    return np.loadtxt(path, delimiter=",", skiprows=1)


def main(folders: list[Path]) -> None:
    def found(pattern: str) -> list[Path]:
        return sorted(it for folder in folders for it in folder.glob(pattern))

    summed = [row for it in found("truth.csv") for row in csv.DictReader(it.read_text().split())]
    print(
        "| Run | Limit | Longest wait | Mean pods | Best fixed size | Its wait | Unannounced, s |"
    )
    print("|---|---|---|---|---|---|---|")
    for path in found("*.advice.jsonl"):
        name = path.name.removesuffix(".advice.jsonl")
        lines = list(map(json.loads, path.read_text().splitlines()))
        truth, limit = truth_of(path.with_name(f"{name}.truth.csv")), lines[-1]["max_wait_s"]
        fixed = [it for it in summed if it["group"].startswith(f"{name}-fixed-")]
        waits = [(float(it["mean_pods"]), float(it["longest_wait_s"])) for it in fixed]
        kept = [(pods, wait) for pods, wait in waits if wait <= limit]
        best = "{:.0f} | {:.0f} s".format(*min(kept)) if kept else "none | -"
        print(
            f"| {name} | {limit:g} s | {truth[:, 1].max():.0f} s | {truth[:, 3].mean():.2f} |"
            f" {best} | {breach_seconds(lines, truth, limit)[1]} |"
        )


if __name__ == "__main__":
    main([Path(it) for it in sys.argv[1:]] or [FOLDER])
