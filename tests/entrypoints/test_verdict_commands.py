"""No answer is surer than its evidence. The truth comes from a generator of whole messages."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from whole_messages import Group, play

from aepo.adapters import example

pytestmark = pytest.mark.slow


def fixed(pods):
    Path("fixed.toml").write_text(f"[consumers]\nmin = {pods}\nmax = {pods}\n")
    return "--runbook", "fixed.toml"


def totals(run, first=0, sizes=True):
    pairs = enumerate(zip(run.ends.sum(axis=1), run.commits.sum(axis=1), run.members, strict=True))
    rows = [f"{1790000000 + at},{a},{a - b}" + f",{c}" * sizes for at, (a, b, c) in pairs][first::5]
    Path("rec.csv").write_text("\n".join(["time,end_offset,lag" + ",members" * sizes, *rows]))
    return "rec.csv"


@pytest.mark.parametrize(
    "other",
    [
        Group(rate=400, speed=200, seconds=400, batch=100),
        Group(rate=8, speed=2.5, seconds=900, batch=100),
    ],
    ids=["faster", "slower"],
)
def test_another_groups_site_gives_no_keeps_and_no_tuned_file(aepo_cli, other):
    flags = totals(play(other)), "--site", "example", *fixed(12), "--max-wait", "600s"
    verdict = aepo_cli("backtest", *flags, "--json").json["verdict"]
    assert ("keeps" in verdict, "replays this recording" in verdict) == (False, True)
    assert (aepo_cli("tune", *flags, "--out", "out.toml").code, Path("out.toml").exists()) == (
        1,
        False,
    )


def test_a_recording_with_no_size_gives_no_verdict(aepo_cli):
    recording = totals(play(Group(rate=20, seconds=200)), sizes=False)
    run = aepo_cli(
        "backtest", recording, "--site", "example", *fixed(4), "--max-wait", "60s", "--json"
    )
    assert "no verdict on fixed" in run.json["verdict"]


def test_what_tune_writes_a_backtest_passes(aepo_cli):
    # A site that is unsure of itself, so that the model's error outweighs tuning's other margins.
    text = example.SITE.read_text()
    unsure = "\n".join(
        "model_error = 0.5" if it.startswith("model_error") else it for it in text.split("\n")
    )
    assert unsure != text
    Path("site.toml").write_text(unsure)
    flags = (
        "example",
        "--site",
        "site.toml",
        *fixed(12),
        "--max-wait",
        "60s",
        "--start-consumers",
        12,
    )
    assert aepo_cli("tune", *flags, "--out", "fixed.toml").code == 0
    assert "fixed keeps the wait" in aepo_cli("backtest", *flags, "--json").json["verdict"]


def test_the_limit_is_about_the_slowest_partition_and_the_verdict_gives_its_wait(aepo_cli):
    flags = "example", "--site", "example", "--runbook", "example/keda.yaml", "--json"
    row = (document := aepo_cli("backtest", *flags, "--max-wait", "90s").json)["results"][-1]
    low, high = row["intervals"]["slowest_wait_s"]
    assert f"({low:.0f} to {high:.0f} s)" in document["verdict"]
    assert (
        " keeps " not in aepo_cli("backtest", *flags, "--max-wait", f"{high - 1}s").json["verdict"]
    )


def test_a_manifest_whose_slowest_partition_passes_the_limit_does_not_keep_it(aepo_cli):
    # Two of ten members have two of the twelve partitions each, which the group's totals hide.
    ten = re.sub(r"ReplicaCount: \d+", "ReplicaCount: 10", example.RUNBOOKS[0].read_text())
    Path("ten.yaml").write_text(ten)
    flags = "--site", "example", "--runbook", "ten.yaml", "--max-wait", "40s", "--json"
    document = aepo_cli("backtest", "example", *flags).json
    assert "does not keep the wait under 40 s" in document["verdict"]
    assert 51 <= document["results"][-1]["max_wait_s"] <= 79


def test_an_inherited_backlog_is_not_blamed_on_the_runbook(aepo_cli):
    surge = Group(fault="traffic", strength=3.0, during=(50, 250), batch=50, in_turns=False)
    flags = totals(play(surge), first=260), "--partitions", 12, "--start-delay", "20s", *fixed(6)
    verdict = aepo_cli("backtest", *flags, "--max-wait", "30s", "--json").json["verdict"]
    assert ("does not" in verdict, "every runbook inherits" in verdict) == (False, True), verdict


def test_a_stuck_partition_is_named_and_no_scaling_is_advised(aepo_cli):
    Path("rec.csv").write_text(play(replace(Group(), fault="stuck-partition", victim=5)).csv())
    flags = "rec.csv", *fixed(4), "--max-wait", "60s", "--json"
    assert "partition 5 of orders was stuck" in aepo_cli("backtest", *flags).json["verdict"]
    tuned = json.loads(aepo_cli("tune", *flags, "--out", "out.toml", "--max-consumers", 12).out)
    assert (tuned["met"], tuned["remedies"]) == (False, [])


@pytest.mark.release
def test_a_report_is_written_though_nobody_reads_the_output(tmp_path):
    command = f"'{sys.executable}' -m aepo backtest example --site example --report r.html | true"
    subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True)
    assert "</html>" in (tmp_path / "r.html").read_text()
