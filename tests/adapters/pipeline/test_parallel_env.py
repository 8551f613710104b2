import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.utils import parallel_to_aec

import aepo
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED

HURRIED = {"task": "mixed", "steps": 12, "calm_s": [0, 20], "incident_s": 60, "ramp_s": 5}
IDLE = {"risk": {}, "sre": {}}
make = partial(aepo.make_parallel_env, **HURRIED)


def play(env, actions, seed=1):
    """Each step's results."""
    env.reset(seed=seed)
    steps = []
    while env.agents:
        steps.append(env.step(actions))
    return steps


def earned(steps, agent):
    return sum(rewards[agent] for _, rewards, *_ in steps)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("attacker", [False, True])
@pytest.mark.parametrize("incentives", ["own", "shared"])
def test_it_passes_pettingzoos_parallel_api_and_seed_tests(incentives, attacker):
    parallel_api_test(make(incentives=incentives, attacker=attacker))
    parallel_seed_test(partial(make, incentives=incentives, attacker=attacker))


@pytest.mark.filterwarnings("ignore::UserWarning")  # Advice, such as to number the agents.
def test_it_passes_them_when_the_agents_take_turns():
    api_test(parallel_to_aec(make(attacker=True)), num_cycles=15)
    seed_test(lambda: parallel_to_aec(make(attacker=True)))


def test_the_two_defenders_play_the_single_agents_episode():
    single = gymnasium.make("aepo/Pipeline-v0", **HURRIED)
    own, shared = make(), make(incentives="shared")
    single.action_space.seed(0)
    assert (own.reset(seed=7)[0]["risk"] == single.reset(seed=7)[0]).all()
    shared.reset(seed=7)
    while own.agents:
        action = single.action_space.sample()
        actions = {"risk": action[[2, 3, 6]], "sre": action[[0, 1, 4, 5, 7]]}
        observation, reward, _, truncated, info = single.step(action)
        observations, rewards, terminations, truncations, infos = own.step(actions)
        assert all((each == observation).all() for each in observations.values())
        assert sum(rewards.values()) == pytest.approx(reward)
        assert shared.step(actions)[1] == {"risk": reward, "sre": reward}
        assert terminations == {"risk": False, "sre": False}
        assert truncations == {"risk": truncated, "sre": truncated}
        assert info.items() < infos["sre"].items()


def test_the_attacker_takes_the_place_of_the_tasks_botnets():
    def fraud(steps):
        return sum(infos["risk"]["reward_breakdown"]["fraud"] for *_, infos in steps)

    assert fraud(play(make(), IDLE)) < 0
    assert fraud(play(make(attacker=True), IDLE | {"attacker": {}})) == 0
    attacked = play(make(attacker=True), IDLE | {"attacker": [2, 2]})
    assert earned(attacked, "attacker") == -fraud(attacked) > 0


def test_screening_takes_the_attackers_gains_away():
    env, attack = make(attacker=True, budget=100), {"attacker": {"size": 2}}
    screened = play(env, IDLE | attack | {"risk": {"refuse": 2}})
    assert earned(screened, "attacker") < earned(play(env, IDLE | attack), "attacker") / 2


@pytest.mark.parametrize(("budget", "steps"), [(None, 3), (1.2, 3), (1, 2), (0, 0)])
def test_the_attacker_stops_when_its_budget_is_spent(budget, steps):
    env = make(attacker=True, budget=budget)
    played = play(env, IDLE | {"attacker": [3, 0]})
    stealing = [rewards["attacker"] > 0 for _, rewards, *_ in played]
    assert stealing == [True] * steps + [False] * (12 - steps)
    assert env.reset()[0]["attacker"][-2:].tolist() == [budget != 0, 1]


def test_only_the_attacker_sees_what_is_left_of_its_budget_and_of_the_episode():
    env = make(attacker=True, budget=4)
    env.reset(seed=0)
    seen = env.step(IDLE | {"attacker": [4, 0]})[0]
    assert seen["attacker"] == pytest.approx([*seen["risk"], 3 / 4, 11 / 12])
    assert (env.state() == seen["attacker"]).all()
    assert env.state() in env.state_space


def test_a_resets_options_hold_until_they_are_changed():
    env = make()
    env.reset(options={"task": "botnet", "steps": 2})
    steps = play(env, IDLE)
    assert (len(steps), steps[-1][-1]["risk"]["task"]) == (2, "botnet")


def test_training_keeps_clear_of_graded_seeds_and_an_unseeded_reset_follows_the_last():
    training, plain = make(training=True), make()
    first = training.reset(seed=3)[0]["sre"]
    assert (first == plain.reset(seed=FIRST_TRAINING_SEED + 3)[0]["sre"]).all()
    second = training.reset()[0]["sre"]
    assert (second == plain.reset()[0]["sre"]).all()
    assert (second != first).any()


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(copied):
    env, actions = make(attacker=True), IDLE | {"attacker": [2, 1]}
    env.reset(seed=5)
    env.step(actions)
    assert copied(env).step(actions)[1] == env.step(actions)[1]


def test_it_renders_as_text_or_as_a_picture():
    text, picture, neither = (make(render_mode=mode) for mode in ("ansi", "rgb_array", None))
    for env in (text, picture, neither):
        env.reset(seed=0)
    assert text.render().startswith("mixed at 0:00")
    assert picture.render().shape[2] == 3
    assert neither.render() is None


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"incentives": "selfish"}, "incentives must be own or shared"),
        ({"attacker": "yes"}, "attacker must be True or False"),
        ({"budget": 5}, "add attacker=True"),
        *(({"attacker": True, "budget": each}, "budget must be") for each in (-1, np.nan, "5")),
        ({"attacker": True, "fraud": False}, "fraud=False"),
        ({"render_mode": "human"}, "render_mode must be"),
        ({"adaptive": True}, "no adaptive play"),
        ({"atacker": True}, "atacker: unknown key"),
        ({"task": "hard"}, "unknown task"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(aepo.InvalidInputError, match=message):
        make(**keywords)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"risk": {}}, r"keys \['risk', 'sre'\], not \['risk'\]"),
        (IDLE | {"attacker": {}}, "keys"),
        ([0] * 8, "must be a dict"),
        (IDLE | {"risk": [0, 0, 3]}, "risk: challenge must be from 0 to 2, not 3"),
        (IDLE | {"risk": {"challenge": 3}}, "risk: challenge"),
        (IDLE | {"risk": {"verify": True}}, "risk: verify"),
        (IDLE | {"risk": {"admit": 1}}, "risk: admit: unknown key"),
        (IDLE | {"sre": np.zeros(5)}, "sre: an action is 5 whole numbers"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(actions, message):
    env = make()
    env.reset(seed=0)
    with pytest.raises(aepo.InvalidInputError, match=message):
        env.step(actions)
    assert env.step(IDLE)[-1]["risk"]["step_in_episode"] == 1


def test_it_cannot_be_stepped_outside_an_episode():
    env = make()
    with pytest.raises(aepo.EpisodeNotRunningError, match="no episode yet"):
        env.step(IDLE)
    play(env, IDLE)
    with pytest.raises(aepo.EpisodeNotRunningError, match="has ended"):
        env.step({})
