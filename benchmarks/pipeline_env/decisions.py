"""What a trained policy loses when one decision is frozen at the constant that suits it best.

The constant is chosen on training seeds, and the loss is measured on graded ones. The policy is not
trained again, but its dashboard shows what was really done.
"""

import argparse

import numpy as np
from foresight import FIRST_SEED, MOVES, policy_named

from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.adapters.environments.switch.simulator import GameSimulator
from aepo.application.research.episodes.seeds import training_seeds
from aepo.application.research.evaluation.statistics import estimate
from aepo.domain.environments.core.rules import decisions_of
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import Decisions

# The group is frozen at a size, as a multiple of the usual, and not at a move.
SIZES = np.array([0.75, 1.0, 1.25, 1.5, 2.0, 3.0])
CHOOSING_EPISODES = 64


def scores(policy, task, seeds, decision=None, constants=None):
    batch, actions = GameSimulator().open(task, seeds), None
    act = policy.start_batch(task, seeds)
    while batch.running.any():
        actions, seen = act(batch.signals, actions).actions, Observation._make(batch.signals.T)
        if decision == 0:
            size = np.clip(np.round(seen.usual_consumers * SIZES[constants]), 1, seen.partitions)
            actions[:, 0] = MOVES[tuple(np.array([seen.partitions, seen.asked, size], np.int64))]
        elif decision:
            actions[:, decision] = constants
        batch.step(actions)
    return batch.scores()


def best_constant(policy, task, decision):
    count = PIPELINE.codec.option_counts[decision] if decision else len(SIZES)
    seeds = np.tile(training_seeds(np.random.default_rng(0), CHOOSING_EPISODES), count)
    found = scores(policy, task, seeds, decision, np.repeat(np.arange(count), CHOOSING_EPISODES))
    return int(found.reshape(count, -1).mean(axis=1).argmax())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="pretrained", help="or what `aepo train` left")
    parser.add_argument("--tasks", nargs="+", default=[task.name for task in PIPELINE.tasks])
    parser.add_argument("--episodes", type=int, default=500)
    given = parser.parse_args()
    policy, seeds = policy_named(given.policy), FIRST_SEED + np.arange(given.episodes)
    print(f"| Task | Score | {' | '.join(Decisions._fields)} |\n{'|---' * 10}|")
    for task in map(PIPELINE.task, given.tasks):
        free, cells = scores(policy, task, seeds), []
        for decision, options in enumerate(decisions_of(Decisions)):
            best = best_constant(policy, task, decision)
            loss = estimate(free - scores(policy, task, seeds, decision, best), -1.0)
            constant = options(best).name.lower() if decision else f"{SIZES[best]:g} of usual"
            cells.append(f"{loss.mean:.3f} ± {loss.high - loss.mean:.3f} ({constant})")
        print(f"| {task.name} | {free.mean():.3f} | {' | '.join(cells)} |", flush=True)
