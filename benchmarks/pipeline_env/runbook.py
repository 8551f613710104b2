"""Searches for the numbers of the pipeline's `heuristic`, on training seeds of `mixed`.

It prints them as `Dials`, to be put in domain/environments/switch/heuristic.py. Run it again
after any change of the rules.
"""

import argparse
import sys

import numpy as np

from aepo.adapters.environments.switch import loops
from aepo.adapters.environments.switch.compiled_runbook import runbook_actions
from aepo.adapters.environments.switch.copies import opened, scores
from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.application.research.episodes.seeds import training_seeds
from aepo.domain.environments.switch.heuristic import TUNED, Dials
from aepo.domain.environments.switch.scenario import unheld


def yardstick(scenario, seeds):
    """A function from what was earned on each seed to the scores."""
    twins, nothing, ideal = opened(unheld(scenario), seeds), 0.0, 0.0
    for _ in range(scenario.steps):
        twins.step(np.zeros((len(seeds), loops.DECISIONS), np.int64))
        nothing, ideal = nothing + twins.rewards(), ideal + twins.ideals()
    return lambda earned: scores(earned, nothing, ideal, twins.steps())


def mean_scores(scenario, candidates, seeds):
    """Each row of dials, on the same seeds."""
    score, means = yardstick(scenario, seeds), []
    # So many copies at a time fit the processor's cache.
    pieces = np.clip(len(candidates) * len(seeds) // 256, 1, len(candidates))
    for some in np.array_split(candidates, pieces):
        copies, earned = opened(scenario, np.tile(seeds, len(some))), 0.0
        for _ in range(scenario.steps):
            copies.step(runbook_actions(copies.signals(), some))
            earned = earned + copies.rewards()
        means += [score(row).mean() for row in earned.reshape(len(some), -1)]
    return np.array(means)


def search(scenario, start, generations, spread, population=48, episodes=64):
    """An evolution strategy on the dials' logarithms, in which each has a spread of its own."""
    generator, centre = np.random.default_rng(0), np.log(start)
    spreads, centres = np.full(len(centre), spread), []
    weights = np.log(population / 3 + 0.5) - np.log(np.arange(1, population // 3 + 1))
    weights /= weights.sum()
    for generation in range(generations):
        half = generator.standard_normal((population // 2, len(centre)))
        steps = np.vstack([half, -half])
        seeds = training_seeds(generator, episodes)
        found = mean_scores(scenario, np.exp(centre + spreads * steps), seeds)
        best = steps[np.argsort(-found)[: len(weights)]]
        centre = centre + spreads * (weights @ best)
        spreads = np.minimum(1.0, spreads * np.exp(0.15 * (weights @ best**2 - 1.0)))
        centres.append(centre)
        print(f"generation {generation + 1}: {found.mean():.3f}", end="\r", file=sys.stderr)
    # The centre jitters with each generation's seeds, and its mean does not.
    return np.exp(np.mean(centres[-max(1, generations // 5) :], axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=150)
    parser.add_argument("--spread", type=float, default=0.3)
    given = parser.parse_args()
    mixed = PIPELINE.task("mixed").scenario
    found = search(mixed, np.array(TUNED), given.generations, given.spread)
    dials = Dials._make(float(f"{each:.3g}") for each in found)
    seeds = training_seeds(np.random.default_rng(1), 2000)
    before, after = mean_scores(mixed, np.array([TUNED, dials]), seeds)
    print(f"\nOn other training seeds, {before:.3f} before and {after:.3f} after:\n{dials}")
