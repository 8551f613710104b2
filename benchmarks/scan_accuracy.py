"""Holds a scan against the truth: of generated groups, or of healthy groups on Apache Kafka.

    python benchmarks/scan_accuracy.py [--groups 200]
    python benchmarks/scan_accuracy.py --healthy FOLDER...

The groups are played message by message, by a generator that shares no code with the model. A
folder holds GROUP.csv files, and a truth.csv with the member_speed that an overload then showed.
"""

import argparse
import csv
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aepo import pipeline
from aepo.application.recordings.request import Upload

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from whole_messages import Group, Run, healthy, play

LIMIT = 60.0


class Scored(NamedTuple):
    pods: int
    least: int
    """The fewest pods that really keep up, and keep the limit."""
    busy: float
    advised: int
    falls_behind: bool
    status: str
    speed_error: float


def _busiest(group: Group, run: Run, pods: int) -> float:
    """The share of its time that the busiest member would have to work."""
    rates = run.ends[-1] / group.seconds
    blocks = np.array_split(rates, min(pods * group.members_per_pod, group.partitions))
    return float(max(it.sum() for it in blocks) / group.speed)


def _holds(group: Group, run: Run, pods: int) -> bool:
    return _busiest(group, run, pods) < 1 and play(replace(group, pods=pods)).waits.max() <= LIMIT


def generated(seed: int) -> tuple[Group, Run, Upload]:
    """Its members work from a tenth of their time to nearly all of it, and a timer says so."""
    group, dice = healthy(seed), np.random.default_rng([seed, 3])
    pods = int(dice.integers(2, group.partitions // group.members_per_pod + 1))
    group = replace(group, pods=pods, rate=group.speed)
    busy = dice.uniform(0.86, 0.96) if seed % 5 == 0 else dice.uniform(0.1, 0.8)
    group = replace(group, rate=group.rate * busy / _busiest(group, play(group), pods))
    run = play(group)
    header, *rows = run.csv().splitlines()
    came = np.diff(run.ends.sum(axis=1)[::15])[: len(rows)] / 15
    timed = came / (group.speed * pods * group.members_per_pod) * dice.normal(1, 0.03, len(came))
    lines = [f"{header},busy", *(f"{row},{it:.4f}" for row, it in zip(rows, timed, strict=True))]
    return group, run, Upload(f"{seed}.csv", "\n".join(lines).encode())


def scored(seed: int) -> Scored:
    group, run, recording = generated(seed)
    (found,) = pipeline.scan(recording, max_wait=LIMIT).groups
    advised = found.advice.consumers if found.advice else group.pods
    sized = replace(group, partitions=found.advice.partitions) if found.advice else group
    return Scored(
        group.pods,
        next((it for it in range(1, group.pods) if _holds(group, run, it)), group.pods),
        _busiest(group, run, group.pods),
        found.consumers_advised,
        not _holds(sized, run if sized == group else play(sized), advised),
        found.status,
        (found.consumer_speed or 0.0) / group.speed - 1,
    )


def spare_found(groups: list[Scored]) -> float:
    spare = sum(it.pods - it.least for it in groups)
    return sum(max(it.pods - it.advised, 0) for it in groups) / spare


def _generated(count: int) -> None:
    groups = [scored(seed) for seed in range(count)]
    busy, calm = ([it for it in groups if test(it.busy)] for test in ((0.85).__lt__, (0.8).__gt__))
    errors = np.abs([it.speed_error for it in groups])
    print(f"{sum(it.falls_behind for it in groups)} of {count} advised sizes fall behind")
    print(f"{spare_found(groups):.0%} of the spare pods were found")
    for name, own in (("over 85%", busy), ("under 80%", calm)):
        print(f"{sum(it.status == 'at-risk' for it in own)} of {len(own)} {name} busy are at risk")
    print(f"the speed is off by a median of {np.median(errors):.1%}, at most {errors.max():.1%}")


def _healthy(folder: Path) -> None:
    rows = csv.DictReader((folder / "truth.csv").read_text().splitlines())
    close = reached = total = 0
    for row in (it for it in rows if it["member_speed"]):
        (found,) = pipeline.scan(folder / f"{row['group']}.csv").groups
        truth, speed = float(row["member_speed"]), found.consumer_speed or 0.0
        low, high = found.intervals.get("consumer_speed", (np.nan, np.nan))
        total, close, reached = (
            total + 1,
            close + (abs(speed / truth - 1) <= 0.1),
            reached + (low <= truth),
        )
        print(
            f"{row['group']:24}{truth:7.1f}{speed:7.1f} ({low:.1f}-{high:.1f}) {found.speed_from}"
        )
    print(f"{close} of {total} are within 10%, and {reached} intervals reach down to the truth")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=200)
    parser.add_argument("--healthy", nargs="+", type=Path, default=[], metavar="FOLDER")
    given = parser.parse_args()
    for each in given.healthy:
        _healthy(each)
    if not given.healthy:
        _generated(given.groups)
