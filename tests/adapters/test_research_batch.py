"""Numeric info, a task for each copy, and ranges."""

import copy

import gymnasium
import numpy as np
import pytest
from conformance import assert_batch_plays_as_singles, assert_same

import aepo
from aepo.application.research.evaluation.runners import InterpretedRunner
from aepo.entrypoints.cli.container import CliContainer

RAIL, PIPELINE = "aepo/Rail-v0", "aepo/Pipeline-v0"
RANGES = {
    "rules.queue.crash_lag": (3200, 5000),
    "phases.spike.burst_chance": [0.1, 0.9],
    "start.lag.high": (0, 3000),
}


def test_copies_take_names_scenarios_and_options():
    own = {"extends": "medium", "rules": {"sla": {"breach_ms": 600}}}
    copies = [{"task": "hard", "escalation": 2}, {"scenario": "bank-outage"}, {"scenario": own}]
    fast, _ = assert_batch_plays_as_singles(RAIL, copies, "NextStep", {"tasks": copies}, steps=30)
    assert fast.episode_tasks == ["hard", "bank-outage", "custom"]
    fast.reset(options={"tasks": ["easy", "medium"]})
    assert fast.episode_tasks == ["easy", "medium", "easy"]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_episode_draws_the_numbers_that_a_single_one_does(mode):
    copies = [{"task": "hard"}, {"task": "medium"}] * 2
    fast, slow = assert_batch_plays_as_singles(
        RAIL, copies, mode, {"tasks": copies}, ranges=RANGES, max_episode_steps=40
    )
    for number, env in enumerate(slow.envs):
        drawn = {name: each[number] for name, each in fast.episode_numbers.items()}
        assert env.unwrapped.episode_numbers == drawn


def test_drawn_numbers_are_even_and_a_scenario_can_state_them():
    envs = gymnasium.make_vec(RAIL, 4200, task="hard", ranges=RANGES, numeric_info=True, threads=2)
    envs.reset(seed=0)
    lags, chances, highs = envs.episode_numbers.values()
    assert np.quantile(lags, [0, 0.5, 1]) == pytest.approx([3200, 4100, 5000], abs=50)
    assert abs(np.corrcoef(lags, chances)[0, 1]) < 0.05
    scenario = {
        "extends": "hard",
        "rules": {"queue": {"crash_lag": lags[-1]}},
        "phases": {"spike": {"burst_chance": chances[-1]}},
        "start": {"lag": [0, highs[-1]]},
    }
    single = gymnasium.make(RAIL, scenario=scenario, compiled=False)
    single.reset(seed=4199)
    for _ in range(30):
        action = [1, 1, 2, 0, 0, 1]
        assert (envs.step(np.tile(action, (4200, 1)))[0][-1] == single.step(action)[0]).all()

    alone = gymnasium.make(RAIL, task="hard", ranges={"start.lag.high": (0, 3000)}, compiled=True)
    alone.reset(seed=4199)
    assert alone.unwrapped.episode_numbers == {"start.lag.high": highs[-1]}


def test_the_pipelines_physical_numbers_are_set_or_drawn_for_each_copy():
    copies = [{"task": "botnet", "partitions": count, "steps": 3} for count in (8, 24)] * 2
    ranges = {"rebalance": (2, 8), "consumers": (2, 5)}
    fast, slow = assert_batch_plays_as_singles(
        PIPELINE, copies, "NextStep", {"tasks": copies}, steps=6, ranges=ranges
    )
    drawn = fast.episode_numbers
    assert drawn["partitions"].tolist() == [8, 24, 8, 24]
    assert len(set(drawn["rebalance"])) == 4
    assert all(low <= n <= high for name, (low, high) in ranges.items() for n in drawn[name])
    for number, env in enumerate(slow.envs):
        assert env.unwrapped.episode_numbers == {name: each[number] for name, each in drawn.items()}
        assert env.unwrapped.hidden_state()["world"]["consumers"] == drawn["consumers"][number]


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"rebalanse": (2, 8)}, "did you mean rebalance"),
        ({"site.own.low": (-2, -1)}, "not a number of the scenario"),
        ({"rebalance": (-2, 8)}, "rebalance.* must be a number from 0"),
    ],
)
def test_the_pipeline_refuses_bad_ranges(make, ranges, message):
    with pytest.raises(aepo.InvalidInputError, match=message):
        make(PIPELINE, ranges=ranges)


def test_costs_add_up_to_the_measures_of_grading():
    container, envs = CliContainer(), gymnasium.make_vec(RAIL, 1, task="hard", numeric_info=True)
    rail = container.catalog().named("rail")
    policy = container.policies().resolve("constant:2,1,2,1,0,1", rail)
    runner = InterpretedRunner.open(container.randomness())
    measures = runner.play(rail.task("hard"), policy, np.array([7])).measures
    envs.reset(seed=7)
    totals, ended = dict.fromkeys(["fraud", "breaches", "lost_customers"], 0.0), False
    while not ended:
        _, _, terminated, truncated, info = envs.step([[2, 1, 2, 1, 0, 1]])
        totals = {name: total + info["costs"][name][0] for name, total in totals.items()}
        ended = terminated | truncated
    served, honest = measures["honest_served_share"]
    expected = [measures[name].part for name in ("fraud_through_share", "sla_breach_steps")]
    assert list(totals.values()) == pytest.approx([*expected, honest - served])
    assert min(totals.values()) > 0


def test_info_is_never_written_again_and_survives_a_copy_and_a_masked_reset():
    copies, actions = [{"task": "hard"}] * 3, np.ones((3, 6), int)
    fast, slow = assert_batch_plays_as_singles(RAIL, copies, "Disabled", {"task": "hard"}, steps=3)
    info, _ = fast.step(actions)[4], slow.step(actions)
    kept, fast, original = copy.deepcopy(info), copy.deepcopy(fast), fast
    mask = np.array([True, False, True])
    resets = [each.reset(options={"reset_mask": mask}) for each in (fast, slow, original)]
    assert_same(*resets[:2])
    assert_same(fast.step(actions), slow.step(actions))
    original.step(actions)
    assert_same(info, kept)


@pytest.mark.slow
def test_stable_baselines_gets_each_copys_info():
    keywords = {"task": "hard", "numeric_info": True, "max_episode_steps": 2}
    fast = aepo.make_sb3_vec_env(RAIL, 2, **keywords)
    slow = aepo.make_sb3_vec_env(RAIL, 2, vectorization_mode="sync", **keywords)
    for envs in (fast, slow):
        envs.seed(0), envs.reset()
    for _ in range(4):
        ours, theirs = (envs.step(np.ones((2, 6), int))[3] for envs in (fast, slow))
        assert_same([{"TimeLimit.truncated": False} | each for each in ours], theirs)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"tasks": "hard"}, "tasks must be a list"),
        ({"tasks": ["easy"] * 3}, "from 1 to 2"),
        ({"tasks": [3]}, "each of tasks must be a name"),
        ({"tasks": ["brutal"]}, "unknown task"),
        ({"tasks": ["easy"], "task": "hard"}, "put task inside"),
        ({"ranges": {"rules.queue.crash_lg": (1, 2)}}, "did you mean rules.queue.crash_lag"),
        ({"ranges": {"rules.queue.crash_lag": (2000, 5000)}}, "above warning_lag"),
        ({"ranges": {"card_share": (0, 2)}}, "card_share must be a number from 0 to 1"),
        ({"ranges": {"escalation": (0, 11)}}, "escalation"),
        ({"compiled": False}, "sync"),
        ({"numeric_info": 1}, "True or False"),
    ],
)
def test_bad_keywords_are_refused_when_it_is_made(keywords, message):
    with pytest.raises(aepo.InvalidInputError, match=message):
        gymnasium.make_vec(RAIL, 2, **keywords)
