"""The manifests under deploy/, on the real API server, and their commands on a real Prometheus."""

import os
import re
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import pytest
from live_exporter import LiveExporter
from metrics_server import MetricsServer
from ruamel.yaml import YAML
from sidecar import eventually

from lab.stack.kubernetes import Kubernetes
from lab.stack.processes import free_port
from lab.stack.tools import program

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[1] / "deploy"
# It stands in for the operator's, so the server checks only a ServiceMonitor's metadata.
ANY_FIELDS = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
SERVICE_MONITORS = {
    "metadata": {"name": "servicemonitors.monitoring.coreos.com"},
    "spec": {
        "group": "monitoring.coreos.com",
        "scope": "Namespaced",
        "names": {"plural": "servicemonitors", "kind": "ServiceMonitor"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": ANY_FIELDS},
            }
        ],
    },
}


@pytest.fixture(scope="module")
def objects():
    text = subprocess.check_output([program("kubectl"), "kustomize", DEPLOY], text=True)
    return list(YAML(typ="safe").load_all(text))


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    with (
        closing(LiveExporter()) as exporter,
        closing(MetricsServer("prometheus", folder, exporter.past(15))) as server,
    ):
        yield server


def the(objects, kind):
    (found,) = (it for it in objects if it["kind"] == kind)
    return found


def as_a_node_would(objects, pod, container, root, prometheus):
    """Its command and variables, with its volumes under `root`, and our own Prometheus."""
    maps = {it["metadata"]["name"]: it["data"] for it in objects if it["kind"] == "ConfigMap"}
    volumes = {it["name"]: it for it in pod["volumes"]}
    for mount in container["volumeMounts"]:
        (folder := root / mount["mountPath"].lstrip("/")).mkdir(parents=True, exist_ok=True)
        source = volumes[mount["name"]].get("configMap")
        for name, text in maps[source["name"]].items() if source else ():
            (folder / name).write_text(text)
    given = {k for it in container.get("envFrom", ()) for k in maps[it["configMapRef"]["name"]]}
    assert given <= {"PROMETHEUS_URL"}
    words = [
        re.sub(r"(^|=)/", rf"\1{root}/", it)
        for it in container["command"] + container.get("args", [])
    ]
    words = [prometheus.url if it == "$(PROMETHEUS_URL)" and given else it for it in words]
    secrets = {it["name"]: it["valueFrom"]["secretKeyRef"] for it in container.get("env", ())}
    variables = {name: f"the-{it['key']}" for name, it in secrets.items() if not it.get("optional")}
    command = [sys.executable, "-m", *words] if words[0] == "aepo" else words
    return command, os.environ | variables


def test_the_api_server_takes_them_under_the_restricted_standard(tmp_path):
    with Kubernetes(tmp_path) as cluster:
        crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        cluster.call("POST", crds, SERVICE_MONITORS)
        cluster.until("the kind", lambda: cluster.call("GET", "/apis/monitoring.coreos.com/v1"))
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": "sre", "labels": labels}})
        kubectl = [program("kubectl"), f"--kubeconfig={cluster.kubeconfig}", "--namespace=sre"]
        kubectl += [f"--cache-dir={tmp_path}/cache", "--warnings-as-errors"]
        applied, job = (
            subprocess.run([*kubectl, *words], capture_output=True, text=True)
            for words in (
                ["apply", "--validate=strict", "-k", DEPLOY],
                ["create", "job", "scan-now", "--from=cronjob/aepo-scan"],
            )
        )
    assert (applied.stderr, applied.stdout.count(" created\n"), job.stderr) == ("", 6, "")


def test_the_advisor_answers_its_probes_and_its_service_monitor(objects, prometheus, tmp_path):
    template, service = the(objects, "Deployment")["spec"]["template"], the(objects, "Service")
    monitor, (container,) = the(objects, "ServiceMonitor")["spec"], template["spec"]["containers"]
    (scrape,), (served,), (port,) = (
        monitor["endpoints"],
        service["spec"]["ports"],
        container["ports"],
    )
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= template["metadata"]["labels"].items()
    assert (scrape["port"], served["targetPort"]) == (served["name"], port["name"])
    command, variables = as_a_node_would(objects, template["spec"], container, tmp_path, prometheus)
    command[command.index("--host=0.0.0.0")] = "--host=127.0.0.1"
    command[command.index(f"--port={port['containerPort']}")] = f"--port={(free := free_port())}"
    token = {"Authorization": f"Bearer the-{scrape['authorization']['credentials']['key']}"}
    with (
        subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as advisor,
        httpx2.Client(base_url=f"http://127.0.0.1:{free}", trust_env=False, timeout=60) as client,
    ):

        def has_groups():
            assert advisor.poll() is None
            with suppress(httpx2.TransportError):
                return 'consumergroup="switch"' in client.get(scrape["path"], headers=token).text

        try:
            eventually(has_groups)
            for probe in (container["readinessProbe"], container["livenessProbe"]):
                assert client.get(probe["httpGet"]["path"]).status_code == 200
            assert client.get(scrape["path"]).status_code == 401
            groups = client.get("/groups", headers=token).json()["groups"]
        finally:
            advisor.terminate()
    limits = {it["key"].partition("=")[2]: it["max_wait_s"] for it in groups}
    assert (advisor.returncode, limits["switch"], limits["audit"]) == (0, 30, 120)


def test_the_weekly_scan_logs_its_table_and_its_report(objects, prometheus, tmp_path):
    pod, logs = the(objects, "CronJob")["spec"]["jobTemplate"]["spec"]["template"]["spec"], {}
    for container in pod["initContainers"] + pod["containers"]:
        command, variables = as_a_node_would(objects, pod, container, tmp_path, prometheus)
        logs[container["name"]] = subprocess.check_output(command, env=variables, text=True)
    assert logs["report"].startswith("<!doctype html>")
    assert all(group in log for log in logs.values() for group in LiveExporter.GROUPS)
