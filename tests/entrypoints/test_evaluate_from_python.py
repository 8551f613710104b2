import re
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from fakes import NUMERIC

import aepo

MANUAL = (Path(__file__).parents[2] / "docs/research/benchmark.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def played_in_gymnasium(env, choose, seeds):
    """The mean score of a loop that a user would write. `choose` also gets and gives a state."""
    scores = []
    for seed in seeds:
        (seen, _), done, state = env.reset(seed=seed), False, None
        while not done:
            action, state = choose(seen, state)
            seen, _, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
        scores.append(env.unwrapped._player.episode.score)
    return pytest.approx(np.mean(scores), abs=1e-12)


def score_of(policy, *where, **keywords):
    (result,) = aepo.evaluate(policy, *where, episodes=3, seed=7, **keywords)["results"]
    return result["score"]


def test_it_gives_what_the_command_gives(aepo_cli):
    flags = ["--env", "ledger", "--episodes", 3, "--seed", 5, "--option", "budget=300", "--json"]
    printed = aepo_cli("evaluate", "--policy", "random", "greedy", *flags).json
    both = {name: name for name in ("random", "greedy")}
    assert aepo.evaluate(both, "aepo/LedgerRepair-v0", episodes=3, seed=5, budget=300) == printed


@pytest.mark.parametrize("environment", NUMERIC, ids=lambda each: each.name)
def test_a_batch_function_sees_what_gymnasium_shows(environment):
    counts, task = environment.codec.option_counts, environment.tasks[0].name

    def act(observations, masks, state):
        state = (0 if state is None else state) + observations.view(np.uint32).sum(axis=1) % 97
        wishes = (state[:, None] * np.arange(1, sum(counts) + 1) % 11 + 1) * masks
        parts = np.split(wishes, np.cumsum(counts)[:-1], axis=1)
        return np.transpose([part.argmax(axis=1) for part in parts]), state

    env = gymnasium.make(environment.gym_id, task=task)

    def choose(seen, state):
        actions, state = act(seen[None], env.unwrapped.action_masks()[None], state)
        return actions[0], state

    assert score_of(act, environment.name, task) == played_in_gymnasium(env, choose, [7, 8, 9])


def test_the_command_takes_batch_functions_models_and_training_seeds(aepo_cli, monkeypatch):
    def act(observations, starts):
        return np.tile([0, 1, 0, 0, 0, 1], (len(starts), 1))

    model = SimpleNamespace(
        observation_space=gymnasium.spaces.Box(0, 1, (10,)),
        action_space=gymnasium.spaces.MultiDiscrete([3, 2, 3, 2, 2, 3]),
        predict=lambda seen, state, starts, deterministic: (act(seen, starts), None),
    )
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(act=act, easy=model))
    policies = ["batch:mine:act", "mine:{task}", "constant:0,1,0,0,0,1"]
    arguments = ["evaluate", "--task", "easy", "--episodes", 4, "--iqm", "--policy", *policies]
    report = aepo_cli(*arguments, "--json").json
    assert [each["policy"] for each in report["results"]] == policies
    (score,) = {each["score"] for each in report["results"]}
    assert report["iqm"][0]["iqm"] == pytest.approx(score)
    assert "Interquartile mean over 3 training runs" in aepo_cli(*arguments).out


@pytest.mark.parametrize(
    ("policy", "keywords", "problem"),
    [
        (3, {}, "a policy is a name"),
        ({}, {}, "no policy"),
        (["random"], {}, "from 2 to 200 training runs"),
        ("llm", {}, "aepo evaluate --policy llm"),
        ("random", {"episodes": 2.5}, "episodes must be"),
        ("random", {"tasks": "easy"}, "tasks"),
        ("random", {"suite": True, "escalation": 1}, "no options"),
        (lambda seen, mask: 0, {}, "any of masks, starts, state"),
        (lambda seen, state: seen, {}, r"\(actions, state\)"),
        (lambda seen: seen, {}, r"shape \(1000, 6\).* not float32"),
        (lambda seen: np.full((len(seen), 6), 3), {}, "out of range"),
        (lambda seen: np.full(len(seen), 9), {"env": "ledger"}, "from 0 to"),
    ],
)
def test_mistakes_are_named(policy, keywords, problem):
    with pytest.raises(aepo.InvalidInputError, match=problem):
        aepo.evaluate(policy, **keywords)


@pytest.mark.slow
def test_the_manuals_examples(tmp_path, monkeypatch):
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import PPO

    monkeypatch.chdir(tmp_path)
    PPO("MlpPolicy", gymnasium.make("aepo/PricedRail-v0"), seed=0).save("rail.zip")
    MaskablePPO("MlpPolicy", gymnasium.make("aepo/AlertTriage-v0"), seed=0).save("triage.zip")
    assert len(EXAMPLES) >= 3
    for example in EXAMPLES[:3]:
        assert sum(map(bool, example.splitlines())) < 10
        exec(example, names := {})
        results = names["report"]["results"]
        models = [each["score"] for each in results if each["policy"] == results[-1]["policy"]]
        assert 0 < max(models) < 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["scaled", "flattened", "recurrent", "masked", "both"])
def test_a_model_scores_what_it_scores_in_its_own_loop(kind):
    from sb3_contrib import MaskablePPO, RecurrentPPO
    from stable_baselines3 import DQN, PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    on_desk = kind in ("masked", "both")
    gym_id = "aepo/AlertTriage-v0" if on_desk else "aepo/Rail-v0"
    env = gymnasium.make(gym_id, task="hard")
    env = aepo.DiscreteActions(env) if kind in ("flattened", "both") else env
    if kind == "scaled":
        scaler = VecNormalize(DummyVecEnv([lambda: env]))
        scaler.obs_rms.mean += 0.5
        model = PPO("MlpPolicy", scaler, seed=0)
    elif kind == "recurrent":
        model = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 8}, seed=0)
    else:
        model = (MaskablePPO if on_desk else DQN)("MlpPolicy", env, seed=0)

    def choose(seen, state):
        more = {"action_masks": env.unwrapped.action_masks()} if on_desk else {}
        if kind == "both":
            slots, responses = np.split(more["action_masks"], env.unwrapped.action_space.nvec[:1])
            more = {"action_masks": np.outer(slots, responses).ravel()}
        seen = scaler.normalize_obs(seen) if kind == "scaled" else seen
        return model.predict(seen, state, deterministic=True, **more)

    assert score_of(model, gym_id, "hard") == played_in_gymnasium(env, choose, [7, 8, 9])
    with pytest.raises(aepo.InvalidInputError, match="was made for observations"):
        aepo.evaluate(model, "ledger")
