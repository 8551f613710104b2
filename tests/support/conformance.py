"""What every environment promises, as tests that any registered environment can be put to."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium
import numpy as np
import pytest
from fakes import make_session
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import aepo
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.evaluation.runners import InterpretedRunner, LockstepRunner
from aepo.entrypoints.cli.container import CliContainer

# A test's first argument says which environments it is for.
APPLIES = {
    "environment": lambda environment: True,
    "masked": lambda environment: environment.codec.masked,
    "compiled": lambda environment: environment.batch,
    "solo": lambda environment: environment.solo,
}


def make(environment, **options):
    return gymnasium.make(environment.gym_id, **options).unwrapped


def any_numbers(environment, seed):
    """Masked actions among them."""
    generator, counts = np.random.default_rng(seed), environment.codec.option_counts
    while True:
        yield generator.integers(counts).squeeze()[()]


def transcript(env, actions):
    steps = []
    for action in actions:
        features, *rest, info = env.step(action)
        steps.append((features.tolist(), *rest, repr(info), env.render()))
        if any(rest[1:]):
            break
    return steps


def episodes_of(environment, task, seed):
    """After every step of an episode in which the heuristic (odd seeds) or chance plays."""
    session, rule = make_session(environment), environment.heuristic(task)
    numbers, episodes = any_numbers(environment, seed), [session.reset(task, seed)]
    while not episodes[-1].done:
        seen = episodes[-1].now.observation
        action = rule(seen) if seed % 2 else environment.codec.parse_action(next(numbers), seen)
        written = json.loads(json.dumps(environment.codec.action_json(action)))
        assert environment.codec.parse_action(written, seen) == action
        episodes.append(session.step(action))
    return episodes


def kinds_in(info):
    """Tensor wrappers take arrays through DLPack, which refuses objects."""
    if isinstance(info, dict):
        return {key: kinds_in(value) for key, value in info.items()}
    return np.from_dlpack(info).dtype, info.shape


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, list | tuple) or getattr(theirs, "dtype", None) == np.object_:
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    else:
        assert np.array_equal(ours, theirs)


def assert_batch_plays_as_singles(gym_id, copies, mode, for_batch, steps=130, **for_both):
    """`copies` are the keywords of each interpreted environment. It gives the two vectors."""
    for_both |= {"numeric_info": True}
    fast = gymnasium.make_vec(gym_id, len(copies), autoreset_mode=mode, **for_batch, **for_both)
    single = partial(gymnasium.make, gym_id, compiled=False, **for_both)
    slow = SyncVectorEnv([partial(single, **each) for each in copies], autoreset_mode=mode)
    assert_same(fast.reset(seed=5), slow.reset(seed=5))
    fast.action_space.seed(0)
    for _ in range(steps):
        actions = fast.action_space.sample()
        assert_same(fast.step(actions), slow.step(actions))
    return fast, slow


class Conformance:
    """Subclass it as `Test...`, and name the environments."""

    environments = ()

    def pytest_generate_tests(self, metafunc):
        (kind,) = APPLIES.keys() & metafunc.fixturenames
        chosen = list(filter(APPLIES[kind], self.environments))
        if "task" in metafunc.fixturenames:
            tasks = {f"{e.name}-{task.name}": (e, task) for e in chosen for task in e.tasks}
            metafunc.parametrize((kind, "task"), list(tasks.values()), ids=list(tasks))
        else:
            metafunc.parametrize(kind, chosen, ids=[each.name for each in chosen])

    @pytest.mark.filterwarnings("error")
    def test_gymnasiums_checker(self, environment, task):
        check_env(
            make(environment, task=task.name), skip_render_check=task is not environment.tasks[0]
        )

    @pytest.mark.parametrize("seed", [0, 1])
    def test_every_step_keeps_to_its_declared_shapes_and_ranges(self, environment, task, seed):
        codec, episodes = environment.codec, episodes_of(environment, task, seed)
        (low, high), space = environment.reward_range, make(environment).observation_space
        for episode in episodes:
            seen = episode.now.observation
            codec.observation_model.model_validate_json(json.dumps(codec.observation_json(seen)))
            features = codec.features(seen)
            assert features in space
            assert low <= episode.now.reward <= high
            assert 0 <= episode.score <= 1
            json.dumps([episode.info(), episode.truth()], allow_nan=False)
        assert episodes[-1].steps_taken <= task.max_steps
        assert task.measures(episodes[-1].now.state)
        assert environment.task(task.name, task.options()).options() == task.options()

    def test_a_seed_fixes_the_episode_even_among_threads(self, environment):
        def play(seed):
            env = make(environment, task=environment.tasks[-1].name, render_mode="ansi")
            env.reset(seed=seed)
            return transcript(env, any_numbers(environment, 0))

        with ThreadPoolExecutor(6) as pool:
            together = list(pool.map(play, [71, 72] * 3))
        assert together == [play(71), play(72)] * 3
        assert together[0] != together[1]

    def test_a_copy_goes_on_alone_with_the_same_luck(self, environment):
        env = make(environment, task=environment.tasks[-1].name, render_mode="ansi")
        env.reset(seed=5)
        env.step(env.action_space.sample() * 0)
        # Process pools pickle environments; this one never leaves the test.
        twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
        futures = [transcript(each, any_numbers(environment, 1)) for each in twins]
        assert futures[0] == futures[1] == futures[2]

    def test_errors_name_their_cause_and_lose_nothing(self, environment):
        env, counts = make(environment), np.array(environment.codec.option_counts).squeeze()
        with pytest.raises(aepo.EpisodeNotRunningError, match="reset first"):
            env.step(counts * 0)
        env.reset(seed=3)
        twin = copy.deepcopy(env)
        for action, cause in [(counts, "must be from 0"), ("go", "whole"), ({"oops": 1}, "oops")]:
            with pytest.raises(aepo.InvalidInputError, match=cause):
                env.step(action)
        for options in [{"task": "oops"}, {"oops": 1}]:
            with pytest.raises(aepo.InvalidInputError, match="oops"):
                env.reset(options=options)
        futures = [transcript(each, any_numbers(environment, 2)) for each in (env, twin)]
        assert futures[0] == futures[1]
        with pytest.raises(aepo.EpisodeNotRunningError, match="has ended"):
            env.step(counts * 0)

    def test_masks_come_as_gymnasium_and_sb3_want_them(self, masked):
        env = make(masked, task=masked.tasks[-1].name)
        _, info = env.reset(seed=0)
        env.action_space.seed(0)
        assert not env.action_masks().all()
        while not info["termination_reason"]:
            assert np.hstack(info["action_mask"]).tolist() == env.action_masks().tolist()
            info = env.step(env.action_space.sample(info["action_mask"]))[4]

    def test_numeric_info_is_numbers_with_constant_keys(self, environment):
        envs = gymnasium.make_vec(environment.gym_id, 2, "sync", numeric_info=True)
        envs.action_space.seed(0)
        first = kinds_in(envs.reset(seed=0)[1])
        assert first["score"] == (np.float64, (2,))
        for _ in range(environment.task().max_steps + 2):
            assert kinds_in(envs.step(envs.action_space.sample())[4]) == first

    def test_the_typed_environment_plays_it(self, environment):
        env = aepo.TypedEnv(environment.name)
        observation, _ = env.reset(seed=0)
        assert type(observation) is environment.codec.observation_model
        assert env.step(next(any_numbers(environment, 0)))[0] == env.state()
        assert env.hidden_state()

    @pytest.mark.slow
    @pytest.mark.parametrize(
        "mode",
        [AutoresetMode.NEXT_STEP, pytest.param(AutoresetMode.SAME_STEP, marks=pytest.mark.release)],
    )
    def test_compiled_and_interpreted_agree_to_the_bit_across_resets(self, compiled, task, mode):
        # One whole block and part of another.
        make_vec = partial(gymnasium.make_vec, compiled.gym_id, 70, task=task.name)
        fast = make_vec(autoreset_mode=mode)
        slow = make_vec("sync", {"autoreset_mode": mode}, compiled=False)
        assert (fast.reset(seed=5)[0] == slow.reset(seed=5)[0]).all()
        fast.action_space.seed(0)
        for _ in range(2 * task.max_steps + 10):
            actions = fast.action_space.sample()
            *ours, our_info = fast.step(actions)
            *theirs, their_info = slow.step(actions)
            for mine, other in zip(ours, theirs, strict=True):
                assert mine.dtype == other.dtype
                assert (mine == other).all()
            for ended in np.flatnonzero(their_info.get("_final_obs", [])):
                assert (our_info["final_obs"][ended] == their_info["final_obs"][ended]).all()
        assert fast.episode_seeds.min() >= FIRST_TRAINING_SEED

    @pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
    def test_each_copy_has_the_task_and_the_info_of_a_single_environment(self, compiled, mode):
        names = [task.name for task in compiled.tasks]
        copies = [{"task": name} for name in names * 2]
        assert_batch_plays_as_singles(compiled.gym_id, copies, mode, {"tasks": names})

    @pytest.mark.parametrize("numeric", [False, True])
    def test_a_compiled_single_environment_shows_no_difference(self, solo, task, numeric):
        def play(compiled):
            env = make(solo, task=task.name, compiled=compiled, numeric_info=numeric)
            numbers, seen = any_numbers(solo, 0), []
            for seed in (3, None, None):
                features, info = env.reset(seed=seed)
                seen += [features.dtype, features.tolist(), info, *transcript(env, numbers)]
            return repr([*seen, env.hidden_state()])

        assert play(True) == play(False)

    @pytest.mark.parametrize("name", ["random", "heuristic"])
    def test_graded_batches_agree_with_the_use_cases(self, compiled, task, name):
        container, seeds = CliContainer(), np.arange(20)
        policy = container.policies().resolve(name, compiled)
        fast = LockstepRunner(compiled.simulator()).play(task, policy, seeds)
        slow = InterpretedRunner.open(container.randomness()).play(task, policy, seeds)
        assert fast.scores.tolist() == slow.scores.tolist()
        assert fast.steps == slow.steps
        for measure, ratio in slow.measures.items():
            assert fast.measures[measure] == pytest.approx(ratio)
