import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from fakes import RAIL, FakeDice

from aepo.adapters.learning.torch.actor_critic import ActorCritic
from aepo.adapters.learning.torch.rollout import Rollout, advantages
from aepo.application.rail.recall import RailRecall
from aepo.application.research.policies.network import NetworkPolicy
from aepo.application.research.policies.recall import NoRecall
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS
from aepo.entrypoints.cli.progress import TrainingProgress

QUICK = ["train", "--agent", "ppo", "--task", "hard", "--episodes", 50, "--json"]
QUICK += ["--set", "rounds=16", "batch=6400", "minibatch=256"]


def test_truncation_is_bootstrapped_and_termination_is_not():
    # Two copies end on their first step. The second step only resets them.
    ended, terminated = np.array([[True, True], [False, False]]), np.array([[True, False]] * 2)
    rollout = Rollout(None, None, np.ones((2, 2)), terminated, ended)
    values = np.array([[2.0, 2.0], [10.0, 10.0], [99.0, 99.0]])
    assert advantages(rollout, values, 0.5, 0.9)[rollout.played].tolist() == [1 - 2, 1 + 5 - 2]


def test_numpy_plays_the_network_that_torch_trained():
    torch.manual_seed(0)
    network, inputs = ActorCritic(10, RAIL.codec.option_counts, 16), torch.rand(200, 10)
    network.fit_scale(inputs)
    policy = NetworkPolicy("copy", RAIL.codec, network.actor_arrays(), NoRecall)
    expected = network.log_chances(network.standardised(inputs)).argmax(0).T
    assert policy.preferences(inputs.numpy()).argmax(1).tolist() == expected.tolist()


def test_recall_works_out_reliefs_and_backlog_from_its_own_actions():
    task, dice, recall = RAIL.task("easy"), FakeDice(0), RailRecall(1)
    now, previous = task.start(dice), np.zeros((1, 6), int)
    for step, action in enumerate(
        np.random.default_rng(0).integers([3, 2, 3, 2, 2, 3], size=(25, 6))
    ):
        inputs = recall.inputs(
            RAIL.codec.features(now.observation)[None], previous, np.array([step == 0])
        )
        gateway = now.state.rail.gateway
        assert inputs[0, 10:13].tolist() == [step, gateway.reliefs, 2 * gateway.backlog]
        now, previous = task.step(now.state, DECISION_BY_NUMBERS[tuple(action)], dice), action[None]


@pytest.mark.release
def test_it_learns_resumes_exactly_and_plays_without_torch(aepo_cli, monkeypatch):
    whole = aepo_cli(*QUICK, "--out", "whole").json
    assert whole["results"][-1]["score"] > 0.6
    assert whole["world_model"]["mse"] < 0.75 * whole["world_model"]["persistence_mse"]

    def interrupt(self, share_done, point):
        if share_done > 0.8:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(TrainingProgress, "advanced", interrupt)
        assert aepo_cli(*QUICK).code == 130
    assert "nothing to resume" in aepo_cli(*QUICK, "--resume", "--seed", 9).err
    assert aepo_cli(*QUICK, "--resume").json["results"] == whole["results"]
    policies = [Path(folder, "policy.safetensors").read_bytes() for folder in ("whole", "results")]
    assert policies[0] == policies[1]
    assert not list(Path("results").glob("checkpoint*"))

    command = [sys.executable, "-X", "importtime", "-m", "aepo", "evaluate", "--policy", "results"]
    log = subprocess.run([*command, "--episodes", "2"], capture_output=True, text=True, check=True)
    assert "torch" not in {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--agent ppo --device abacus", "cannot use device 'abacus'"),
        ("--agent ppo --audit trail", "--audit needs"),
        ("--resume", "needs --agent ppo"),
    ],
)
def test_options_that_cannot_work_are_refused(aepo_cli, arguments, cause):
    code, _, err = aepo_cli("train", *arguments.split())
    assert code == 2
    assert cause in err
