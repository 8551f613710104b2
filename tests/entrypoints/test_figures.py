"""Scores that two independent implementations of the rules agree on, and what training reaches."""

import pytest

REFERENCE = {
    ("rail", "random"): [(0.416, 0), (0.440, 0.21), (0.195, 0.50)],
    ("rail", "heuristic"): [(0.787, 0), (0.551, 0.62), (0.268, 1.0)],
    ("rail", "constant:0,1,0,0,0,1"): [(0.807, 0), (0.388, 0.99), (0.258, 0.92)],
    ("rail", "constant:1,1,1,0,0,1"): [(0.610, 0), (0.641, 0), (0.521, 0.15)],
    ("rail", "constant:1,1,2,0,0,2"): [(0.388, 0), (0.360, 0), (0.279, 0)],
}


@pytest.mark.parametrize(("env", "policy"), REFERENCE)
def test_reference_scores(aepo_cli, env, policy):
    report = aepo_cli("evaluate", "--env", env, "--policy", policy, "--episodes", 8000, "--json")
    for result, (score, crashes) in zip(
        report.json["results"], REFERENCE[env, policy], strict=False
    ):
        assert result["score"] == pytest.approx(score, abs=0.005)
        assert result["crash_rate"] == pytest.approx(crashes, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "targets"), [("q", [0.79, 0.70, 0.67])])
def test_training_with_defaults_reaches_its_targets(aepo_cli, agent, targets):
    results = aepo_cli("train", "--agent", agent, "--episodes", 2000, "--json").json["results"]
    scores = [result["score"] for result in results if result["policy"] == "trained"]
    assert all(score >= target for score, target in zip(scores, targets, strict=True)), scores
