"""A program written against a release keeps working. Additions pass; removals and changes fail."""

import json
import subprocess
import sys
import sysconfig
from collections import defaultdict
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import aepo

from .commands import exploits_facts, flags_in, output_facts, pipeline_facts
from .facts import RELEASES, Facts
from .library import library_facts
from .routes import server_facts, sidecar_facts
from .running import COMMAND, attempt, printed
from .withdrawn import CHANGELOG, WITHDRAWN, unannounced, with_upgrade_steps

REQUIRED = {
    "evaluate": ["--policy", "heuristic"],
    "shadow": ["example"],
    "backtest": ["example"],
    "fit": ["example"],
    "tune": ["example", "--site", "x", "--runbook", "x", "--out", "x", "--max-wait", "1s"],
    "scenario": ["show"],
    "replay": ["trail.jsonl"],
}


def recorded(name):
    paths = sorted(RELEASES.glob(f"*/{name}"))
    assert paths, f"no release has recorded {name}"
    return paths


def assert_kept(name, today):
    broken = [line for path in recorded(name) for line in Facts.read(path).broken_by(today)]
    assert not unannounced(broken), "\n".join(unannounced(broken))


def first_tasks():
    releases = [json.loads(path.read_text()) for path in recorded("episodes.json")]
    return {plan["env"]: plan["tasks"][0] for release in releases for plan in release.values()}


def test_names_signatures_fields_and_ids():
    assert_kept("library.txt", library_facts())


def test_stored_specs_make_the_same_environments():
    for line in (
        line for path in recorded("specs.jsonl") for line in path.read_text().splitlines()
    ):
        spec = EnvSpec.from_json(line)
        expected, _ = gymnasium.make(spec.id).reset(seed=3)
        assert np.array_equal(gymnasium.make(spec).reset(seed=3)[0], expected)
        if spec.vector_entry_point:
            envs = gymnasium.make_vec(spec, 2, "vector_entry_point")
            assert np.array_equal(envs.reset(seed=2)[0][1], expected)


def test_an_id_with_its_module_needs_no_import(tmp_path):
    program = "import gymnasium; print(gymnasium.make('aepo:aepo/Rail-v0').reset(seed=0)[0].shape)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"(10,)\n"


@pytest.mark.parametrize(
    "command", [COMMAND, [Path(sysconfig.get_path("scripts"), "aepo")]], ids=["module", "script"]
)
def test_the_command_starts(command, tmp_path):
    version = subprocess.check_output([*command, "--version"], cwd=tmp_path, text=True)
    assert version == f"aepo {aepo.__version__}\n"


def test_every_flag_is_listed_and_accepted():
    promised, broken = defaultdict(set), []
    for path in recorded("flags.json"):
        for command, uses in json.loads(path.read_text()).items():
            promised[command].update(uses)
    for command, uses in promised.items():
        listed = flags_in(printed(command, "--help"))
        for use in map(str.split, sorted(uses)):
            # The unknown flag stops the command from running, and must be its only complaint.
            code, _, err = attempt(command, *REQUIRED.get(command, ()), *use, "--unheard-of")
            if use[0] not in listed or code != 2 or "arguments: --unheard-of" not in err:
                broken.append(f"{command} {use[0]}: {err}")
    assert unannounced(broken) == []


def test_keys_of_json_output(resumed, monkeypatch):
    directory, report = resumed
    monkeypatch.chdir(directory)
    assert_kept("outputs.txt", output_facts(report, first_tasks()))


@pytest.mark.slow
def test_keys_of_the_pipelines_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_kept("pipeline.txt", pipeline_facts())


@pytest.mark.slow
def test_keys_of_the_search_for_exploits():
    assert_kept("exploits.txt", exploits_facts())


@pytest.mark.slow
def test_routes_and_replies_of_the_server():
    assert_kept("server.txt", server_facts(first_tasks()))


@pytest.mark.slow
def test_routes_and_replies_of_the_sidecar(tmp_path):
    assert_kept("sidecar.txt", sidecar_facts(tmp_path / "advice.jsonl"))


def test_whatever_was_withdrawn_has_its_upgrade_step():
    assert WITHDRAWN.keys() - with_upgrade_steps(CHANGELOG.read_text()) == set()


def test_a_break_passes_only_if_it_is_withdrawn_and_has_a_step():
    gone, kept = "POST /backtest answers: 200 is gone", "POST /backtest/files answers: 200 is gone"
    assert unannounced([gone, kept], "| `POST /backtest` | Use the command |") == [kept]
    for changelog in ("", "`POST /backtest` went.", "| `POST /backtest` | |"):
        assert unannounced([gone], changelog) == [gone]


def test_additions_pass_and_removals_changes_and_new_demands_fail():
    released, today = Facts(), Facts()
    released.add("f()", "kept", "lost", "n=1", "!relaxed")
    today.add("f()", "kept", "added", "n=2", "!demanded")
    today.add("g()", "!anything")
    assert released.broken_by(today) == [
        "f(): demanded is newly required",
        "f(): lost is gone or changed",
        "f(): n=1 is gone or changed",
    ]
