"""Training and grading on the pipeline, as a user runs them."""

import numpy as np
import pytest

from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.heuristic import by_runbook

ON_MIXED = ("--env", "pipeline", "--task", "mixed", "--json")
BRIEFLY = ("--episodes", 4, "--set", "rounds=2", "batch=320", "minibatch=160", "--json")


def scores(report):
    return {each["policy"]: each["score"] for each in report["results"]}


@pytest.mark.slow
def test_an_agent_trained_for_a_site_is_saved_and_scores_the_same_again(aepo_cli):
    on_site = ("--option", "steps=20", "calm_s=30")
    trained = aepo_cli("train", "--site", "example", *on_site, *BRIEFLY).json
    on_site += ("site=example", "intervals=true", "--episodes", 4)
    again = aepo_cli("evaluate", *ON_MIXED, *on_site, "--policy", "heuristic", "results").json
    assert list(scores(again).values()) == [scores(trained)[n] for n in ("heuristic", "trained")]


def test_a_site_is_refused_for_another_environment(aepo_cli):
    run = aepo_cli("train", "--env", "rail", "--site", "example")
    assert run.code == 2
    assert "--site is for --env pipeline" in run.err


@pytest.mark.slow
def test_the_teacher_is_the_runbook():
    from aepo.adapters.environments.switch.compiled_runbook import runbook_actions

    batch = PIPELINE.simulator().open(PIPELINE.task("mixed"), np.arange(4))
    while batch.running.any():
        expected = [list(by_runbook(Observation._make(row))) for row in batch.signals.tolist()]
        actions = runbook_actions(batch.signals)
        assert actions.tolist() == expected
        batch.step(actions)


@pytest.mark.slow
def test_the_baselines_rank_as_published(aepo_cli):
    names = ("nothing", "planner", "heuristic", "pretrained")
    found = scores(aepo_cli("evaluate", *ON_MIXED, "--episodes", 20, "--policy", *names).json)
    assert 0.0 == found["nothing"] < found["planner"] < found["heuristic"] < found["pretrained"]


@pytest.mark.release
def test_a_short_training_passes_the_runbook(aepo_cli):
    found = scores(aepo_cli("train", *ON_MIXED, "--set", "rounds=100").json)
    assert found["trained"] > found["heuristic"] + 0.02
