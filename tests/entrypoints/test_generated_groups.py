"""Verdicts, intervals and advice, held to groups whose every message was played by other code."""

from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np
import pytest
from whole_messages import CAUSES, healthy, play, troubled

from aepo import pipeline

FAULTS = ("", *CAUSES, "traffic", "blocked")


class Outcome(NamedTuple):
    seed: int
    fault: str
    limit: float
    truth: float
    verdict: str
    low: float
    high: float
    width: float
    advised_wait: float
    """The true longest wait at the size that a scan advises, or 0."""


def outcome(seed, folder):
    """It is fitted to its own recording, and asked about the same day at another size."""
    dice, fault = np.random.default_rng([seed, 3]), FAULTS[seed % len(FAULTS)]
    group = troubled(seed, fault) if fault else healthy(seed)
    pods = max(group.pods + int(dice.choice([-1, 1, 2])), 1)
    limit = float(dice.choice([20, 30, 45, 60, 90, 120, 180]))
    (folder / "rec.csv").write_text(play(group).csv())
    (folder / "fixed.toml").write_text(f"[consumers]\nmin = {pods}\nmax = {pods}\n")
    recording, told = pipeline.read(folder / "rec.csv"), {"start_delay": group.start_s}
    result = pipeline.backtest(
        recording, folder / "fixed.toml", max_wait=limit, start_consumers=pods, **told
    )
    row, advised_wait = result.document()["results"][-1], 0.0
    low, high = row["intervals"]["max_wait_s"]
    if fault in ("", "traffic"):
        (scanned,) = pipeline.scan(recording, max_wait=limit, **told).document()["groups"]
        if advice := scanned["advice"]:
            sized = replace(group, pods=advice["consumers"], partitions=advice["partitions"])
            advised_wait = float(play(sized).waits.max())
    truth = float(play(replace(group, pods=pods)).waits.max())
    width = (high - low) / max(row["max_wait_s"], 1.0)
    return Outcome(seed, fault, limit, truth, row["verdict"], low, high, width, advised_wait)


def assert_safe(outcomes):
    assert [it for it in outcomes if it.verdict == "keeps" and it.truth > 1.1 * it.limit] == []
    assert [it for it in outcomes if it.advised_wait > 1.1 * it.limit] == []


@pytest.mark.slow
def test_no_verdict_or_advice_is_too_hopeful_on_a_few_groups(tmp_path):
    assert_safe([outcome(seed, tmp_path) for seed in (0, 1, 4)])


@pytest.mark.release
def test_500_groups_lie_inside_their_intervals(tmp_path):
    outcomes = [outcome(seed, tmp_path) for seed in range(500)]
    # The generator counts whole seconds.
    inside = np.mean([it.low - 1 <= it.truth <= it.high + 1 for it in outcomes])
    width, keeps = (
        median(it.width for it in outcomes),
        sum(it.verdict == "keeps" for it in outcomes),
    )
    print(f"{inside:.1%} inside, {width:.0%} wide, and {keeps} that keep their limit")
    assert_safe(outcomes)
    assert inside >= 0.85
    assert width < 0.6
