import subprocess
import sys
from copy import deepcopy
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv

import aepo

EXAMPLES = Path(__file__).parents[2] / "examples"


def make(**keywords):
    return gymnasium.make("aepo/Rail-v0", task="medium", **keywords)


@pytest.mark.filterwarnings("error")
def test_its_checker_passes_both_views():
    check_env(make().unwrapped)
    check_env(aepo.DiscreteActions(make()))


def test_the_discrete_view():
    env = aepo.DiscreteActions(make())
    assert env.action_space == gymnasium.spaces.Discrete(216)
    assert [env.action(n).tolist() for n in (1, 215)] == [[0, 0, 0, 0, 0, 1], [2, 1, 2, 1, 1, 2]]
    for bad in (-1, 216, 1.5, True):
        with pytest.raises(aepo.InvalidInputError, match="from 0 to 215"):
            env.action(bad)


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, None),
        ({}, [{"task": "easy"}, {"task": "hard"}, {}, {"escalation": 3}] * 2),
        ({"max_episode_steps": 60, "training": True}, [{"task": "hard"}, {}] * 4),
    ],
)
def test_the_compiled_vec_env_matches_sb3s_own(keywords, options):
    ours = aepo.make_sb3_vec_env(num_envs=8, task="medium", **keywords)
    theirs = DummyVecEnv([partial(make, **{"training": True} | keywords)] * 8)
    for envs in (ours, theirs):
        envs.seed(3)
        envs.set_options(options)
    # Each copy keeps its options through the second reset, and derives its seed.
    for _ in range(2):
        assert (ours.reset() == theirs.reset()).all()
    endings = set()
    for actions in np.random.default_rng(0).integers([3, 2, 3, 2, 2, 3], size=(210, 8, 6)):
        *mine, my_infos = ours.step(actions)
        *other, other_infos = theirs.step(actions)
        assert all(map(np.array_equal, mine, other))
        for copy in np.flatnonzero(mine[2]):
            for key in ("terminal_observation", "TimeLimit.truncated"):
                assert np.array_equal(my_infos[copy][key], other_infos[copy][key])
            endings.add(my_infos[copy]["TimeLimit.truncated"])
    assert endings == {True, False}


def test_a_bad_action_steps_no_copy_of_any_task():
    envs = aepo.make_sb3_vec_env(num_envs=2)
    envs.set_options([{"task": "easy"}, {"task": "hard"}])
    envs.reset()
    twin, good = deepcopy(envs), np.ones((2, 6), int)
    with pytest.raises(aepo.InvalidInputError, match="copy 1 is out of range"):
        envs.step(np.array([[1] * 6, [9] * 6]))
    assert (envs.step(good)[0] == twin.step(good)[0]).all()


def test_an_environment_that_is_not_compiled_gets_sb3s_own():
    envs = aepo.make_sb3_vec_env("aepo/AlertTriage-v0", 2, task="medium")
    envs.set_options([{}, {"task": "hard"}])
    envs.reset()
    assert isinstance(envs, DummyVecEnv)
    assert [info["task"] for info in envs.reset_infos] == ["medium", "hard"]
    assert len(envs.env_method("action_masks")) == 2


@pytest.mark.release
@pytest.mark.parametrize(
    ("example", "steps", "beats"),
    [
        ("sb3_ppo.py", 100_000, 0.3),
        ("sb3_dqn.py", 20_000, 0.5),
        ("sb3_subprocesses.py", 10_000, 0.5),
    ],
)
def test_the_examples_learn(example, steps, beats):
    command = [sys.executable, EXAMPLES / example, str(steps)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(printed.split()[-1]) > beats
