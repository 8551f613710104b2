import copy

import gymnasium
import numpy as np
import pytest

import aepo
from aepo.adapters.simulation.randomness import CounterRandomSource
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED


def make(copies, gym_id="aepo/Rail-v0", **options):
    return gymnasium.make_vec(gym_id, num_envs=copies, **{"task": "hard", **options})


def random_actions(steps, copies):
    return np.random.default_rng(0).integers([3, 2, 3, 2, 2, 3], size=(steps, copies, 6))


def test_threads_change_nothing():
    one, two = make(5000), make(5000, threads=2)
    one.reset(seed=0), two.reset(seed=0)
    for actions in random_actions(60, 5000):
        assert all(map(np.array_equal, one.step(actions)[:4], two.step(actions)[:4]))


def test_returned_arrays_are_never_reused():
    envs = make(4)
    envs.reset(seed=0)
    kept = [
        (step, copy.deepcopy(step)) for step in (envs.step(a)[:4] for a in random_actions(9, 4))
    ]
    assert all(np.array_equal(*pair) for each in kept for pair in zip(*each, strict=True))


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([[0] * 6, [0, 2, 0, 0, 0, 0]], "copy 1 is out of range"),
        ([[-1] * 6, [0] * 6], "copy 0 is out of range"),
        (np.zeros((2, 6)), "whole numbers"),
        (np.zeros((3, 6), int), r"shape \(2, 6\)"),
        ([[0] * 6, [0]], "equal length"),
    ],
)
def test_bad_actions_step_no_copy(actions, message):
    envs = make(2)
    envs.reset(seed=0)
    twin, good = copy.deepcopy(envs), np.ones((2, 6), np.int8)
    with pytest.raises(aepo.InvalidInputError, match=message):
        envs.step(actions)
    assert (envs.step(good)[0] == twin.step(good)[0]).all()


def test_without_autoreset_ended_copies_wait_for_a_masked_reset():
    envs, ended = make(8, autoreset_mode="Disabled"), np.zeros(8, bool)
    actions = iter(random_actions(101, 8))
    with pytest.raises(aepo.EpisodeNotRunningError):
        envs.step(next(actions))
    envs.reset(seed=0)
    while not ended.any():
        before, _, ended, _, _ = envs.step(next(actions))
    with pytest.raises(aepo.EpisodeNotRunningError):
        envs.step(next(actions))
    after, _ = envs.reset(options={"reset_mask": ended})
    assert ((after != before).any(axis=1) == ended).all()


@pytest.mark.parametrize(
    "options",
    [
        {"task": "x"},
        {"threads": 0},
        {"adaptive": True},
        {"x": 1},
        {"max_episode_steps": 0},
        {"training": "no"},
        {"autoreset_mode": "Soon"},
    ],
)
def test_bad_options(options):
    with pytest.raises(aepo.InvalidInputError):
        make(2, **options)


def test_the_dice_are_fair_and_independent():
    dice = [CounterRandomSource().dice(seed) for seed in range(100)]
    rolls = np.array([[each.roll(number) for number in range(300)] for each in dice])
    flat = rolls.reshape(-1, 16)
    assert flat.mean(axis=0) == pytest.approx([0.5] * 14 + [0, 0], abs=0.015)
    assert flat.std(axis=0) == pytest.approx([12**-0.5] * 14 + [1, 1], abs=0.015)
    neighbours = np.concatenate([rolls[1:, 1:], rolls[:-1, 1:], rolls[1:, :-1]], axis=2)
    assert np.corrcoef(neighbours.reshape(-1, 48).T) == pytest.approx(np.eye(48), abs=0.03)


def assert_play_alike(ours, theirs, steps):
    for actions in random_actions(steps, ours.num_envs):
        assert all(map(np.array_equal, ours.step(actions)[:4], theirs.step(actions)[:4]))


@pytest.mark.parametrize("mask", [None, [True, True, False]])
def test_a_copy_whose_seed_is_none_goes_on_from_its_last(mask):
    both = [make(3), make(3, vectorization_mode="sync")]
    seen = []
    for envs in both:
        envs.reset(seed=5)
        options = {"reset_mask": np.array(mask)} if mask else None
        seen.append(envs.reset(seed=[1, None, 2**64 - 1], options=options)[0])
    assert (seen[0] == seen[1]).all()
    last = 7 if mask else 2**63 - 1
    assert both[0].episode_seeds.tolist() == [1, CounterRandomSource().seed_after(6), last]


def test_the_first_reset_may_leave_a_copy_unseeded():
    envs = make(2)
    envs.reset(seed=[1, None])
    assert envs.episode_seeds[0] == 1
    assert envs.episode_seeds[1] >= FIRST_TRAINING_SEED


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("limit", [1, 7, 100, -1])
def test_a_time_limit_is_gymnasiums(mode, limit):
    keywords = {"max_episode_steps": limit, "autoreset_mode": mode, "disable_env_checker": True}
    ours = make(20, **keywords)
    theirs = aepo.make_vec("aepo/Rail-v0", 20, "sync", task="hard", **keywords)
    ours.reset(seed=0), theirs.reset(seed=0)
    assert_play_alike(ours, theirs, 110)


def test_no_task_is_the_default_task_as_for_one_environment():
    ours, theirs = make(2), make(2, vectorization_mode="sync")
    for envs in (ours, theirs):
        envs.reset(seed=0, options={"task": None})
    assert_play_alike(ours, theirs, 30)


@pytest.mark.parametrize("seed", [0, [0, 1, 2 + FIRST_TRAINING_SEED]])
def test_training_keeps_clear_of_evaluation(seed):
    ours, theirs = make(3, training=True), make(3, training=True, vectorization_mode="sync")
    assert (ours.reset(seed=seed)[0] == theirs.reset(seed=seed)[0]).all()
    assert (ours.episode_seeds - FIRST_TRAINING_SEED).tolist() == [0, 1, 2]
