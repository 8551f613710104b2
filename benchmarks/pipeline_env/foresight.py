"""A planner that knows the future. Nobody can play it: it shows what is left to gain.

An episode's luck follows from its seed, so a whole episode can be planned. This takes what a policy
did, and keeps each change to a stretch of it that earns more. What it finds is a lower bound on the
best plan, and is graded by playing it through the ordinary rules.
"""

import argparse

import numpy as np

from aepo.adapters.environments.switch import loops
from aepo.adapters.environments.switch.copies import opened
from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.application.research.evaluation.statistics import estimate
from aepo.application.research.policies.base import batch_actor
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import move_towards
from aepo.entrypoints.cli.container import cli_container

FIRST_SEED, EPISODES_AT_ONCE = 1000, 25
STRETCHES = (32, 16, 8, 4, 2, 24, 12, 16, 8)
# Steps played after a changed stretch, for the backlog and the retries that it leaves to show.
AFTERMATH = 8
# Once a change has taken effect and ended, only so many of the best are followed further.
FOLLOWED = 5
_ASKED, _PARTITIONS = (
    loops.SEEN_AT + Observation._fields.index(n) for n in ("asked", "partitions")
)
_OPTIONS = [
    (d, o) for d, count in enumerate(PIPELINE.codec.option_counts) for o in range(count) if d
]
_SIZES = range(33)
MOVES = np.array([[[move_towards(w, a, p or 1) for w in _SIZES] for a in _SIZES] for p in _SIZES])


def policy_named(name):
    return cli_container().policies().resolve(name, PIPELINE)


def _actions(copies, orders):
    """A plan names the group's size, and not a move, so that a change to it ends."""
    actions = orders.astype(np.int64)
    partitions, asked = copies.rows[:, [_PARTITIONS, _ASKED]].astype(np.int64).T
    actions[:, 0] = MOVES[partitions, asked, orders[:, 0]]
    return actions


def plan_of(policy, task, seeds):
    """What a policy does, by episode, step and decision."""
    copies, plan, actions = opened(task.scenario, seeds), [], None
    act = batch_actor(policy, task, seeds, Observation._make)
    for _ in range(task.max_steps):
        actions = np.ascontiguousarray(act(copies.signals(), actions).actions)
        copies.step(actions)
        plan.append(np.column_stack([copies.rows[:, _ASKED], actions[:, 1:]]))
    return np.stack(plan, axis=1).astype(np.int8)


def _changes(window, length, before, partitions, generator):
    """Other plans for a window's first steps, by episode and change. The first is no change."""
    count, found = len(window), [window]

    def changed(base, decisions, values):
        edit = base.copy()
        edit[:, :length, decisions] = values
        return edit

    later = window[:, min(length, window.shape[1] - 1), None]
    for decisions in (slice(0, 1), slice(2, 4), slice(2, 8), slice(0, 8)):
        found += [changed(window, decisions, each[..., decisions]) for each in (before, later)]
    # What foresight is mostly for: doing the same a little sooner, and so having less to shed.
    for lead in (1, 2, 4):
        sooner = window[:, np.minimum(np.arange(window.shape[1]) + lead, window.shape[1] - 1)][
            :, :length
        ]
        for decisions in (slice(0, 1), slice(2, 8), [0, *range(2, 8)]):
            found.append(changed(window, decisions, sooner[..., decisions]))
        found.append(changed(found[-1], 1, 0))
    each = -(-partitions // window[:, :1, 0])  # The busiest consumer's partitions.
    for step in (-2, -1, 1, 2):
        resized = changed(window, 0, -(-partitions // np.maximum(1, each + step)))
        found += [resized, changed(resized, 1, 0)] if step < 0 else [resized]
    largest = window[:, :length, 0].max(axis=1, keepdims=True)
    for size in (largest, np.minimum(partitions, largest + 2), np.minimum(partitions, 2 * largest)):
        roomy = changed(window, 0, size)
        found += [changed(roomy, 1, 0), changed(changed(roomy, 1, 0), 5, 1)]
    singles = [changed(window, decision, option) for decision, option in _OPTIONS]
    # An option that is already in force changes nothing, and gives its place to a pair of changes.
    for single, (decision, option) in zip(singles, _OPTIONS, strict=True):
        same = (window[:, :length, decision] == option).all(axis=1)
        for _ in range(2):
            other, value = _OPTIONS[generator.integers(len(_OPTIONS))]
            single[same, :length, other] = value
    return np.stack(found + singles, axis=1).reshape(count, -1, *window.shape[1:])


def _best(trunk, windows, length):
    count, episodes = len(windows), np.arange(len(windows))[:, None]
    forks = trunk.taken(np.repeat(np.arange(count), windows.shape[1]))
    earned = np.zeros(windows.shape[:2])
    for step in range(windows.shape[2]):
        if step == length + 2:
            ranked = np.argsort(-earned[:, 1:], axis=1, kind="stable")[:, :FOLLOWED] + 1
            kept = np.column_stack([np.zeros(count, np.int64), ranked])
            forks = forks.taken((episodes * windows.shape[1] + kept).ravel())
            windows, earned = windows[episodes, kept], earned[episodes, kept]
        forks.step(_actions(forks, windows[:, :, step].reshape(-1, windows.shape[3])))
        earned += forks.rewards().reshape(count, -1)
    return windows[episodes[:, 0], earned.argmax(axis=1)]


def improved(task, seeds, plan, stretches=STRETCHES):
    plan, generator = plan.copy(), np.random.default_rng(0)
    for length in stretches:
        trunk, stride = opened(task.scenario, seeds), max(1, length // 2)
        partitions, first = (
            trunk.rows[:, _PARTITIONS, None].astype(np.int8),
            generator.integers(stride),
        )
        for step in range(task.max_steps):
            if step % stride == first:
                window, before = (
                    plan[:, step : step + length + AFTERMATH],
                    plan[:, max(0, step - 1), None],
                )
                window[:] = _best(
                    trunk, _changes(window, length, before, partitions, generator), length
                )
            trunk.step(_actions(trunk, plan[:, step]))
    return plan


def graded(task, seeds, plan):
    copies, batch = opened(task.scenario, seeds), PIPELINE.simulator().open(task, seeds)
    for step in range(task.max_steps):
        actions = _actions(copies, plan[:, step])
        copies.step(actions)
        batch.step(actions)
    return batch.scores()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="pretrained", help="whose play the search starts from")
    parser.add_argument("--task", default="mixed")
    parser.add_argument("--episodes", type=int, default=1000)
    given = parser.parse_args()
    task, policy, found = PIPELINE.task(given.task), policy_named(given.policy), np.empty((2, 0))
    for first in range(0, given.episodes, EPISODES_AT_ONCE):
        seeds = FIRST_SEED + np.arange(first, min(first + EPISODES_AT_ONCE, given.episodes))
        plan = plan_of(policy, task, seeds)
        pair = [graded(task, seeds, each) for each in (plan, improved(task, seeds, plan))]
        found = np.hstack([found, pair])
        named = {given.policy: found[0], "with foresight": found[1], "gain": found[1] - found[0]}
        words = ("{} {:.3f} ({:.3f} to {:.3f})".format(n, *estimate(s)) for n, s in named.items())
        print(f"{found.shape[1]} episodes of {task.name}: {', '.join(words)}", flush=True)
