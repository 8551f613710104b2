"""Holds the pipeline's model against runs that it wasn't fitted to.

    python benchmarks/pipeline_accuracy.py --runs FOLDER SITE PARTITIONS START_DELAY --flink FOLDER

A folder of runs has SITE-TRAFFIC-RUNBOOK.csv files, `mapping.toml` and `runbooks/`. The fit sees
the site's history alone, and each backtest only the smallest fixed run of its traffic.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from aepo.adapters.manifests.loader import read_runbook
from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.adapters.sources.files import read_table
from aepo.adapters.sources.histories import mapped_histories
from aepo.adapters.sources.mappings.mapping import read_mapping
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.table import Row
from aepo.application.pipeline.fit.site_fit import FitOverrides, fit
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.recordings.history import History
from aepo.entrypoints.pipeline.container import pipeline_container

SIMULATOR = PipelineSimulator()
LAGS = ("peak_lag", "mean_lag")
MEASURES = (*LAGS, "mean_consumers")
FLINK_FITTED = ("HPA_90", "dhalion_10")
COUNTS = ("produced", "lag", "shed")
_THRESHOLD = re.compile(r'((?:lag|produced|consumed) *[<>]=? *|[lL]agThreshold: *"?)(\d+)')


def backtested(
    history: History, site: FittedSite, runbooks: list[NamedRunbook], **options: Any
) -> tuple[Row, ...]:
    request = BacktestRequest([history], runbooks, sites=[site], **options)
    return pipeline_container().backtest()(request).groups[0].table.rows


def read(path: Path) -> History:
    mapping = read_mapping(path.with_name("mapping.toml"))
    (history,) = mapped_histories([read_table([path.read_bytes()], path.name, mapping)], mapping)
    return history


def outcome(history: History) -> dict[str, float]:
    values = (history.lag.max(), history.lag.mean(), np.nanmean(history.consumers))
    return dict(zip(MEASURES, map(float, values), strict=True))


def thinned(history: History, step: int) -> History:
    columns = (*COUNTS, "times", "consumers", "downstream", "wait")
    return replace(history, **{name: getattr(history, name)[::step] for name in columns})


def thousandfold(history: History) -> History:
    return replace(history, **{name: getattr(history, name) * 1000 for name in COUNTS})


def thousandfold_runbook(path: Path) -> NamedRunbook:
    with TemporaryDirectory() as folder:
        scaled = Path(folder, path.name)
        scaled.write_text(_THRESHOLD.sub(r"\g<1>\g<2>000", path.read_text()))
        return read_runbook(scaled)


def traffics(folder: Path, name: str) -> Iterator[tuple[Path, dict[Path, Path]]]:
    """Each traffic's fixed run, and its other runs by their runbooks' files."""
    seen = set()
    for fixed in sorted(folder.glob(f"{name}-*-fixed-*.csv")):
        if (prefix := fixed.stem.rsplit("-fixed-")[0]) not in seen:
            seen.add(prefix)
            runs = {
                runbook: folder / f"{prefix}-{runbook.stem}.csv"
                for runbook in sorted((folder / "runbooks").iterdir())
            }
            if others := {book: run for book, run in runs.items() if run.exists() and run != fixed}:
                yield fixed, others


def runs(folder: Path, name: str, given: FitOverrides, start: int | None) -> None:
    history = read(next(folder.glob(f"{name}-history-*.csv")))
    site = fit([history], given, SIMULATOR)
    larger = fit([thousandfold(history)], given, SIMULATOR)
    errors, baseline, inside, widths, moves, scalings, reversed_pairs = [], [], [], [], [], [], 0

    def predict(history: History, site: FittedSite, runbooks: list[NamedRunbook]) -> list[Row]:
        return list(backtested(history, site, runbooks, start_consumers=start)[2:])

    def lags(rows: list[Row]) -> np.ndarray:
        return np.array([[getattr(row, measure) for measure in LAGS] for row in rows])

    print(f"\n## {name}\n\n| Run | " + " | ".join(f"{each}: real, predicted" for each in MEASURES))
    print("|---" * 4)
    for fixed, others in traffics(folder, name):
        recording, runbooks = read(fixed), [read_runbook(path) for path in others]
        rows = predict(recording, site, runbooks)
        for row, path in zip(rows, others.values(), strict=True):
            real = np.array(list(outcome(read(path)).values()))
            said = np.array([getattr(row, measure) for measure in MEASURES])
            low, high = np.array([row.intervals[measure] for measure in MEASURES]).T
            errors.append(abs(said / real - 1))
            baseline.append(abs(np.array(list(outcome(recording).values())) / real - 1))
            inside.append((low <= real) & (real <= high))
            widths.append((high - low) / said)
            cells = map("{:,.4g}, {:,.4g} ({:,.4g} to {:,.4g})".format, real, said, low, high)
            print(f"| {path.stem} | " + " | ".join(cells), flush=True)
        whole = lags(rows)
        for step in (2, 5, 8):
            coarse = lags(predict(thinned(recording, step), site, runbooks))
            moves.append(abs(coarse / whole - 1).max())
            for one, other in combinations(range(len(rows)), 2):
                before, after = np.log(whole[one] / whole[other]), coarse[one] - coarse[other]
                reversed_pairs += int(((abs(before) > np.log(1.15)) & (before * after < 0)).sum())
        scaled = predict(thousandfold(recording), larger, list(map(thousandfold_runbook, others)))
        scalings.append(abs(lags(scaled) / whole / 1000 - 1).max())

    print()
    for label, values in {
        "Median error": np.median(errors, axis=0),
        "Worst error": np.max(errors, axis=0),
        "Median error of taking the fixed run as the answer": np.median(baseline, axis=0),
        "Outcomes inside their intervals": np.mean(inside, axis=0),
        "Median width of an interval": np.median(widths, axis=0),
    }.items():
        print(f"- {label}: " + ", ".join(map("{} {:.1%}".format, MEASURES, values)))
    print(f"- Keeping every 2nd, 5th or 8th row moves a lag by at most {max(moves):.1%}")
    print(f"- Pairs over 15% apart that this reverses: {reversed_pairs}")
    print(f"- At 1,000 times the counts, lags are within {max(scalings):.2%} of 1,000 times")


def flink(folder: Path) -> None:
    paths = sorted(folder.glob("*.csv"))
    fitted = [read(path) for path in paths if path.stem.endswith(FLINK_FITTED)]
    others = [read(path) for path in paths if not path.stem.endswith(FLINK_FITTED)]
    site = fit(fitted, FitOverrides(partitions=24), SIMULATOR)
    real = np.array([[outcome(history)[measure] for measure in LAGS] for history in others])
    print("\n## Flink\n\n| Method | Peak lag's median error | Mean lag's | Spearman | Inside")
    print("|---" * 5)

    def report(label: str, said: np.ndarray, order: np.ndarray, inside: str = "") -> None:
        peak, mean = np.median(abs(said / real - 1), axis=0)
        ranked = spearmanr(order, real[:, 1]).statistic
        print(f"| {label} | {peak:.1%} | {mean:.1%} | {ranked:.2f} | {inside}")

    for label, infer in (("`replayed`", True), ("With no slowdown inferred", False)):
        rows = [backtested(history, site, [], infer_slowdowns=infer)[1] for history in others]
        said = np.array([[getattr(row, measure) for measure in LAGS] for row in rows])
        ends = np.array([[row.intervals[measure] for measure in LAGS] for row in rows])
        inside = (ends[..., 0] <= real) & (real <= ends[..., 1])
        report(label, said, said[:, 1], f"{inside.sum()} of {inside.size}")
    usual = np.mean([[outcome(history)[measure] for measure in LAGS] for history in fitted], axis=0)
    fewest = np.array([-outcome(history)["mean_consumers"] for history in others])
    report("The fitted runs' mean, ranked by fewest consumers", usual, fewest)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs=4, action="append", default=[])
    parser.add_argument("--start-consumers", type=int)
    parser.add_argument("--flink", type=Path)
    arguments = parser.parse_args()
    for folder, name, partitions, delay in arguments.runs:
        given = FitOverrides(partitions=int(partitions), start_delay=float(delay))
        runs(Path(folder), name, given, arguments.start_consumers)
    if arguments.flink:
        flink(arguments.flink)
