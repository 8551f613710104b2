import os
import socket
import time
from contextlib import closing
from pathlib import Path

import pytest
from metrics_server import MetricsServer
from real_ray import printed_on_ray, ray_head
from scrapes import LAG, listeners, named, scrape, states, written

from aepo import pipeline
from aepo.adapters.workers.local_workers import LocalWorkers

MANIFEST = """apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{name: {0}}}
spec:
  scaleTargetRef: {{name: {0}-app}}
  minReplicaCount: 4  # To be safe.
  maxReplicaCount: 4
  triggers:
    - type: kafka
      metadata: {{bootstrapServers: kafka, consumerGroup: {0}, topic: orders, lagThreshold: "500"}}
"""


def fleet(names, application="{}"):
    """Four members, each half busy with 5 messages a second, and a group with nothing but a lag."""
    for state in states(rate=lambda _: 20, members=lambda _: 4):
        row = {named(LAG, consumergroup="broken", topic="other", partition=0): 1}
        for name in names:
            row |= scrape(state, name) | listeners(state[0] * 0.6, application.format(name))
        yield state[0], row


@pytest.mark.slow
def test_a_scan_ranks_every_group_and_python_gives_the_same(aepo_cli):
    path = written("fleet.csv", fleet(["a", "b"]))
    document = aepo_cli("scan", path, "--json").json
    assert [(it["series"]["consumergroup"], it["status"]) for it in document["groups"]] == [
        ("broken", "unknown"),
        ("a", "over-provisioned"),
        ("b", "over-provisioned"),
    ]
    assert (document["consumers_now"], document["consumers_advised"]) == (8, 4)
    assert pipeline.scan(path).document() == document
    shown = aepo_cli("scan", path, "--traffic", 5, "--exclude-group", "b*").out
    assert "1 group at 5 times the recorded traffic: 1 at risk" in shown
    assert "It needs 8 pods on 8 partitions" in shown


@pytest.mark.parametrize(
    ("words", "complaint"),
    [(["--out", "tuned"], "name their folder"), (["other.yaml"], "is for other")],
)
def test_a_scan_refuses_what_it_cannot_use(aepo_cli, words, complaint):
    Path("other.yaml").write_text(MANIFEST.format("other"))
    done = aepo_cli("scan", written("fleet.csv", fleet(["a"])), *words)
    assert (done.code, complaint in done.err) == (2, True)


@pytest.mark.slow
def test_manifests_pair_the_pods_and_one_file_is_tuned_for_both_its_groups(aepo_cli):
    Path("deploy/pay").mkdir(parents=True)
    Path("deploy/pay/keda.yaml").write_text("---\n".join(map(MANIFEST.format, ["a", "b", "gone"])))
    path = written("fleet.csv", fleet(["a", "b"], "{}-app"))
    document = aepo_cli("scan", path, "deploy", "--out", "tuned", "--json").json
    assert [it["speed_from"] for it in document["groups"]] == [None, "busy", "busy"]
    assert (document["out"], "gone" in document["warnings"][0]) == (["tuned/pay/keda.yaml"], True)
    tuned = Path("tuned/pay/keda.yaml").read_text()
    assert [tuned.count(f"maxReplicaCount: {it}\n") for it in (2, 4)] == [2, 1]
    assert tuned.count("  # To be safe.") == 3


def prometheus_of(rows, folder):
    began = int(time.time()) - 2000
    samples = sorted((name, began + at, it) for at, row in rows for name, it in row.items())
    loaded = [(name, value, at) for name, at, value in samples]
    return closing(MetricsServer("prometheus", folder, loaded))


@pytest.mark.slow
def test_a_prometheus_is_scanned_in_batches_by_several_processes(aepo_cli, tmp_path, monkeypatch):
    monkeypatch.setattr("aepo.adapters.sources.batches._GROUPS_IN_A_BATCH", 1)
    with prometheus_of(fleet("ab"), tmp_path) as server:
        document = aepo_cli("scan", server.url, "--json", "--workers=2").json
    assert [it["status"] for it in document["groups"]] == ["unknown", *["over-provisioned"] * 2]


@pytest.mark.release
def test_one_process_two_and_ray_give_the_same_scan(aepo_cli, tmp_path):
    alone = aepo_cli("scan", "example", "--json", "--workers=1").json
    assert aepo_cli("scan", "example", "--json", "--workers=2").json == alone
    assert printed_on_ray(tmp_path, "scan", "example", "--json", "--ray=local") == alone


@pytest.mark.release
def test_a_ray_cluster_reads_a_prometheus_and_tunes_files_that_it_lacks(aepo_cli, tmp_path):
    Path("keda.yaml").write_text("---\n".join(map(MANIFEST.format, "ab")))
    with prometheus_of(fleet("ab", "{}-app"), tmp_path) as server, ray_head(tmp_path) as address:
        now = int(time.time())
        scan = ["scan", server.url, "keda.yaml", f"--start={now - 2100}", f"--end={now}", "--json"]
        here = aepo_cli(*scan, "--out=here").json
        there = printed_on_ray(tmp_path, *scan, "--out=there", f"--ray={address}")
    assert there == here | {"out": ["there/keda.yaml"]}
    assert Path("there/keda.yaml").read_text() == Path("here/keda.yaml").read_text()


@pytest.mark.release
def test_an_address_where_no_ray_listens_is_refused(aepo_cli):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = aepo_cli("scan", "example", f"--ray=127.0.0.1:{deaf.getsockname()[1]}")
    assert (done.code != 0, "cannot reach Ray at 127.0.0.1" in done.err) == (True, True)


@pytest.mark.release
def test_the_example_fleet_has_its_incidents_causes(aepo_cli):
    groups = aepo_cli("scan", "example", "--json").json["groups"]
    causes = {
        it["series"]["consumergroup"]: it["incidents"][0]["cause"]
        for it in groups
        if it["incidents"]
    }
    assert causes == {
        "checkout": "traffic",
        "refunds": "stuck-partition",
        "payouts": "consumers-lost",
    }


@pytest.mark.slow
def test_a_worker_that_dies_is_replaced_and_the_others_are_used_again():
    outcomes = dict(LocalWorkers(eval, 1, reuse=True).carry_out(JOBS))
    assert outcomes[JOBS[0]] == outcomes[JOBS[1]] != outcomes[JOBS[3]] != os.getpid()
    assert outcomes[JOBS[2]] == "its process died with exit code 7"


JOBS = [f"__import__('os').{it}" for it in ("getpid()", "getpid( )", "_exit(7)", "getpid(  )")]


@pytest.mark.release
def test_200_generated_groups():
    from scan_accuracy import scored, spare_found

    groups = [scored(seed) for seed in range(200)]
    assert not any(it.falls_behind for it in groups)
    assert spare_found(groups) >= 0.8
    assert {it.status for it in groups if it.busy > 0.85} == {"at-risk"}
