"""Scores each desk's policies against chance, every constant, its blind scripts and its oracle.

python benchmarks/desk_baselines.py [--episodes 500] [--env NAME] [--task NAME] [--json]
"""

import argparse
import json
from functools import partial
from itertools import product

import numpy as np
from desk_oracles import ORACLES, oracle_score

from aepo.application.research.episodes.environment import SameRule
from aepo.application.research.policies.baselines import RulePolicy
from aepo.entrypoints.registry import ENVIRONMENTS
from aepo.entrypoints.wiring import CoreContainer

FIRST_SEED = 1000
DESKS = ("triage", "root-cause", "ledger", "forensics")


def constants(codec):
    for numbers in product(*map(range, codec.option_counts)):
        name = "constant:" + ",".join(map(str, numbers))
        yield RulePolicy(name, SameRule(partial(codec.action_from_numbers, numbers)))


def best_threshold_f1(task, seeds, randomness):
    """By field, the F1 of the best cut over the whole network, chosen afresh for each case with
    the truth in hand. A category is also tried by itself. No fixed threshold can do better."""
    best = {}
    for seed in seeds:
        case = task.start(randomness.dice(seed)).state.case
        guilty = np.array([each.id in case.fraud for each in case.network.payments()])
        for field, values in fields_of(case).items():
            _, level = np.unique(values, return_inverse=True)
            hits, sizes = np.bincount(level, guilty), np.bincount(level)
            cuts = [(hits[::way].cumsum(), sizes[::way].cumsum()) for way in (1, -1)]
            f1s = [2 * hit / (size + guilty.sum()) for hit, size in [*cuts, (hits, sizes)]]
            best.setdefault(field, []).append(np.max(f1s))
    return {field: float(np.mean(each)) for field, each in best.items()}


def fields_of(case):
    payments = case.network.payments()
    fields = {name: [getattr(each, name) for each in payments] for name in payments[0]._fields}
    for name in ("id", "sender", "receiver"):
        fields[name] = [int(each[1:]) for each in fields[name]]
    for end, name in product(("sender", "receiver"), ("kind", "country", "account_age_days")):
        parties = (case.network.entity(getattr(each, end)) for each in payments)
        fields[f"{end} {name}"] = [getattr(party, name) for party in parties]
    return fields


def measure(environment, task, seeds):
    container = CoreContainer()
    runner, names = (
        container.runner(),
        container.policies(),
    )

    def scores(policies):
        return {p.name: float(runner.play(task, p, seeds).scores.mean()) for p in policies}

    named = ["heuristic", *environment.other_baselines, "random"]
    row = scores(names.resolve(name, environment) for name in named)
    scripts = [each for each in environment.exploits if task.name in (each.tasks or [task.name])]
    row |= scores(RulePolicy(each.kind, each.make_rule) for each in scripts)
    if task.name in ORACLES:
        dice = map(container.randomness().dice, seeds.tolist())
        row["oracle"] = float(np.mean([oracle_score(task, each) for each in dice]))
    if environment.name == "forensics":
        f1s = best_threshold_f1(task, seeds.tolist(), container.randomness())
        field = max(f1s, key=f1s.get)
        return row | {f"F1 of the best threshold ({field})": f1s[field]}
    constant = scores(constants(environment.codec))
    best = max(constant, key=constant.get)
    return row | {f"best constant ({best})": constant[best]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=500)
    parser.add_argument("--env", choices=DESKS)
    parser.add_argument("--task")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    seeds, report = FIRST_SEED + np.arange(arguments.episodes), {}
    for environment in (
        each for each in ENVIRONMENTS if each.name in DESKS and arguments.env in (None, each.name)
    ):
        for task in (each for each in environment.tasks if arguments.task in (None, each.name)):
            row = report[f"{environment.name} {task.name}"] = measure(environment, task, seeds)
            if not arguments.json:
                lines = (f"  {score:.3f}  {name}" for name, score in row.items())
                print(f"{environment.name} {task.name}", *lines, sep="\n", flush=True)
    if arguments.json:
        print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
