"""What PPO needs beyond the rail: a memory, action masks and interpreted episodes."""

import numpy as np
import pytest
import torch

from aepo.adapters.environments.triage.registration import TRIAGE
from aepo.adapters.learning.torch.actor_critic import ActorCritic
from aepo.adapters.learning.torch.rollout import Rollout
from aepo.application.research.policies.network import NetworkPolicy
from aepo.application.research.policies.recall import NoRecall
from aepo.entrypoints.wiring import CoreContainer

CODEC = TRIAGE.codec


def network_with_memory():
    torch.manual_seed(0)
    network = ActorCritic(CODEC.width, CODEC.option_counts, 16, memory=8)
    network.fit_scale(torch.rand(50, CODEC.width))
    return network


def test_a_memory_carries_within_an_episode_and_not_into_the_next():
    ended = np.array([[False], [True], [False], [False]])
    fresh = torch.from_numpy(Rollout(None, None, None, None, ended).fresh)
    assert fresh.flatten().tolist() == [True, False, False, True, False]
    seen = network_with_memory().unrolled(torch.ones(5, 1, CODEC.width), fresh)
    assert torch.equal(seen[:2], seen[3:])
    assert not torch.equal(seen[0], seen[1])


def test_numpy_plays_the_masked_recurrent_network_that_torch_trained():
    network, session = network_with_memory(), CoreContainer().session(TRIAGE)
    policy = NetworkPolicy("copy", CODEC, network.actor_arrays(), NoRecall, network.memory_arrays())
    session.reset(TRIAGE.task("medium"), 0)
    act, seen = policy.start(session.episode.setting.task, 0), None
    while session.running:
        pager = session.episode.now.observation
        inputs = network.standardised(torch.from_numpy(CODEC.features(pager))[None])
        seen = network.remembering(inputs, seen, torch.tensor([False]))
        possible = torch.from_numpy(CODEC.action_mask(pager))[None]
        numbers = tuple(network.log_chances(seen, possible).argmax(0).flatten().tolist())
        action = act(pager).action
        assert action == CODEC.action_from_numbers(numbers, pager)
        assert action.alert_id is not None
        session.step(action)


@pytest.mark.release
def test_it_learns_triage_and_what_it_saves_scores_the_same(aepo_cli):
    on_easy = ["--env", "triage", "--task", "easy", "--episodes", 20, "--json"]
    settings = ["--set", "rounds=10", "batch=1200", "minibatch=300"]
    report = aepo_cli("train", *on_easy, *settings).json
    chance, _, trained = (each["score"] for each in report["results"])
    assert report["training"]["settings"]["memory"] > 0
    assert trained > chance + 0.15
    assert (
        aepo_cli("evaluate", *on_easy, "--policy", "results").json["results"][0]["score"] == trained
    )


def test_q_learning_is_for_the_rails_only(aepo_cli):
    code, _, err = aepo_cli("train", "--env", "triage", "--agent", "q")
    assert (code, "has no q agent: choose from ppo" in err) == (2, True)
