"""Plays the lab's runs through `aepo shadow`, and holds its lines against what really happened.

    python benchmarks/live_accuracy.py FOLDER... [--max-wait 60]

Each RUN.csv that has a RUN.truth.csv counts. SITE-*.csv is also followed with a site fitted to
SITE-history.csv, if there is one. A run's cause is that of `CAUSES`, or of its plan in RUN.json.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from aepo.entrypoints.cli.main import main as aepo

CAUSES = {
    "surge": "traffic",
    "slow": "slow-consumers",
    "hot": "hot-partition",
    "poison": "stuck-partition",
    "blocked": "stuck-partition",
    "crash": "consumers-lost",
    "livelock": "rebalances",
    "replay": "replay",
}
Lines = list[dict[str, Any]]


def run(*words: object) -> None:
    with redirect_stderr(said := StringIO()), redirect_stdout(said):
        if aepo([str(word) for word in words]):
            raise SystemExit(said.getvalue())


@cache
def fitted(history: Path, work: Path) -> Path:
    run("fit", history, "--start-delay", "20s", "--out", site := work / f"{history.stem}.toml")
    return site


def followed(path: Path, site: object, limit: float, work: Path) -> Lines:
    run("shadow", path, "--site", site, "--max-wait", f"{limit}s", "--out", work / "lines.jsonl")
    return list(map(json.loads, (work / "lines.jsonl").read_text().splitlines()))


def times_of(lines: Lines) -> np.ndarray:
    return np.array([datetime.fromisoformat(line["time"]).timestamp() for line in lines])


def breach_seconds(lines: Lines, truth: np.ndarray, limit: float) -> tuple[int, int]:
    """The seconds over the limit, and those of them at which the last line had no incident."""
    times, over = times_of(lines), truth[truth[:, 1] > limit, 0]
    is_open = np.array(
        [bool(it["incident"]) and it["incident"]["event"] != "closed" for it in lines]
    )
    over = over[over >= times[0]]
    return len(over), int((~is_open[np.searchsorted(times, over, "right") - 1]).sum())


def true_cause(path: Path) -> str | None:
    if path.stem.startswith("incident-") and not path.with_suffix(".json").exists():
        return CAUSES.get(path.stem.removeprefix("incident-"))
    if not path.with_suffix(".json").exists():
        return None
    plan = json.loads(path.with_suffix(".json").read_text())["plan"]
    if plan.get("manifest") or plan.get("program") or plan.get("schedule"):
        return None  # Its own scaling may be the cause.
    if fault := plan.get("fault"):
        return CAUSES[fault["kind"]]
    varied = [name for name in ("hot", "slow", "rate") if isinstance(plan.get(name), list)]
    return CAUSES.get(varied[0], "traffic") if varied else None


def misses(lines: Lines) -> Iterator[list[float]]:
    """For each minute in which the size held: inside or not, then our error and two guesses'."""
    lines = [line for line in lines if line["lag"] is not None]
    times, lag = times_of(lines), np.array([line["lag"] for line in lines])
    for row, line in enumerate(lines):
        if not (ahead := line["forecast"]) or (due := times[row] + ahead["horizon_s"]) > times[-1]:
            continue
        if len({it["consumers"] for it in lines[row : np.searchsorted(times, due) + 1]}) == 1:
            real, (low, high) = np.interp(due, times, lag), ahead["interval"]
            straight = max(3 * lag[row] - 2 * np.interp(times[row] - 30, times, lag), 0)
            yield [low <= real <= high, *abs(np.array([ahead["lag"], lag[row], straight]) - real)]


def report(paths: list[Path], limit: float, work: Path) -> bool:
    print(
        "| Run | True wait | Live wait | Over the limit, s | Outside an incident | Cause | Told |"
    )
    print("|---|---|---|---|---|---|---|")
    totals, forecasts = Counter[str](), {"auto": [], "fitted": []}
    for path in paths:
        truth = np.loadtxt(path.with_suffix(".truth.csv"), delimiter=",", skiprows=1)
        lines, real = followed(path, "auto", limit, work), truth[:, 1].max()
        wait = max(line["wait_s"] or 0 for line in lines)
        over, outside = breach_seconds(lines, truth, limit)
        incidents = {it["id"]: it for line in lines if (it := line["incident"])}
        worst = max(incidents.values(), key=lambda it: it["longest_wait_s"], default={})
        cause, told = true_cause(path), worst.get("cause")
        scrape = np.median(np.diff(times_of(lines)))
        totals.update(runs=1, over=over, outside=outside)
        totals["near"] += abs(wait - real) <= max(0.1 * real, scrape)
        totals["needless"] += bool(incidents) and real < limit / 2
        if cause and told:
            totals["right" if told == cause else "unknown" if told == "unknown" else "wrong"] += 1
        cells = path.stem, f"{real:.0f}", f"{wait:.0f}", over, outside, cause or "", told or ""
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        history = path.with_name(f"{path.stem.partition('-')[0]}-history.csv")
        if history.exists() and history != path:
            forecasts["auto"] += misses(lines)
            forecasts["fitted"] += misses(followed(path, fitted(history, work), limit, work))
    print(
        "\n{near} of {runs} waits are within 10% or one scrape. {outside:,} of {over:,} seconds"
        " over the limit lie outside an incident, and {needless} runs under half of it have one.\n"
        "Causes: {right} right, {unknown} unknown, {wrong} wrong.\n".format_map(totals)
    )
    print("| Site | Forecasts | Error | No change | Straight line | Inside |\n" + "|---" * 6 + "|")
    for site, rows in filter(lambda it: it[1], forecasts.items()):
        inside, *errors = np.mean(rows, axis=0)
        print(f"| {site} | {len(rows):,} |", *(f"{it:,.0f} |" for it in errors), f"{inside:.0%} |")
    return totals["near"] == totals["runs"] and not totals["outside"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--max-wait", type=float, default=60.0)
    given = parser.parse_args()
    truths = sorted(it for folder in given.folders for it in folder.glob("*.truth.csv"))
    if not truths:
        parser.error("there is no RUN.truth.csv")
    with tempfile.TemporaryDirectory() as scratch:
        runs = [it.with_name(it.name.replace(".truth", "")) for it in truths]
        raise SystemExit(not report(runs, given.max_wait, Path(scratch)))
