"""Trains the pipeline's agents on `mixed`, and prints the figures in docs/research/pipeline.md.

`teams` compares a fraud desk and an SRE with one agent that takes all the decisions. `attackers`
measures a policy against botnets that have the same budget. Everything runs on one thread.
"""

import argparse
import sys
import time
from copy import copy
from dataclasses import replace
from itertools import chain, product

import numpy as np
from pipeline_matches import JOINT, SEATS, Match, train
from threadpoolctl import threadpool_limits

from aepo.adapters.environments.switch.compiled_runbook import runbook_actions
from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.adapters.simulation.randomness import CounterRandomSource
from aepo.application.research.episodes.seeds import training_seeds
from aepo.application.research.evaluation.statistics import estimate
from aepo.application.research.policies.base import ArrayPolicy, Choices
from aepo.domain.environments.switch import engine, incidents
from aepo.domain.environments.switch.agents import (
    ATTACKER,
    RISK,
    SIZES,
    SRE,
    STEP_MINUTES,
    Disguise,
    Incentives,
    Size,
)
from aepo.domain.environments.switch.decisions import STEP_SECONDS
from aepo.domain.environments.switch.money import Money
from aepo.entrypoints.wiring import CoreContainer

TASK = PIPELINE.task("mixed")
RANDOMNESS = CounterRandomSource()


class Runbook(ArrayPolicy):
    """`heuristic`, compiled."""

    def __init__(self):
        super().__init__("heuristic", SEATS[JOINT])

    def start_batch(self, task, seeds):
        return lambda signals, _previous: Choices(runbook_actions(signals))


class Steady(ArrayPolicy):
    """Sends one botnet until the budget is gone."""

    def __init__(self, size, disguise):
        super().__init__(f"size {size.name}, disguise {disguise.name}".lower(), SEATS[ATTACKER])
        self._attack = size, disguise

    def start_batch(self, task, seeds):
        return lambda _signals, _previous: Choices(np.tile(self._attack, (len(seeds), 1)))


class AtRandom(ArrayPolicy):
    """Any size and disguise, at random steps, often enough to spend the budget by the end."""

    def __init__(self, budget):
        super().__init__("random", SEATS[ATTACKER])
        self._attacks = budget / (np.mean(SIZES[1:]) * STEP_MINUTES)

    def start_batch(self, task, seeds):
        generator = np.random.default_rng(0)

        def act(signals, _previous):
            attacks = generator.integers((1, 0), (len(Size), len(Disguise)), (len(seeds), 2))
            chance = self._attacks * signals[:, -2] / (task.max_steps * signals[:, -1])
            return Choices(attacks * (generator.random(len(seeds)) < chance)[:, None])

        return act


def sampling(network):
    """Draws each move as it did in training, rather than taking the likeliest."""
    drawing, generator = copy(network), np.random.default_rng(0)

    def preferences(inputs):
        logits = network.preferences(inputs)
        return logits + generator.gumbel(size=logits.shape)

    drawing.preferences = preferences
    return drawing


def scripted_spending(seed):
    """What the task's own botnets would have cost an attacker."""
    dice, spent = RANDOMNESS.dice(seed), 0.0
    weather = TASK.start(dice).state.player.game.weather
    for step in range(TASK.max_steps):
        now, roll = step * STEP_SECONDS, dice.roll(engine.FIRST_STEP_ROLL + step)
        weather = incidents.next_weather(weather, now, TASK.scenario, roll)
        spent += weather.botnet.size * incidents.strength(weather.botnet, now + STEP_SECONDS / 2)
    return spent * STEP_MINUTES


def graded(players, seeds, budget=0.0):
    """Each episode's score, spending, and money as a percentage of the usual fees."""
    match, batch = Match(TASK, seeds, players, budget), PIPELINE.simulator().open(TASK, seeds)
    for _ in range(TASK.max_steps):
        batch.step(*match.step({}))
    lines = Money._make(100 * batch.money.T / TASK.max_steps)
    totals = {"score": batch.scores(), "profit": sum(lines), "spent": budget - match.left}
    return lines._asdict() | totals


def interval(samples, places):
    mean, low, high = estimate(samples, -np.inf, np.inf)
    return f"{mean:.{places}f} ± {(high - low) / 2:.{places}f}"


def print_table(headings, rows):
    for row in chain([headings, ["---"] * len(headings)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def timed_training(seats, incentives, settings, *rest):
    started = time.process_time()
    policies = train(TASK, seats, incentives, settings, *rest)
    print(
        f"{' and '.join(seats)}, {incentives}: {settings.rounds * settings.batch:,} steps"
        f" in {time.process_time() - started:.0f} s of CPU",
        file=sys.stderr,
    )
    return policies


def teams(given, settings, seeds):
    ways = {
        "One joint agent": ((JOINT,), Incentives.SHARED),
        "`risk` and `sre`, own incentives": ((RISK, SRE), Incentives.OWN),
        "`risk` and `sre`, shared incentive": ((RISK, SRE), Incentives.SHARED),
    }
    lines = ("profit", "fees", "fraud", "turned_away", "verification", "abandoned")

    def rows():
        joint = None
        for name, way in ways.items():
            each = graded(timed_training(*way, settings, given.seed), seeds)
            lead = interval(each["score"] - joint["score"], 3) if joint else ""
            joint = joint or each
            yield name, interval(each["score"], 3), lead, *(f"{each[n].mean():.1f}" for n in lines)

    headings = [line.replace("_", " ").capitalize() for line in lines]
    print_table(["Players", "Score", "Less the joint agent's", *headings], rows())


def attackers(given, settings, seeds):
    defender = {JOINT: CoreContainer().policies().resolve(given.defender, PIPELINE)}
    # It meets the same attackers, though none was chosen or trained against it.
    bystander = {JOINT: Runbook()}
    spending = np.array([scripted_spending(seed) for seed in seeds.tolist()])
    budget = float(spending.mean())
    trials = training_seeds(np.random.default_rng(given.seed), min(64, len(seeds)))

    def profit_in_trials(attacker):
        return graded(defender | {ATTACKER: attacker}, trials, budget)["profit"].mean()

    steady = (Steady(*attack) for attack in product(list(Size)[1:], Disguise))
    worst = min(steady, key=profit_in_trials)
    # What is spent now is missed much later, so the attacker looks further ahead than a defender.
    settings = replace(settings, discount=0.99, trace=0.9)
    trained = timed_training((ATTACKER,), Incentives.SHARED, settings, given.seed, defender, budget)
    trained = min(trained[ATTACKER], sampling(trained[ATTACKER]), key=profit_in_trials)
    seated = {
        "None": {ATTACKER: Steady(Size.NONE, Disguise.NONE)},
        "The task's own botnets": {},
        f"The worst constant ({worst.name.replace('_', ' ')})": {ATTACKER: worst},
        "Random": {ATTACKER: AtRandom(budget)},
        "Trained": {ATTACKER: trained},
    }
    results = [graded(defender | attacker, seeds, budget) for attacker in seated.values()]
    rows = [
        [
            name,
            f"{(each['spent'] if attacker else spending).mean():.1f}",
            interval(each["score"], 3),
            interval(each["profit"], 1),
            "" if each is results[0] else interval(results[0]["profit"] - each["profit"], 1),
            f"{each['fraud'].mean():.1f}",
            interval(each["profit"] - graded(bystander | attacker, seeds, budget)["profit"], 1),
        ]
        for (name, attacker), each in zip(seated.items(), results, strict=True)
    ]
    headings = ["Spent", "Score", "Profit", "Profit lost", "Fraud", "Profit over `heuristic`'s"]
    print_table(["Attacker", *headings], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["teams", "attackers"])
    parser.add_argument("--rounds", type=int, default=20, help="of PPO, in every training")
    parser.add_argument("--seed", type=int, default=0, help="of the trainings")
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=1000, help="of the graded episodes")
    parser.add_argument("--defender", default="pretrained", help="as `aepo evaluate --policy`")
    given = parser.parse_args()
    threadpool_limits(1, "blas")
    settings = replace(
        PIPELINE.learner().defaults, rounds=given.rounds, imitation=given.rounds // 4
    )
    for table in (teams, attackers):
        if given.only in (None, table.__name__):
            table(given, settings, given.first_seed + np.arange(given.episodes))
