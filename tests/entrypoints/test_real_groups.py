"""Fits and backtests of real runs on Apache Kafka, and of made-up groups whose truth is known."""

import bisect
import csv
import json
import random
import re
from pathlib import Path

import pytest

RUNS = Path(__file__).parents[2] / "benchmarks" / "kafka_runs"
EXPORTER = ("--mapping", "kafka-exporter")
SIX = [("orders", number) for number in range(6)]
pytestmark = pytest.mark.slow


def steps(*pairs):
    return lambda second: [value for start, value in pairs if start <= second][-1]


SURGES = steps((0, 30), (600, 75), (1300, 30), (2100, 100), (2700, 30))
SIZES = steps((0, 2), (900, 3), (1100, 6), (1700, 2), (2250, 3), (2400, 6), (3300, 2))


def record(name, rate, size, partitions=SIX, *, every=15, seconds=3600, share=None, linger=0):
    """Members handle 20 a second, commit every 5 s and rebalance in 3. Gives the longest wait."""
    count, longest, rows = len(partitions), 0, []
    ends, done, commits = [[0.0] for _ in partitions], [0.0] * count, [0] * count
    members, resumes = size(0), 0
    for now in range(seconds + 1):
        counted = max(size(max(now - back, 0)) for back in (0, linger))
        members, resumes = counted, now + 3 if counted != members else resumes
        for at, end in enumerate(ends):
            end.append(end[-1] + rate(now) * (share(now, at) if share else 1 / count))
        for member in range(size(now) if now >= resumes else 0):
            own = range(member, count, members)
            waiting = sum(ends[at][-1] - done[at] for at in own)
            for at in own:
                done[at] += (ends[at][-1] - done[at]) * min(1, 20 / max(waiting, 1e-9))
        commits = list(map(int, done)) if now % 5 == 0 else commits
        longest = max(longest, *(now - bisect.bisect(*it) for it in zip(ends, done, strict=True)))
        if now % every == 2:
            rows.append([1_790_000_000 + now, members, *(int(it[-1]) for it in ends), *commits])
    labels = [f'topic="{topic}",partition="{number}"' for topic, number in partitions]
    header = [
        "time",
        'kafka_consumergroup_members{consumergroup="billing"}',
        *(f"kafka_topic_partition_current_offset{{{it}}}" for it in labels),
        *(f'kafka_consumergroup_current_offset{{consumergroup="billing",{it}}}' for it in labels),
    ]
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return longest


def fixed(size):
    Path(name := f"fixed-{size}.toml").write_text(
        f"version = 1\n[consumers]\nmin = {size}\nmax = {size}\n"
    )
    return name


@pytest.fixture
def fit(aepo_cli):
    def fitted(recording, delay="10s", *flags):
        run = aepo_cli("fit", recording, *EXPORTER, "--start-delay", delay, "--json", *flags)
        assert run.code == 0, run.err
        return run.json["sites"][0]

    return fitted


@pytest.fixture
def backtest(aepo_cli):
    def rows(recording, *flags):
        run = aepo_cli("backtest", recording, *EXPORTER, "--site", "site.toml", "--json", *flags)
        assert run.code == 0, run.err
        return {row["name"]: row for row in run.json["results"]}

    return rows


@pytest.fixture
def follow(aepo_cli):
    def lines(recording, site):
        run = aepo_cli("shadow", recording, *EXPORTER, "--site", site, "--max-wait", "60s")
        return list(map(json.loads, run.out.splitlines()))

    return lines


def speed(site):
    return float(re.search(r"handles (?:at least )?([\d.]+)", site["findings"][0])[1])


def holds(row, name, truth):
    low, high = row["intervals"][name]
    return low <= truth <= high and row[name] == pytest.approx(truth, rel=0.25)


@pytest.mark.parametrize(
    ("site", "delay", "least", "waits"),
    [("c", "20s", 3, (55, 107)), ("k", "20s", 3, (56, 100)), ("e", "15s", 2, (69, 98))],
)
def test_a_sale_waits_as_long_as_it_did_on_kafka(fit, backtest, site, delay, least, waits):
    fit(RUNS / f"{site}-history.csv", delay)
    names = [f"{site}-sale-{name}" for name in ("keda", "cautious")]
    runbooks = ("--runbook", *(RUNS / f"{name}.yaml" for name in names))
    rows = backtest(RUNS / f"{site}-sale-fixed-4.csv", *runbooks, "--start-consumers", least)
    for name, wait in zip(names, waits, strict=True):
        assert holds(rows[name], "max_wait_s", wait), rows[name]
        assert rows[name]["replay_error"] < 0.3


def test_the_commits_show_the_batch_the_fetch_and_the_members_of_a_pod(fit):
    site = fit(RUNS / "e-history.csv", "15s")
    shown = {name: it["value"] for name, it in site["settings"].items() if it["source"] == "fitted"}
    assert (shown["max.poll.records"], shown["members_per_pod"]) == (100, 2)
    assert shown["message_bytes"] == pytest.approx(4050, abs=50)


@pytest.mark.parametrize(
    ("incident", "wait", "pods", "mended"),
    [("surge", 180, 4, True), ("poison", 372, 4, False), ("livelock", 581, 3.97, False)],
)
def test_an_incident_is_replayed_and_only_a_surge_is_mended_by_pods(
    fit, backtest, incident, wait, pods, mended
):
    fit(RUNS / "c-history.csv", "20s")
    rows = backtest(RUNS / f"incident-{incident}.csv", "--runbook", fixed(12))
    assert holds(rows["replayed"], "max_wait_s", wait)
    assert rows["replayed"]["mean_consumers"] == pytest.approx(pods, abs=0.1)
    assert (rows["fixed-12"]["max_wait_s"] < 60) == mended


def test_crashed_pods_are_not_counted_and_crash_again_under_any_runbook(fit, backtest):
    fit(RUNS / "c-history.csv", "20s")
    rows = backtest(RUNS / "incident-crash.csv", "--runbook", fixed(12))
    assert rows["recorded"]["max_wait_s"] == pytest.approx(575, abs=15)
    assert rows["recorded"]["mean_consumers"] == pytest.approx(3.36, abs=0.1)
    assert rows["replayed"]["mean_consumers"] == pytest.approx(3.36, abs=0.1)
    assert rows["fixed-12"]["intervals"]["max_wait_s"][1] > 60


def test_a_partition_that_is_hot_for_a_while_is_replayed(fit, backtest, follow):
    def share(now, partition):
        return (0.5 if partition == 2 else 0.1) if 1200 <= now < 1553 else 1 / 6

    assert record("hot.csv", lambda _: 60, lambda _: 6, share=share) == pytest.approx(175, abs=2)
    site = fit("hot.csv")
    live = max(line["wait_s"] or 0 for line in follow("hot.csv", "site.toml"))
    assert live == pytest.approx(175, abs=15)
    assert holds(backtest("hot.csv", "--runbook", fixed(6))["fixed-6"], "max_wait_s", 175)
    assert speed(site) == 20


def test_the_partitions_of_every_topic_count(fit, follow):
    record("in.csv", SURGES, SIZES, [(topic, it) for topic in "abc" for it in range(2)])
    assert follow("in.csv", "auto")[1250 // 15]["advice"]["consumers"] == 6
    site = fit("in.csv")
    assert speed(site) == 20
    assert site["findings"][1].startswith("A group of 6 keeps up")


def test_a_pod_may_hold_several_members(fit, backtest):
    record("history.csv", SURGES, SIZES)
    record("in.csv", SURGES, lambda _: 6)
    Path("keda.yaml").write_text(
        "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, spec: {minReplicaCount: 2,"
        " maxReplicaCount: 2, triggers: [{type: kafka, metadata: {lagThreshold: '500'}}]}}"
    )
    fit("history.csv")
    unsure = backtest("in.csv", "--runbook", "keda.yaml")["keda"]
    assert unsure["intervals"]["max_wait_s"][0] < 7
    assert "members-or-pods" in [it["code"] for it in unsure["diagnostics"]]
    told = backtest("in.csv", "--runbook", "keda.yaml", "--setting", "members_per_pod=3")["keda"]
    assert (told["max_wait_s"] < 6, told["mean_consumers"]) == (True, 2)


def test_the_partitions_of_a_pod_that_leaves_in_silence_stand_for_the_session(fit, backtest):
    record("history.csv", SURGES, SIZES, linger=45)
    record("calm.csv", lambda _: 30, lambda _: 6, seconds=1800)
    rule = 'rules = [{ when = "lag < 500 and consumers > 3", for = "600s", consumers = 3 }]'
    Path("down.toml").write_text(f"version = 1\nconsumers = {{ min = 1, max = 6 }}\n{rule}\n")
    fit("history.csv")
    assert holds(backtest("calm.csv", "--runbook", "down.toml")["down"], "max_wait_s", 47)


def test_a_calm_day_supports_its_own_size_and_no_smaller_one(fit, backtest):
    record("calm.csv", lambda _: 36, lambda _: 2)
    assert 17 <= speed(fit("calm.csv")) <= 20
    rows = backtest("calm.csv", "--runbook", fixed(2), fixed(1))
    assert rows["fixed-2"]["intervals"]["max_wait_s"][1] < 15
    assert rows["fixed-1"]["max_wait_s"] > 1000


def test_a_healthy_day_replayed_at_its_own_size_has_no_long_wait_in_its_interval(aepo_cli):
    dice, end, rows = random.Random(0), 0, ["time,end_offset,lag,members"]
    for now in range(0, 86_400, 60):
        end += round(dice.gauss(1800, 42))
        rows.append(f"{1_790_000_000 + now},{end},60,6")
    Path("day.csv").write_text("\n".join(rows))
    assert aepo_cli("fit", "day.csv", "--partitions", 12, "--out", "site.toml").code == 0
    _, replayed = aepo_cli("backtest", "day.csv", "--site", "site.toml", "--json").json["results"]
    assert replayed["intervals"]["max_wait_s"][1] < 60


def test_no_interval_passes_the_runbooks_limits(fit, backtest):
    record("in.csv", SURGES, SIZES)
    rule = 'rules = [{ when = "lag >= 0", consumers = 3 }]'
    Path("up.toml").write_text(f"version = 1\nconsumers = {{ min = 2, max = 3 }}\n{rule}\n")
    fit("in.csv")
    low, high = backtest("in.csv", "--runbook", "up.toml")["up"]["intervals"]["mean_consumers"]
    assert 2 <= low <= high <= 3


def test_a_trickle_gives_only_a_lower_bound_on_the_speed(aepo_cli):
    dice, end, rows = random.Random(0), 0, ["time,end_offset,committed_offset,members"]
    for now in range(0, 43_200, 15):
        came = [dice.random() < 1 / 60 for _ in range(15)]
        end += sum(came)
        rows.append(f"{1_790_000_000 + now},{end},{end - sum(came[-5:])},2")
    Path("trickle.csv").write_text("\n".join(rows))
    (site,) = aepo_cli("fit", "trickle.csv", "--partitions", 6, "--json").json["sites"]
    assert "at least" in site["findings"][0]


def test_rows_far_apart_are_named_as_why_the_speed_is_unknown(fit):
    sizes = steps((0, 2), (850, 3), (1100, 6), (1700, 2), (2250, 6), (2650, 4), (2950, 2))
    record("coarse.csv", SURGES, sizes, every=300)
    site = fit("coarse.csv")
    assert speed(site) <= 20
    said = " ".join(site["warnings"])
    assert ("never a backlog" in said, "the rows are too far apart" in said) == (False, True)


def test_messages_that_expire_are_not_taken_for_speed(aepo_cli):
    ends, done, rows = [0.0], 0.0, ["time,end_offset,committed_offset,members"]
    for now in range(10_800):
        ends.append(ends[-1] + (100 if 1800 <= now < 7200 else 30))
        done = max(min(done + 40, ends[-1]), ends[max(now - 600, 0)])
        rows += [f"{1_790_000_000 + now},{ends[-1]:.0f},{done:.0f},2"] * (now % 15 == 0)
    Path("retention.csv").write_text("\n".join(rows))
    (site,) = aepo_cli("fit", "retention.csv", "--partitions", 6, "--json").json["sites"]
    assert speed(site) == pytest.approx(20, abs=1)
    assert "lost" in " ".join(site["warnings"])


def test_one_edit_gives_a_site_more_partitions(fit, backtest):
    record("in.csv", SURGES, SIZES)
    fit("in.csv")
    waits, text = [], Path("site.toml").read_text()
    for partitions in (6, 12):
        Path("site.toml").write_text(text.replace("partitions = 6", f"partitions = {partitions}"))
        row = backtest("in.csv", "--runbook", fixed(12), "--traffic", 1.8)["fixed-12"]
        waits.append(row["max_wait_s"])
    assert waits[0] > 100 > 10 > waits[1]
