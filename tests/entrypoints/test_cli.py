import json
import subprocess
import sys
from pathlib import Path

import pytest

QUICK = ["--task", "easy", "--episodes", 5, "--set", "rounds=5"]


def test_train_leaves_a_policy_its_metrics_and_a_plot(trained_directory, aepo_cli):
    metrics = json.loads((trained_directory / "metrics.json").read_text())
    trained = [result for result in metrics["results"] if result["policy"] == "trained"]
    assert [result["passed"] for result in trained] == [True] * 3
    assert metrics["world_model"]["mse"] < 0.75 * metrics["world_model"]["persistence_mse"]
    assert (trained_directory / "reward_curve.png").read_bytes().startswith(b"\x89PNG")
    again = aepo_cli("evaluate", "--policy", trained_directory, "--episodes", 50, "--json").json
    assert [each["score"] for each in again["results"]] == [each["score"] for each in trained]


@pytest.mark.slow
def test_a_second_run_is_the_same_and_keeps_the_first(aepo_cli):
    first = aepo_cli("train", *QUICK)
    second = aepo_cli("train", *QUICK, "--json", "--audit", "trail.jsonl")
    assert "Scores on rail" in first.out
    assert second.json["training"]["episodes"] == 5 * 256
    policies = [Path(folder, "policy.safetensors") for folder in ("results", "results/earlier/1")]
    assert policies[0].read_bytes() == policies[1].read_bytes()
    assert aepo_cli("replay", "trail.jsonl", "--json").json["episodes"] == 5


def test_the_veto_is_counted_and_spares_the_heuristic_crashes(trained_directory, aepo_cli):
    arguments = ["--policy", "heuristic", "--veto", trained_directory, "--task", "medium"]
    plain, vetoed = aepo_cli("evaluate", *arguments, "--episodes", 200, "--json").json["results"]
    assert vetoed["policy"] == "heuristic+veto"
    assert vetoed["flags"]["veto"] > 0
    assert vetoed["crash_rate"] < plain["crash_rate"]


def test_a_users_function_is_a_policy_and_its_prints_stay_out_of_the_json(aepo_cli):
    Path("mine.py").write_text(
        "def act(seen):\n"
        "    print('thinking')\n"
        "    return [int(seen.risk_score > 80), 1, 0, 0, 0, 1]\n"
        "def wrong(seen): return [9] * 6\n"
        "def broken(seen): return 1 / 0\n"
    )
    arguments = ["evaluate", "--task", "easy", "--episodes", 3, "--json", "--policy"]
    report = aepo_cli(*arguments, "mine:act", "constant:0,1,0,0,0,1").json
    assert report["differences"][0]["difference"] == 0
    assert aepo_cli(*arguments, "mine:wrong").code == 2
    failed = aepo_cli(*arguments, "mine:broken")
    assert (failed.code, failed.out) == (1, "")
    assert "mine:broken raised ZeroDivisionError" in failed.err


def test_replay_confirms_a_trail_and_finds_an_edit(aepo_cli):
    aepo_cli("evaluate", "--policy", "random", "--episodes", 2, "--audit", "trail.jsonl")
    assert aepo_cli("replay", "trail.jsonl").out.startswith("Confirmed. Episodes: 36")

    records = [json.loads(line) for line in Path("trail.jsonl").read_text().splitlines()]
    assert {"seed", "observation", "action", "reward_breakdown", "policy"} <= set(records[1])
    records[5]["action"]["crypto_verify"] ^= 1
    Path("edited.jsonl").write_text("\n".join(map(json.dumps, records)))
    edited = aepo_cli("replay", "edited.jsonl")
    assert edited.code == 1
    assert edited.out.startswith("Step 5 of episode")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "COMMAND"),
        ("evaluate", "--policy"),
        ("evaluate --policy random --task brutal", "unknown task 'brutal'"),
        ("evaluate --policy random --env road", "unknown environment"),
        ("evaluate --policy random --episodes 0", "episodes must be"),
        ("evaluate --policy random --seed -1", "seed must be"),
        ("evaluate --policy randomm", "unknown policy"),
        ("evaluate --policy constant:1,1", "6 whole numbers"),
        ("evaluate --policy constant:1,1,3,0,0,1", "infra_routing"),
        ("evaluate --policy .", "no policy.safetensors"),
        ("evaluate --policy nowhere:act", "No module named"),
        ("evaluate --policy random --audit no/such/trail", "cannot write"),
        ("train --set rounds=0", "rounds must be"),
        ("train --set rounds", "NAME=VALUE"),
        pytest.param("train --out /dev/null/results", "cannot write", marks=pytest.mark.slow),
        ("replay nothing.jsonl", "cannot read"),
    ],
)
def test_wrong_input_gets_one_line_and_exit_2(aepo_cli, arguments, cause):
    code, out, err = aepo_cli(*arguments.split())
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("arguments", [["-c", "import aepo"], ["-m", "aepo", "--help"]])
def test_starting_loads_nothing_heavy(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "gymnasium" in loaded
    assert not loaded & {"torch", "numba", "fastapi", "matplotlib"}
    assert "--help" in arguments or not loaded & {"pydantic", "aepo.entrypoints.registry"}
