"""Manifests through the commands and the console, on a group that reads two topics."""

import base64
import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from screens import result_of, uploaded
from starlette.testclient import TestClient

from aepo.adapters import example
from aepo.entrypoints.server.container import ServerContainer

SECRET = "---\napiVersion: v1\nkind: Secret\nstringData: {password: hunter2}\n"


def keda(metadata, spec="minReplicaCount: 1", group="billing"):
    return (
        "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: app}\n"
        f"spec:\n  {spec}\n  maxReplicaCount: 12\n  triggers:\n    - type: kafka\n"
        f"      metadata: {{consumerGroup: {group}, lagThreshold: '100', {metadata}}}\n"
    )


def save_recording(orders, refunds, rate=15):
    """Each topic's lags, by partition, stand for ten minutes."""
    rows = ["time,consumergroup,topic,partition,end_offset,committed_offset,members"]
    for row in range(40):
        for topic, lags in (("orders", orders), ("refunds", refunds)):
            for at, lag in enumerate(lags):
                end = 10_000 + row * rate
                rows.append(f"{1_800_000_000 + 15 * row},billing,{topic},{at},{end},{end - lag},2")
    Path("in.csv").write_text("\n".join(rows))


@pytest.fixture
def dry_run(aepo_cli):
    def run(text, name="k.yaml"):
        Path("k.yaml").write_text(text)
        flags = "--site", "auto", "--max-wait", "60s", "--json", "--runbook", name
        done = aepo_cli("shadow", "in.csv", *flags)
        if done.code:
            return done.err
        return json.loads(done.out.splitlines()[-1])["advice"]["consumers"]

    return run


def test_a_trigger_sees_only_its_topic(dry_run):
    save_recording([30] * 4, [900] * 4)
    assert dry_run(keda("topic: orders")) == 2
    assert dry_run(keda("")) == 8


def test_another_groups_manifest_is_refused_unless_it_is_paired(dry_run, aepo_cli):
    save_recording([30] * 4, [900] * 4)
    text = keda("topic: orders", group="shipping")
    assert "k.yaml is for shipping, and the recording is of billing" in dry_run(text)
    assert "@billing" in aepo_cli("backtest", "in.csv", "--runbook", "k.yaml").err
    assert dry_run(text, "k.yaml@billing") == 2


def test_only_the_partitions_with_lag_count(dry_run):
    save_recording([900, 0, 0, 0], [])
    assert dry_run(keda("topic: orders, limitToPartitionsWithLag: 'true'")) == 1


def test_a_markers_lag_keeps_the_group_awake(aepo_cli):
    save_recording([1] * 12, [], rate=0)
    Path("k.yaml").write_text(keda("topic: orders", "cooldownPeriod: 30"))
    run = aepo_cli("backtest", "in.csv", "--site", "example", "--runbook", "k.yaml", "--json")
    assert run.json["results"][-1]["mean_consumers"] >= 1


@pytest.mark.parametrize(
    "text",
    [
        keda("topic: t, limitToPartitionsWithLag: t, ensureEvenDistributionOfPartitions: t"),
        keda("limitToPartitionsWithLag: 'true'"),
        keda("ensureEvenDistributionOfPartitions: 'true'"),
        keda("", "idleReplicaCount: 0"),
    ],
)
def test_what_keda_rejects_is_refused(dry_run, text):
    save_recording([30], [])
    assert "KEDA would reject it" in dry_run(text)


def test_what_keda_ignores_is_ignored(dry_run):
    save_recording([60] * 4, [])
    assert dry_run(keda("topic: orders, brokerList: kafka, fullMetadata: 'false'")) == 3


@pytest.mark.slow
def test_the_consoles_zip_holds_no_secret():
    text = keda("password: hunter2") + SECRET
    with TestClient(ServerContainer().app()) as client:
        shipped = result_of(client, "pipeline/example", {})["file"]
        asked = {
            "recording": uploaded(client, {shipped["name"]: shipped["text"].encode()}),
            "site": example.SITE.read_text(),
            "runbooks": [{"name": "k", "text": text}],
            "also": [{"name": "k-tuned.yaml", "text": text}],
        }
        packed = result_of(client, "pipeline/save", asked | {"what": "zip"})["base64"]
    with ZipFile(BytesIO(base64.b64decode(packed))) as archive:
        assert not [name for name in archive.namelist() if b"hunter2" in archive.read(name)]
        assert b"lagThreshold: '100'" in archive.read("k.yaml")
