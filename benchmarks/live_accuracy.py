"""Plays recordings through live advice, and scores its forecasts and incidents.

    python benchmarks/live_accuracy.py --runs FOLDER SITE PARTITIONS START_DELAY --flink FOLDER

The folders are as for pipeline_accuracy.py. No recording is scored on a site that was fitted to it.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pipeline_accuracy import FLINK_FITTED, SIMULATOR, read, thinned

from aepo.adapters.simulation.pipeline.compiled_model import CompiledModel
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import GroupAdvisor
from aepo.application.pipeline.advise.outlook import Condition, Outlook
from aepo.application.pipeline.fit.site_fit import FitOverrides, fit
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.history import History
from aepo.application.recordings.stream.snapshot import Snapshot

LIMIT_S, HORIZON_S = 20.0, 60.0
LINE_SECONDS = (10, 20, 30, 60)
"""The straight line is drawn through each of these pasts, and the best is the baseline."""
COLUMNS = (
    "Rows | Site | Forecasts | Error | No change | Straight line | Ratio | Inside | "
    "Breaches outside an incident | Most incidents | Stalled | Said not to fit"
)


def snapshots(history: History, partitions: int) -> Iterator[Snapshot]:
    columns = ("times", "lag", "produced", "shed", "consumers", "downstream")
    for *counts, size, call in zip(*(getattr(history, c).tolist() for c in columns), strict=True):
        size, call = None if np.isnan(size) else round(size), None if np.isnan(call) else call
        yield Snapshot(*counts, size, call, partitions)


def misses(history: History, outlooks: list[Outlook]) -> Iterator[list[float]]:
    """For each minute in which the size held: inside or not, then each method's error."""
    times, lag = history.times, history.lag
    for row, outlook in enumerate(outlooks):
        due = times[row] + HORIZON_S
        if outlook.forecast is None or due > times[-1]:
            continue
        if np.ptp(history.consumers[row : np.searchsorted(times, due) + 1]):
            continue
        real, (low, high) = np.interp(due, times, lag), outlook.forecast.interval
        since = np.maximum(times[row] - LINE_SECONDS, times[0])
        slopes = (lag[row] - np.interp(since, times, lag)) / (times[row] - since)
        lines = np.maximum(lag[row] + slopes * HORIZON_S, 0)
        yield [low <= real <= high, *abs(np.array([outlook.forecast.lag, lag[row], *lines]) - real)]


def score(histories: list[History], site: FittedSite | None, partitions: int) -> str:
    errors, uncovered, breaches, incidents, stalled, doubted, rows = [], 0, 0, [], 0, 0, 0
    for history in histories:
        watch = GroupAdvisor(site, Goal(LIMIT_S), CompiledModel)
        outlooks = [watch.see(snapshot) for snapshot in snapshots(history, partitions)]
        errors += misses(history, outlooks)
        over = Timeline(history).waits > LIMIT_S
        uncovered += sum(outlooks[row].incident is None for row in np.flatnonzero(over))
        incidents.append(len({each.incident.opened for each in outlooks if each.incident}))
        stalled += sum(each.state is Condition.STALLED for each in outlooks)
        doubted += any(each.site_fits is False for each in outlooks)
        breaches, rows = breaches + over.sum(), rows + len(over)
    inside, ours, still, *lines = np.mean(errors, axis=0)
    return (
        f"every {Timeline(histories[0]).spacing:g} s | {'fitted' if site else 'auto'} | "
        f"{len(errors):,} | {ours:,.0f} | {still:,.0f} | {min(lines):,.0f} | "
        f"{ours / min(still, *lines):.2f} | {inside:.1%} | {uncovered} of {breaches:,} rows | "
        f"{max(incidents)} | {stalled} of {rows:,} rows | {doubted} of {len(histories)} runs"
    )


def report(
    name: str, fitted: list[Path], paths: list[Path], given: FitOverrides, steps: list[int]
) -> None:
    site = fit([read(path) for path in fitted], given, SIMULATOR)
    histories = [read(path) for path in paths if path not in fitted]
    print(f"\n## {name}\n\n| {COLUMNS} |\n" + "|---" * (COLUMNS.count("|") + 1) + "|")
    for step in steps:
        for each in (site, None):
            coarse = [thinned(history, step) for history in histories]
            print(f"| {score(coarse, each, site.partitions)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs=4, action="append", default=[])
    parser.add_argument("--flink", type=Path)
    arguments = parser.parse_args()
    for folder, name, partitions, delay in arguments.runs:
        paths = sorted(Path(folder).glob(f"{name}-*.csv"))
        given = FitOverrides(partitions=int(partitions), start_delay=float(delay))
        report(name, [path for path in paths if "-history-" in path.name], paths, given, [1, 8, 30])
    if arguments.flink:
        paths = sorted(arguments.flink.glob("*.csv"))
        fitted = [path for path in paths if path.stem.endswith(FLINK_FITTED)]
        report("Flink", fitted, paths, FitOverrides(partitions=24), [1, 4])
