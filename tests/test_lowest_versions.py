"""The lowest version of each dependency that we allow works. The other tests run on the highest.

`make test-release` installs those versions first, since no test may reach a package index.
"""

import json
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from serving import running_server

AEPO = Path(__file__).parents[1] / ".venv/lowest/bin/aepo"


def run(*arguments):
    done = subprocess.run([AEPO, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.release
def test_the_lowest_versions_backtest_advise_grade_and_serve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert json.loads(run("backtest", "example", "--json", "--report", "report.html"))
    assert "<svg" in Path("report.html").read_text()
    assert run("shadow", "example", "--site", "example", "--json").count("\n") > 10
    for env in ("rail", "forensics", "on-call"):
        chosen = ["--env", env, "--policy", "heuristic", "--episodes", 2, "--json"]
        assert json.loads(run("evaluate", *chosen))["results"][0]["score"] > 0
    monkeypatch.setattr(sys, "executable", str(AEPO.with_name("python")))
    with running_server() as server:
        assert "briefing" in httpx2.post(f"{server.url}/reset", json={}).json()
        assert httpx2.get(f"{server.url}/openapi.json").status_code == 200
