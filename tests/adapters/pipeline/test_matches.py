"""The figures in docs/research/pipeline.md come from compiled matches, not from PettingZoo."""

import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import aepo
from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.domain.environments.switch.agents import Incentives

pytestmark = pytest.mark.slow

MATCHES = Path(__file__).parents[3] / "benchmarks/pipeline_matches.py"
TASK = PIPELINE.task("mixed")


@pytest.fixture(scope="module")
def matches():
    return SimpleNamespace(**runpy.run_path(str(MATCHES)))


@pytest.mark.parametrize("attack", [{}, {"attacker": True, "budget": 60.0}])
@pytest.mark.parametrize("incentives", Incentives)
def test_a_match_is_pettingzoos_episode(matches, incentives, attack):
    env = aepo.make_parallel_env(task="mixed", incentives=incentives, **attack)
    match = matches.Match(TASK, np.array([3]), {}, attack.get("budget", 0.0))
    seen = env.reset(seed=3)[0]
    for agent in env.agents:
        env.action_space(agent).seed(0)
    while env.agents:
        for agent in env.agents:
            assert match.features(agent)[0] == pytest.approx(seen[agent], abs=1e-6)
        actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        seen, rewards, *_ = env.step(actions)
        match.step({agent: action[None] for agent, action in actions.items()})
        earned = match.rewards(incentives)
        assert {agent: earned[agent][0] for agent in rewards} == pytest.approx(rewards)


def test_agents_that_learn_together_come_out_the_same_each_time(matches):
    settings = replace(PIPELINE.learner().defaults, rounds=1, batch=1920, minibatch=960, width=8)

    def preferences():
        trained = matches.train(TASK, ("risk", "sre"), Incentives.OWN, settings, 0)
        features = matches.Match(TASK, np.array([3]), {}).features("risk")
        inputs = trained["risk"].recall(1).inputs(features, np.zeros((1, 8)), np.ones(1, np.bool_))
        return [policy.preferences(inputs).tolist() for policy in trained.values()]

    assert preferences() == preferences()
