"""What users stored opens, whole. Each sample was written by the release that had its format."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from .commands import SHADOW, STORED, SWEEP, TELEMETRY
from .running import COMMAND, attempt, json_lines, printed, reported


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(name):
    return json.loads((STORED / name).read_text())


def assert_holds(today, released, where=""):
    """Everything in the released document is in today's, which may have more keys."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in today, where
            assert_holds(today[key], value, f"{where}.{key}")
    elif isinstance(released, list):
        assert len(today) == len(released), where
        for pair in zip(today, released, strict=True):
            assert_holds(*pair, f"{where}[]")
    elif isinstance(released, float):
        assert today == pytest.approx(released, rel=1e-9), where
    else:
        assert today == released, where


@pytest.mark.parametrize("name", ["policy-v1-q.safetensors", "policy-v1-ppo.safetensors"])
def test_a_policy_scores_the_same_and_its_lag_model_opens(name):
    flags = ["--policy", STORED / name, "--veto", STORED / name, "--episodes", 20]
    results = reported("evaluate", *flags)["results"]
    scores = [each["score"] for each in results if not each["policy"].endswith("+veto")]
    assert scores == pytest.approx(stored("scores.json")[name], abs=0.002)
    assert len(results) == 2 * len(scores)


def test_a_policy_that_was_trained_on_a_recording_of_the_rail_advises():
    policy = STORED / "policy-v1-recording.safetensors"
    assert len(json_lines(printed("shadow", "example", "--policy", policy, "--json"))) == 190


def test_a_checkpoint_resumes(resumed):
    metrics = json.loads((resumed[0] / "resumed/metrics.json").read_text())
    released = stored("metrics-v1.json")
    # The first ten points carry the seconds of the interrupted run, which no fresh run would match.
    assert_holds(metrics["curve"][:10], released["curve"][:10])
    assert len(metrics["curve"]) == len(released["curve"])


@pytest.mark.slow
def test_a_sweep_is_recognised_as_finished_and_its_policies_play():
    shutil.copytree(STORED / "sweep-v1", "sweep")
    code, out, err = attempt(*SWEEP, "--json")
    assert code == 0, err
    assert_holds(json.loads(out), stored("sweep-v1/sweep.json"))
    kept = sorted(Path("sweep").glob("*/*/metrics.json"))
    assert len(kept) == 2
    for path in kept:
        # A repeated training would have written other times.
        assert path.read_bytes() == (STORED / "sweep-v1" / path.relative_to("sweep")).read_bytes()
        graded = {each["policy"]: each for each in json.loads(path.read_text())["results"]}
        report = reported("evaluate", "--policy", path.parent, "--task", "easy", "--episodes", 5)
        assert report["results"][0]["score"] == pytest.approx(graded["trained"]["score"], abs=0.002)


def test_a_scenario_means_the_same():
    shown = printed("scenario", "show", "--scenario", STORED / "scenario-v1.toml")
    released = (STORED / "shown-scenario-v1.toml").read_text()
    assert_holds(tomllib.loads(shown), tomllib.loads(released))


def test_a_mapping_reads_the_same_and_advice_is_appended_to():
    earlier = (STORED / "advice-v1.jsonl").read_text()
    Path("advice.jsonl").write_text(earlier)
    command = [*COMMAND, "shadow", "-", *SHADOW, "--out", "advice.jsonl"]
    subprocess.run(command, input=TELEMETRY.read_bytes(), check=True)
    whole = Path("advice.jsonl").read_text()
    assert whole.startswith(earlier)
    # The rest is prose, or comes from the shipped lag model.
    keys = ("id", "key", "time", "status", "signals", "action", "words", "assumed", "version")
    released = [{key: line[key] for key in keys} for line in json_lines(earlier)]
    assert_holds(json_lines(whole.removeprefix(earlier)), released)


@pytest.mark.parametrize(
    "name", ["trail-v1.jsonl", "trail-v1-every-env.jsonl", "trail-v1-episode-keys.jsonl"]
)
def test_a_trail_replays_to_its_end(name):
    events = [line["event"] for line in json_lines((STORED / name).read_text())]
    whole = {"confirmed": True, "episodes": events.count("reset"), "steps": events.count("step")}
    assert_holds(reported("replay", STORED / name), whole)
