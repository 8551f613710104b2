"""Groups as they really go wrong, through `aepo shadow`. The truth is from whole messages."""

import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sidecar import eventually, running_sidecar
from whole_messages import CAUSES, EPOCH, Group, healthy, play, troubled

JAVA = Group(seconds=900, during=(300, 660), victim=5)
AUTO = ("--site", "auto", "--max-wait", "60s")
FIFTH = {"topic": "orders", "partition": 5}
RUNS = Path(__file__).parents[2] / "benchmarks" / "kafka_runs"
TOTALS = "time,end_offset,committed_offset,members\n"
SHORT = TOTALS + "".join(f"{EPOCH + 15 * at},{at},{at},1\n" for at in range(4))


@pytest.fixture
def follow(aepo_cli):
    def lines(text, *flags):
        Path("in.csv").write_text(text)
        mapping = ("--mapping", "kafka-exporter") if "kafka_" in text else ()
        run = aepo_cli("shadow", "in.csv", *mapping, *(flags or AUTO))
        assert run.code == 0, run.err
        return list(map(json.loads, run.out.splitlines()))

    return lines


def last_incident(lines):
    return next((line["incident"] for line in reversed(lines) if line["incident"]), None)


def advised(lines):
    return [line["advice"]["consumers"] for line in lines if line["advice"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "strength", "partition"),
    [
        ("traffic", 2.1, None),
        ("slow-consumers", 2.3, None),
        ("hot-partition", 0.4, FIFTH),
        ("stuck-partition", 0, FIFTH),
        ("consumers-lost", 0.5, None),
        ("rebalances", 2.0, None),
        ("replay", 2.0, None),
    ],
)
def test_the_wait_is_the_oldest_messages_and_each_breach_has_an_incident_with_its_cause(
    follow, fault, strength, partition
):
    run = play(replace(JAVA, fault=fault, strength=strength))
    lines, waits = follow(run.csv()), run.waits[15::15]
    assert max(it["wait_s"] or 0 for it in lines) == pytest.approx(waits.max(), rel=0.1)
    read = [(line, wait) for line, wait in zip(lines, waits, strict=True) if line["lag"]]
    assert all(line["incident"] for line, wait in read if wait > 60)
    incident = last_incident(lines)
    assert (incident["cause"], bool(incident["evidence"])) == (fault, True)
    assert partition in (None, incident["partition"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "wait", "cause"),
    [
        ("surge", 180, "traffic"),
        ("poison", 372, "stuck-partition"),
        ("hot", 104, "hot-partition"),
        ("crash", 575, "consumers-lost"),
    ],
)
def test_the_wait_on_kafka_is_within_a_scrape_of_the_consumers_own(follow, run, wait, cause):
    lines = follow((RUNS / f"incident-{run}.csv").read_text())
    assert max(it["wait_s"] or 0 for it in lines) == pytest.approx(wait, abs=15)
    assert last_incident(lines)["cause"] == cause
    assert any(it["state"] == "stalled" for it in lines) == (run == "poison")


@pytest.mark.slow
@pytest.mark.parametrize("run", ["crash", "livelock"])
def test_no_more_pods_are_advised_while_they_crash_or_their_polls_time_out(follow, run):
    lines = follow((RUNS / f"incident-{run}.csv").read_text())
    assert max(it["consumers"] for it in lines) == 4
    # The last pod is mended on about the 52nd row, and more would then drain the backlog sooner.
    assert max(advised(lines[:56]), default=0) <= 4


@pytest.mark.slow
def test_a_member_that_hangs_opens_an_incident_in_time_though_each_row_is_old(follow):
    for start in range(300, 315, 2):
        run = play(replace(JAVA, fault="blocked", during=(start, 660), seconds=420))
        old = run._replace(ends=np.roll(run.ends, 10, 0), commits=np.roll(run.commits, 10, 0))
        calm = sum(not line["incident"] for line in follow(old.csv()))
        assert run.waits[: 15 * (calm + 1)].max() <= 60


@pytest.mark.slow
def test_a_stuck_partition_is_named_and_no_more_pods_are_advised(follow):
    group = Group(120, 20, 12, 48, fault="stuck-partition", during=(300, 1800), victim=5)
    lines = follow(play(replace(group, seconds=1501)).csv())
    assert lines[-1]["wait_s"] == pytest.approx(1200, abs=15)
    assert (lines[-1]["state"], lines[-1]["partition"]) == ("stalled", FIFTH)
    assert "partition 5 of orders" in lines[-1]["reasons"][0]
    assert max(advised(lines), default=0) <= 12


def test_the_dead_are_not_counted_and_more_pods_are_not_advised_for_them(follow):
    lines = follow(play(replace(JAVA, fault="consumers-lost", strength=0.5)).csv())
    assert max(line["consumers"] for line in lines) == 4
    assert max(advised(lines[26:43]), default=0) <= 4


def test_members_that_are_not_counted_leave_the_pods_or_else_no_size(follow):
    run = play(replace(JAVA, fault="traffic", seconds=500))
    run = run._replace(members=0 * run.members)
    assert max(advised(follow(run.csv())), default=0) >= 6
    assert advised(follow(run.csv(pods=False))) == []


def test_with_no_site_a_sudden_surge_is_answered_on_its_second_row(follow):
    run = play(replace(JAVA, rate=70, fault="traffic", strength=3.0, pods=3, seconds=331))
    assert max(advised(follow(run.csv())), default=0) >= 6


def test_advice_counts_pods_and_not_members(follow):
    group = replace(JAVA, fault="traffic", seconds=500, pods=2, members_per_pod=2, batch=50)
    last = follow(play(group).csv())[-1]
    assert last["consumers"] == 2
    assert last["members"] == 4
    assert 3 <= last["advice"]["consumers"] <= 6


def test_commits_that_keep_step_with_the_rows_show_no_speed(follow):
    run = play(replace(JAVA, commit_s=0, seconds=600))
    late = np.where(np.arange(600) < 200, 0, 4)  # The rows' phase against the commits has moved.
    commits = run.ends[np.maximum(np.arange(600) - late, 0)]
    assert advised(follow(run._replace(commits=commits).csv())) == []


def test_rare_commits_are_no_stall(follow):
    lines = follow(play(replace(JAVA, commit_s=60)).csv(), "--site", "auto", "--max-wait", "90s")
    assert ({line["state"] for line in lines} & {"stalled"}, last_incident(lines)) == (set(), None)


def test_bursts_that_are_handled_at_once_open_no_incident(follow):
    rows = (
        f"{EPOCH + t},{40 * ((t + 300) // 600)},{40 * ((t + 285) // 600)},3\n"
        for t in range(0, 3600, 15)
    )
    assert not last_incident(follow(TOTALS + "".join(rows), "--site", "auto", "--max-wait", "30s"))


@pytest.mark.slow
def test_markers_are_no_wait_live_or_in_a_backtest_but_a_few_unread_messages_are(follow, aepo_cli):
    run = play(replace(JAVA, rate=30, commit_s=0))
    ends = np.minimum(run.ends, run.ends[200])
    idle = run._replace(ends=ends + 1, commits=np.minimum(run.commits, ends))
    lines = follow(idle.csv())
    assert (lines[-1]["wait_s"], lines[-1]["state"], last_incident(lines)) == (0, "steady", None)
    recorded = aepo_cli("backtest", "in.csv", "--site", "example", "--json").json["results"][0]
    assert recorded["max_wait_s"] == pytest.approx(max(it["wait_s"] or 0 for it in lines), abs=1)
    idle.ends[600:, 5] += 3
    assert follow(idle.csv())[-1]["wait_s"] == pytest.approx(285, abs=15)


def test_a_group_that_left_long_ago_is_inactive(follow):
    run = play(replace(JAVA, seconds=300))
    dead = run._replace(ends=run.ends + 9000, commits=0 * run.commits, members=0 * run.members)
    lines = follow(dead.csv(pods=False))
    assert (lines[-1]["state"], lines[-1]["advice"], last_incident(lines)) == (
        "inactive",
        None,
        None,
    )


@pytest.mark.parametrize("silent", [{5}, set(range(12))], ids=["one partition", "all"])
def test_offsets_that_stop_while_the_rest_go_on_open_an_incident(follow, silent):
    last = follow(play(JAVA).csv(leaves_out=lambda time, p: time > 600 and p in silent))[-1]
    assert (last["state"], last["advice"]) == (None, None)
    assert "There has been no reading of" in last["incident"]["why"]


@pytest.mark.slow
def test_a_calm_day_gives_no_size_below_what_it_showed(follow, aepo_cli):
    run = play(Group(rate=36, speed=20, pods=2, partitions=6, batch=10, commit_s=0, seconds=1800))
    Path("calm.csv").write_text(run.csv(pods=False))
    fit = "--mapping", "kafka-exporter", "--start-delay", "10s", "--out", "site.toml"
    assert aepo_cli("fit", "calm.csv", *fit).code == 0
    sizes = advised(follow(run.csv(pods=False), "--site", "site.toml", "--max-wait", "60s"))
    # At 90% busy, one pod more is fair advice too.
    assert (min(sizes), max(sizes) <= 3) == (2, True)


@pytest.mark.slow
def test_in_charge_at_a_usual_scrape_the_planner_keeps_its_limit(follow, aepo_cli):
    fit = "--mapping", "kafka-exporter", "--start-delay", "20s", "--out", "site.toml"
    assert aepo_cli("fit", RUNS / "c-history.csv", *fit).code == 0
    sale, sizes = replace(JAVA, rate=70, fault="traffic", strength=2.6, pods=3), {}
    while True:  # The same rows give the same advice, so a run is right up to its next change.
        run = play(sale, lambda now, _ends, _commits, asked: sizes.get(now, asked))
        lines = follow(run.csv(group="payments"), "--site", "site.toml", "--max-wait", "60s")
        changes = (
            (now + 1, line["advice"]["consumers"])
            for now, line in zip(range(15, sale.seconds, 15), lines, strict=True)
            if line["advice"] and line["advice"]["consumers"] != run.asked[now + 1]
        )
        if not (change := next(changes, None)):
            break
        sizes.update([change])
    assert run.waits.max() <= 60
    assert run.ready.mean() < 6  # The least fixed size that keeps up with the sale.


def test_the_forecast_that_wins_is_shown_and_its_interval_learns_from_its_misses(follow):
    dice = np.random.default_rng(0)
    lags = 4000 + dice.normal(0, 1500, 200).clip(-2900, 2900).round()
    rows = (
        f"{EPOCH + 60 * at},{9000 + 6000 * at},{9000 + 6000 * at - lag:.0f},2\n"
        for at, lag in enumerate(lags)
    )
    flags = "--site", "auto", "--max-wait", "10m", "--max-consumers", "12"
    score = follow(TOTALS + "".join(rows), *flags)[-1]["score"]
    assert score["error"] < 1.1 * min(score["no_change_error"], score["straight_line_error"])
    assert 0.8 < score["inside_interval"] < 0.99


def test_limits_go_by_pattern(follow):
    stored = Path(__file__).parents[1] / "stored" / "limits-v1.toml"
    names = "switch", "payments-eu", "tax-reports", "other"
    rows = (f"{EPOCH + time},{name},9,0,1\n" for time in (0, 15) for name in names)
    lines = follow(
        "time,group,end_offset,lag,members\n" + "".join(rows), "--site", "auto", "--limits", stored
    )
    assert {it["series"]["group"]: it["max_wait_s"] for it in lines} == {
        "switch": 30,
        "payments-eu": 30,
        "tax-reports": 900,
        "other": 120,
    }


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "must start with [[limits]]"),
        ("version = 2", "version must be 1"),
        ('[[limits]]\ngroup = "a"', "limit 1 needs max_wait"),
        ('[[limits]]\ngroup = 3\nmax_wait = "1s"', "limit 1: group must be a name"),
        ('[[limits]]\ngroup = "a"\nmax_wait = "soon"', "limit 1: max_wait"),
        ('[[limits]]\ngroups = "a"\nmax_wait = "1s"', "did you mean group?"),
        ('[[limits]]\ngroup = "a"\nmax_wait = "1s"', "other groups would have no limit"),
        ('[[limits]]\ngroup = "*"\nmax_wait = "1s"\n' * 2, "must be the last"),
    ],
)
def test_a_wrong_limits_file_is_refused(aepo_cli, text, complaint):
    Path("limits.toml").write_text(text)
    run = aepo_cli("shadow", "-", "--site", "auto", "--limits", "limits.toml")
    assert (run.code, complaint in run.err, "limits.toml" in run.err) == (2, True, True)


@pytest.mark.slow
def test_a_second_writer_is_refused(tmp_path):
    (tmp_path / "short.csv").write_text(SHORT)
    with running_sidecar(tmp_path, "-", *AUTO, first_input=SHORT.encode()) as sidecar:
        eventually(lambda: len(sidecar.advice()) == 4)
        for source in ("-", "short.csv"):
            command = [sys.executable, "-m", "aepo", "shadow", source, *AUTO, "--out", sidecar.out]
            second = subprocess.run(
                command, input=SHORT, capture_output=True, text=True, cwd=tmp_path, check=False
            )
            assert (second.returncode, "another `aepo shadow`" in second.stderr) == (2, True)
        assert len(sidecar.advice()) == 4


@pytest.mark.slow
def test_the_port_needs_its_token(tmp_path, monkeypatch):
    monkeypatch.setenv("AEPO_TOKEN", "sesame")
    with running_sidecar(tmp_path, "-", *AUTO, first_input=SHORT.encode()) as sidecar:
        eventually(lambda: len(sidecar.advice()) == 4)
        paths = "", "health", "groups", "metrics", "advice", "group?key=pipeline"
        assert [sidecar.get(it).status_code for it in paths] == [200, 200, 401, 401, 401, 401]
        assert sidecar.get("groups", Authorization="Bearer sesame").json()["count"] == 1
        assert "sesame" not in sidecar.log()


@pytest.mark.release
def test_the_causes_of_two_hundred_incidents(follow):
    from aepo import pipeline
    from aepo.application.pipeline.incidents import incidents_in

    faults, told, seed = (*CAUSES, "blocked"), Counter(), 1000
    while told.total() < 2 * 200:
        group, seed = troubled(seed, faults[seed % len(faults)]), seed + 1
        group = replace(group, seconds=group.during[1] + 120)
        if (run := play(group)).waits[::15].max() < 75 or run.waits[: group.during[0]].max() > 30:
            continue
        lines = follow(run.csv((15, 15, 30)[seed % 3], pods=seed % 5 < 3))
        (history,) = pipeline.read("in.csv", mapping="kafka-exporter")
        live = [line["incident"] for line in lines if line["incident"]]
        causes = {
            "live": [it for it in live if it["id"] == live[0]["id"]][-1]["cause"],
            "recorded": incidents_in(history, 60.0)[0].cause.value,
        }
        for way, cause in causes.items():
            told[way, {group.cause: "right", "unknown": "unknown"}.get(cause, "wrong")] += 1
    sys.__stderr__.write(f"{sorted(told.items())}\n")
    for way in ("live", "recorded"):
        assert told[way, "right"] >= 170
        assert told[way, "wrong"] <= 10


@pytest.mark.release
def test_healthy_groups_have_no_incident(follow):
    runs = [run for run in map(play, map(healthy, range(60))) if run.waits.max() < 30]
    assert len(runs) > 50
    assert not any(last_incident(follow(run.csv())) for run in runs)
