"""Plays fixed seeds in every way that a user can, and boils each way down to a digest."""

import hashlib
import json
import random
import tempfile
from collections import defaultdict
from copy import deepcopy
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import aepo

from .library import gym_specs
from .running import attempt, json_lines, reported

# Faker's names, a trail's clock and ids, and intervals, whose quantiles are no part of an episode.
_LEFT_OUT = ("entities.name", ".time", ".episode_id", ".ci95")
_EXAMPLE_SCENARIOS = ("bank-outage", "card-testing", "festival-sale")


class Digester:
    """Hashes the given keys of documents, so that later ones don't count; or else learns them."""

    def __init__(self, keys=None):
        self.learning, self.keys = keys is None, set(keys or ())

    def __call__(self, documents):
        digest = hashlib.sha256()
        for document in documents:
            # JSON writes a float with as many digits as tell it from every other.
            digest.update(json.dumps(self._plain(document, ""), sort_keys=True).encode())
        return digest.hexdigest()[:16]

    def _plain(self, value, path):
        if isinstance(value, dict):
            paths = {key: f"{path}.{key}" for key in value}
            if self.learning:
                self.keys.update(each for each in paths.values() if not each.endswith(_LEFT_OUT))
            return {k: self._plain(value[k], at) for k, at in paths.items() if at in self.keys}
        if isinstance(value, np.ndarray) and value.dtype != object:
            return [value.dtype.name, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, list | tuple | np.ndarray):
            return [self._plain(item, path) for item in value]
        return value.item() if isinstance(value, np.generic) else value


def _choose(dice, space, masks):
    # Only `random()` is promised to give the same numbers in every Python.
    single = isinstance(space, gymnasium.spaces.Discrete)
    if masks is None:
        masks = [np.ones(count) for count in ([space.n] if single else space.nvec)]
    elif single:
        masks = [masks]
    allowed = [np.flatnonzero(mask) for mask in masks]
    numbers = [int(each[int(dice.random() * len(each))]) for each in allowed]
    return numbers[0] if single else numbers


def _single(gym_id, seeds, **options):
    """Random play through Gymnasium and, with the same actions, the typed interface."""
    env = gymnasium.make(gym_id, **options)
    typed = aepo.TypedEnv(env.spec.kwargs["env"], **options)
    # The last reset has no seed, so it derives one.
    for seed in (*range(seeds), 2**40 + 1, None):
        dice, done = random.Random(seed or 0), False
        features, info = env.reset(seed=seed)
        yield features, info, typed.reset(seed)[0].model_dump(mode="json")
        while not done:
            action = _choose(dice, env.action_space, info.get("action_mask"))
            *outcome, info = env.step(action)
            seen, reward, done, _ = typed.step(action)
            yield outcome, info, seen.model_dump(mode="json"), reward, done
        yield typed.score()


def _batch(gym_id, task, copies):
    """Long enough for every copy to end and start again."""
    for mode in ("NextStep", "SameStep"):
        envs = gymnasium.make_vec(gym_id, copies, task=task, autoreset_mode=mode)
        counts = envs.single_action_space.nvec
        yield envs.reset(seed=7)
        for step in range(120):
            noise = hashlib.shake_128(bytes([step])).digest(copies * len(counts))
            numbers = np.frombuffer(noise, np.uint8).reshape(copies, -1)
            yield envs.step(numbers % counts)
        yield envs.episode_seeds
        envs.close()


def _audited(env, task, episodes):
    """The heuristic's every step, which reaches endings that random play never does."""
    with tempfile.TemporaryDirectory() as folder:
        trail = Path(folder, "trail.jsonl")
        _scores(env, task, "heuristic", episodes, "--audit", trail)
        return json_lines(trail.read_text())


def _scores(env, task, policy, episodes, *flags):
    chosen = ["--env", env, "--task", task, "--policy", policy, "--episodes", episodes]
    results = reported("evaluate", *chosen, *flags)["results"]
    return list(map(_by_the_mark_alone, results)) if env == "pipeline" else results


def _by_the_mark_alone(result):
    """The releases passed a policy that lost money. Only its scores are promised."""
    (low, high), mark = result["ci95"], result["pass_mark"]
    verdict = "fail" if high < mark else "pass" if low >= mark else "unclear"
    return result | {"passed": result["graded_score"] >= mark, "sample_verdict": verdict}


def contents():
    """What the installed release can play: each id's name, tasks and policies."""
    found = {}
    for spec in gym_specs():
        env = spec.kwargs["env"]
        evaluate = ["evaluate", "--env", env, "--episodes", 2, "--policy"]
        shipped = ["pretrained"] if attempt(*evaluate, "pretrained", "--json")[0] == 0 else []
        found[spec.id] = {
            "env": env,
            "tasks": [each["task"] for each in reported(*evaluate, "random")["results"]],
            "policies": ["random", "heuristic", *shipped],
            "compiled": spec.vector_entry_point is not None,
        }
    return found


def _ways(gym_id, plan, seeds):
    """Each task and way of playing, with its documents. `plan` is an entry of `contents()`."""
    env = plan["env"]
    graded = seeds * (50 if plan["compiled"] else 1)
    for task in plan["tasks"]:
        yield f"{task}, single", partial(_single, gym_id, seeds, task=task)
        yield f"{task}, audited", partial(_audited, env, task, seeds)
        for policy in plan["policies"]:
            yield f"{task}, {policy} scores", partial(_scores, env, task, policy, graded)
        if plan["compiled"]:
            yield f"{task}, batch", partial(_batch, gym_id, task, 16 * seeds + 3)
    if env in ("rail", "priced-rail"):
        yield "adaptive", partial(_single, gym_id, seeds, adaptive=True, escalation=2)
        for name in _EXAMPLE_SCENARIOS:
            yield f"scenario {name}", partial(_single, gym_id, seeds - 2, scenario=name)


def record_episodes(seeds):
    recorded = contents()
    for gym_id, plan in recorded.items():
        digest = Digester()
        digests = {way: digest(play()) for way, play in _ways(gym_id, plan, seeds)}
        plan |= {"seeds": seeds, "digests": digests, "keys": " ".join(sorted(digest.keys))}
    return recorded


def differences(gym_id, *recordings):
    """The ways of playing in which the installed code departs from any release's recording.

    Releases that differ only in the keys that they know are compared with one playing.
    """
    plays, expected = {}, defaultdict(dict)
    for recorded in recordings:
        digest, seeds = Digester(recorded["keys"].split()), recorded["seeds"]
        ways = dict(_ways(gym_id, recorded, seeds))
        for way, released in recorded["digests"].items():
            plays[way, seeds] = ways[way]
            expected[way, seeds].setdefault(released, digest)
    found = []
    for (way, seeds), digesters in expected.items():
        documents = plays[way, seeds]()
        if len(digesters) > 1:
            documents = [deepcopy(each) for each in documents]  # A batch may reuse its arrays.
        if any(digest(documents) != released for released, digest in digesters.items()):
            found.append(way)
    return found
