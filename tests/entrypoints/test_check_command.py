import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from aepo import pipeline
from aepo.adapters import example

WORKFLOW = Path(__file__).parents[2] / "examples/github-check.yml"
KEDA = example.RUNBOOKS[0].read_text()
SMALL = KEDA.replace("maxReplicaCount: 12", "maxReplicaCount: 4")
FLAGS = ("--site", "example", "--max-wait", "100s")


def write(folder, **files):
    Path(folder).mkdir(parents=True)
    for name, text in files.items():
        Path(folder, f"{name}.yaml").write_text(text)


@pytest.mark.slow
def test_a_folder_is_checked_against_its_base(aepo_cli):
    web = "kind: Deployment\nmetadata: {name: web}\nspec: {replicas: 1}\n"
    template = "groups:\n- rules:\n  - alert: KafkaLag\n    expr: {{ .Values.expr }}\n"
    write("old", keda=KEDA)
    write("new", keda="# smaller\n" + SMALL, web=web, chart=template)
    assert aepo_cli("check", "example", "old", *FLAGS, "--strict").code == 0
    run = aepo_cli("check", "example", "new", "--base", "old", *FLAGS, "--format", "json")
    document = json.loads(run.out)
    found = [(it["file"], it["verdict"]) for it in document["findings"]]
    assert (run.code, found) == (
        1,
        [("new/keda.yaml", "does-not-keep"), ("new/chart.yaml", "cannot-tell")],
    )
    in_python = pipeline.check("example", "new", base="old", site="example", max_wait=100)
    assert in_python.document() == document
    assert aepo_cli("check", "example", "new/chart.yaml", *FLAGS).code == 2


@pytest.mark.release
def test_the_example_workflow_is_valid_and_its_command_fails_a_bad_change(tmp_path, monkeypatch):
    from lab.stack.tools import program

    subprocess.run([program("actionlint"), WORKFLOW], check=True)
    monkeypatch.chdir(tmp_path)
    write("k8s", keda=SMALL)
    workflow = YAML(typ="safe").load(WORKFLOW)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, **workflow["env"], "RECORDING": "example", "PATH": path}
    script = workflow["jobs"]["check"]["steps"][-1]["run"]
    run = subprocess.run(["bash", "-ec", script], env=variables, capture_output=True, text=True)
    assert (run.returncode, run.stdout.startswith("::error file=k8s/keda.yaml,line=")) == (1, True)
