"""AEPO as users install it: in a fresh venv, outside the checkout, without torch.

pip gets no index: what AEPO requires is copied from this environment, and pip checks the list.
"""

import json
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import httpx2
import pytest
from packaging.requirements import Requirement
from serving import running_server

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
pytestmark = pytest.mark.release
MOST_BYTES = 700e6


def needed_by(requirements, extras=()):
    for each in map(Requirement, requirements):
        if not each.marker or any(each.marker.evaluate({"extra": x}) for x in ("", *extras)):
            yield (found := distribution(each.name))
            yield from needed_by(found.requires or (), each.extras)


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(params=["wheel", "git"])
def fresh(request, installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(home := tmp_path / "venv", symlinks=True)
    (site,) = home.glob("lib/*/site-packages")
    required = needed_by([*PROJECT["dependencies"], "pip", "setuptools"])
    for package in {each.name: each for each in required}.values():
        for file in package.files:
            if file.parts[0] != ".." and file.suffix != ".pyc":
                (site / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file.locate(), site / file)
    sources = {"wheel": next(installed.parent.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}
    pip = [home / "bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    run(*pip, sources[request.param])
    run(home / "bin/python", "-m", "compileall", "-q", site)  # as pip does, and it takes room
    yield home
    shutil.rmtree(home)


def test_it_backtests_serves_and_grades_in_under_700_mb(fresh, monkeypatch):
    assert sum(file.lstat().st_blocks * 512 for file in fresh.rglob("*")) < MOST_BYTES
    aepo = fresh / "bin/aepo"
    training = subprocess.run([aepo, "train"], capture_output=True, text=True)
    assert (training.returncode, "aepo[train]" in training.stderr) == (1, True)

    assert json.loads(run(aepo, "backtest", "example", "--json", "--report", "report.html"))
    assert "<svg" in Path("report.html").read_text()
    for env in ("rail", "pipeline", "triage"):
        chosen = ["--env", env, "--policy", "pretrained", "random", "--episodes", 10, "--json"]
        results = json.loads(run(aepo, "evaluate", *chosen))["results"]
        pretrained, random = (
            sum(each["score"] for each in results if each["policy"] == policy)
            for policy in ("pretrained", "random")
        )
        assert pretrained > random

    monkeypatch.setattr(sys, "executable", str(fresh / "bin/python"))
    with running_server() as server, httpx2.Client(base_url=server.url, trust_env=False) as client:
        assert {client.get(page).status_code for page in ("/health", "/console", "/docs")} == {200}
        assert client.post("/baseline", json={"episodes": 2}, timeout=120).status_code == 200
