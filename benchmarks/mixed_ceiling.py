"""The ceiling of the priced rail's `mixed`: the best actions for each episode, with hindsight.

python benchmarks/mixed_ceiling.py [ROUNDS]

An episode's luck doesn't depend on what is played, so a list of actions that is tuned to one seed
knows that episode's future. Each list starts as what `pretrained` played, and is edited at random.
"""

import sys

import numpy as np

from aepo.application.research.evaluation.evaluate import DEFAULT_FIRST_SEED
from aepo.application.research.evaluation.suite import SUITE_EPISODES
from aepo.entrypoints.registry import CATALOG
from aepo.entrypoints.wiring import CoreContainer

ENVIRONMENT = CATALOG.named("priced-rail")
TASK, SIMULATOR = ENVIRONMENT.task("mixed"), ENVIRONMENT.simulator()
COUNTS = np.array(ENVIRONMENT.codec.option_counts)
SEEDS = DEFAULT_FIRST_SEED + np.arange(SUITE_EPISODES)
EDITS_A_ROUND, MOST_CHANGES, REACH = 4, 3, 6


def played_by_pretrained():
    """Actions by step, episode and decision."""
    act = CoreContainer().policies().resolve("pretrained", ENVIRONMENT).start_batch(TASK, SEEDS)
    batch, actions = SIMULATOR.open(TASK, SEEDS), [None]
    for _ in range(TASK.max_steps):
        actions.append(act(batch.signals, actions[-1]).actions)
        batch.step(actions[-1])
    return np.array(actions[1:], np.int8)


def scores(actions):
    batch = SIMULATOR.open(TASK, np.resize(SEEDS, actions.shape[1]))
    for step in actions:
        if batch.running.any():
            batch.step(step)
    return batch.scores()


def edited(actions, draws):
    """A few decisions change, at steps near each other."""
    edits = np.tile(actions, (1, EDITS_A_ROUND, 1))
    around = draws.integers(TASK.max_steps, size=edits.shape[1])
    changes = draws.integers(1, MOST_CHANGES + 1, size=edits.shape[1])
    for change in range(MOST_CHANGES):
        rows = np.flatnonzero(changes > change)
        away = draws.integers(-REACH, REACH + 1, len(rows)) * draws.integers(2, size=len(rows))
        steps = np.clip(around[rows] + away, 0, TASK.max_steps - 1)
        decisions = draws.integers(len(COUNTS), size=len(rows))
        moved = edits[steps, rows, decisions] + draws.integers(1, COUNTS[decisions])
        edits[steps, rows, decisions] = moved % COUNTS[decisions]
    return edits


def main(rounds=8000):
    draws, actions, episodes = (
        np.random.default_rng(0),
        played_by_pretrained(),
        np.arange(len(SEEDS)),
    )
    best = scores(actions)
    for done in range(rounds):
        if done % max(1, rounds // 8) == 0:
            print(f"after {done:,} rounds: {best.mean():.4f}", flush=True)
        edits = edited(actions, draws)
        tried = scores(edits)
        winners = tried.reshape(EDITS_A_ROUND, -1).argmax(axis=0) * len(SEEDS) + episodes
        better = tried[winners] >= best
        actions[:, better], best[better] = edits[:, winners[better]], tried[winners[better]]
    print(f"ceiling: {best.mean():.4f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
