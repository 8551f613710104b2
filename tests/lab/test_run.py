"""Runs the lab on the real stack."""

import csv
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import httpx2
import pytest
from sidecar import eventually

from aepo import pipeline

HERE = Path(__file__).parent
LAB = HERE.parents[1] / "benchmarks/lab"
ENDS, COMMITS = "kafka_topic_partition_current_offset", "kafka_consumergroup_current_offset"
MOCK_EXPORTER = """
import sys, time, prometheus_client as client
client.Gauge("kafka_consumergroup_members", "", ["consumergroup"]).labels("a").set(77)
client.start_http_server(int(sys.argv[2].rpartition(":")[2]), "127.0.0.1")
time.sleep(600)
"""
pytestmark = pytest.mark.slow


def start(folder, *arguments):
    (folder / "scratch").mkdir(exist_ok=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.Popen(
        [sys.executable, LAB, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "scratch"), "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def left_running(folder):
    commands = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            commands.append(file.read_text(errors="replace"))
    return [command for command in commands if str(folder / "scratch") in command]


class Results:
    def __init__(self, folder):
        self.folder = folder

    def made(self, group):
        return json.loads((self.folder / f"{group}.json").read_text())

    def columns(self, name, having=""):
        header, *rows = csv.reader((self.folder / f"{name}.csv").read_text().splitlines())
        return {
            heading: [float(cell) for cell in cells if cell]
            for heading, *cells in zip(header, *rows, strict=True)
            if having in heading.partition("{")[0]
        }

    def last_time(self, name):
        return self.columns(name)["time"][-1]

    def column(self, name, having):
        (values,) = self.columns(name, having).values()
        return values


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    run = start(folder, "run", HERE / "kinds.toml", "--out", "out")
    _, progress = run.communicate()
    assert run.returncode == 0, progress
    assert "30 of 60 s" in progress
    return Results(folder / "out")


def test_a_run_leaves_only_its_results(results):
    folder = results.folder.parent
    assert left_running(folder) == []
    assert {path.name for path in [*folder.iterdir(), *folder.glob("scratch/*")]} == {
        "out",
        "scratch",
    }


def test_the_product_reads_a_recording(results):
    (history,) = pipeline.read(results.folder / "calm.csv", mapping="kafka-exporter")
    assert history.group == "payments"
    assert results.made("calm")["served_by"].keys() == {"keda", "kafka_exporter"}


def test_an_overload_is_left_out_and_shows_the_speed(results):
    assert results.made("overloaded")["member_speed"] == pytest.approx(10, rel=0.3)
    assert results.last_time("overloaded") <= results.made("overloaded")["begun"] + 20


@pytest.mark.parametrize("group", ["poison", "poison-native", "blocked"])
def test_the_truth_is_the_wait_of_the_stuck_partition(results, group):
    waits = results.column(f"{group}.truth", "wait_s")
    assert 28 < max(waits) < 45
    assert results.made("calm")["longest_wait_s"] < 15
    commits = results.columns(group, COMMITS).items()
    (stuck,) = (values for name, values in commits if 'partition="1"' in name)
    assert sum(a == b for a, b in pairwise(stuck)) >= 4
    assert stuck[-1] > stuck[4]


@pytest.mark.parametrize("group", ["slow", "livelock"])
def test_a_group_that_cannot_keep_up_waits(results, group):
    assert results.made(group)["longest_wait_s"] > 25


def test_a_hot_key_fills_one_partition(results):
    ends = [values[-1] for values in results.columns("hot", ENDS).values()]
    assert ends[1] / sum(ends) == pytest.approx(0.85, abs=0.08)


@pytest.mark.parametrize("group", ["crash", "crash-native"])
def test_a_crashed_pod_holds_its_partitions_until_its_session_ends(results, group):
    ready = results.column(f"{group}.truth", "ready")
    assert (min(ready), ready[-1]) == (1, 2)
    assert results.made(group)["longest_wait_s"] > 6
    assert sorted(it[-1] for it in results.columns(group, "restarts_total").values()) == [0, 1]


@pytest.mark.parametrize("group", ["replay", "replay-native"])
def test_a_replay_makes_old_messages_wait_again(results, group):
    waits = results.column(f"{group}.truth", "wait_s")
    assert max(later - earlier for earlier, later in pairwise(waits)) > 8


def test_a_deploy_replaces_the_pods_and_static_members_keep_their_places(results):
    assert len(results.columns("static", "container_cpu_usage")) == 4
    assert set(results.column("static", "kafka_consumergroup_members")) == {4}


def test_two_topics_of_transactions_under_kip_848(results):
    ends = results.columns("newest", ENDS)
    assert len(ends) == 4
    handled = results.column("newest", "listener_seconds_count")[-1]
    assert sum(values[-1] for values in ends.values()) > 1.3 * handled > 400  # With the markers.
    assert set(results.column("newest", "kafka_consumergroup_members")) == {0}


@pytest.mark.parametrize(("group", "pods"), [("schedule", 3), ("program", 3), ("keda", 5)])
def test_what_is_in_charge_sizes_the_group(results, group, pods):
    assert results.column(group, "spec_replicas")[-1] == pods
    assert results.column(group, "kafka_consumergroup_members")[-1] >= 3


def test_the_real_controller_scales_on_cpu(results):
    assert results.column("cpu", "spec_replicas")[-1] > 3


def test_a_program_turns_traffic_away(results):
    assert sum(values[-1] for values in results.columns("program", ENDS).values()) < 600


def test_a_runs_prometheus_is_served_again(results, tmp_path):
    server = start(tmp_path, "serve", results.folder)
    try:
        asked = {
            "query": f'sum({ENDS}{{topic="calm"}})',
            "time": results.last_time("calm"),
        }
        url = f"{server.stdout.readline().strip()}/api/v1/query"
        (found,) = httpx2.get(url, params=asked, trust_env=False).json()["data"]["result"]
    finally:
        server.terminate()
        server.communicate()
    assert int(found["value"][1]) == sum(it[-1] for it in results.columns("calm", ENDS).values())
    assert (server.returncode, left_running(tmp_path)) == (0, [])


@pytest.mark.release
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_stopped_run(tmp_path, stop):
    run = start(tmp_path, "run", HERE / "kinds.toml", "--only", "crash*", "--out", "out")
    assert any(line.startswith("Prometheus is at") for line in run.stderr)
    assert len(left_running(tmp_path)) >= 8
    run.send_signal(stop)
    _, said = run.communicate()
    eventually(lambda: not left_running(tmp_path))
    assert not (tmp_path / "out").exists()
    if stop == signal.SIGINT:
        assert said == "error: The run was stopped before its end.\n"
        assert [path.name for path in tmp_path.rglob("*")] == ["scratch"]


@pytest.mark.release
@pytest.mark.parametrize(
    ("program", "cause"),
    [("echo hello", "answered b'hello"), ("true", "ended before"), ("sleep 99", "never answered")],
)
def test_a_program_that_fails_ends_the_run(tmp_path, program, cause):
    plan = f'seconds = 10\ngroups.a = {{ site.call_ms = 1, rate = 1, program = "{program}" }}'
    (tmp_path / "plan.toml").write_text(plan)
    run = start(tmp_path, "run", "plan.toml", "--out", "out")
    assert cause in run.communicate()[1]
    assert (run.returncode, left_running(tmp_path), (tmp_path / "out").exists()) == (1, [], False)


@pytest.mark.release
def test_an_exporter_on_the_path_is_used_and_named(tmp_path, monkeypatch):
    exporter = tmp_path / "kafka_exporter"
    exporter.write_text(f"#!{sys.executable}\n{MOCK_EXPORTER}")
    exporter.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    plan = "seconds = 10\nscrape_s = 1\ngroups.a = { site.call_ms = 1, rate = 1, pods = 1 }"
    (tmp_path / "plan.toml").write_text(plan)
    start(tmp_path, "run", "plan.toml", "--out", "out").communicate()
    results = Results(tmp_path / "out")
    assert results.made("a")["served_by"] == {"kafka_exporter": "kafka_exporter", "keda": "the lab"}
    assert set(results.column("a", "kafka_consumergroup_members")) == {77}
