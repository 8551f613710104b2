"""The four desks' CPU time against CartPole's, and at ten times their usual size.

python benchmarks/desks.py
"""

import tracemalloc
from functools import partial
from itertools import count
from time import process_time

import gymnasium
import numpy as np
from timing import compare

import aepo  # noqa: F401
from aepo.adapters.environments.forensics.registration import FORENSICS
from aepo.adapters.environments.ledger.registration import LEDGER
from aepo.adapters.environments.root_cause.registration import ROOT_CAUSE
from aepo.adapters.environments.triage.registration import TRIAGE
from aepo.domain.environments.forensics.analysis import Pattern, analyse
from aepo.entrypoints.wiring import CoreContainer

STEPS = 500
DESKS = (TRIAGE, ROOT_CAUSE, LEDGER, FORENSICS)
TEN_TIMES = (
    (LEDGER, {"num_transactions": 600, "budget": 2000, "max_steps": 1000}),
    (FORENSICS, {"num_entities": 800}),
)


def random_steps(gym_id, **options):
    """Possible actions, drawn beforehand, with the resets that they lead to."""
    env, actions = gymnasium.make(gym_id, **options), []
    env.action_space.seed(0)

    def work():
        _, info = env.reset(seed=0)
        for step in range(STEPS):
            if step == len(actions):
                actions.append(env.action_space.sample(info.get("action_mask")))
            *_, terminated, truncated, info = env.step(actions[step])
            if terminated or truncated:
                _, info = env.reset()

    work()
    return work


def heuristic_episode(environment, options):
    """Each call plays the next seed, and returns its number of steps."""
    task = environment.task(environment.tasks[2].name, options)
    session, seeds = CoreContainer().session(environment), count()

    def work():
        session.reset(task, next(seeds))
        rule = environment.heuristic(task)
        while session.running:
            session.step(rule(session.episode.now.observation))
        return session.episode.steps_taken

    return work


def every_analysis(entities):
    """With the whole network found, starting from the subject's neighbourhood."""
    task = FORENSICS.task("round-trip", {"num_entities": entities})
    case = task.start(CoreContainer().randomness().dice(0)).state.case
    reached, found = [case.subject], {}
    for entity in reached:
        found |= {each.id: each for each in case.network.involving(entity)}
        parties = {party for each in case.network.involving(entity) for party in each[1:3]}
        reached += sorted(parties.difference(reached))
    return lambda: [analyse(each, list(found.values()), task.graphs) for each in Pattern]


def peak_kilobytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1000


def print_growth(name, make_usual, make_large):
    seconds, usual_seconds, ratio = compare(make_large(), make_usual(), process_time)
    usual, large = peak_kilobytes(make_usual()), peak_kilobytes(make_large())
    print(
        f"{name}: {usual_seconds * 1000:.1f} -> {seconds * 1000:.1f} ms (x{1 / ratio:.1f}),"
        f" {usual:,.0f} -> {large:,.0f} kB (x{large / usual:.1f})"
    )


def main():
    cart_pole = random_steps("CartPole-v1")
    for desk in DESKS:
        for task in desk.tasks:
            work = random_steps(desk.gym_id, task=task.name)
            seconds, _, ratio = compare(work, cart_pole, process_time)
            speed = f"{STEPS / seconds:,.0f} steps a second, {ratio:.2f} of CartPole's"
            print(f"{desk.name} {task.name}: {speed}")
    for environment, options in TEN_TIMES:
        usual, large = (partial(heuristic_episode, environment, each) for each in ({}, options))
        steps = [np.mean([work() for _ in range(10)]) for work in (usual(), large())]
        print_growth(f"{environment.name}, {steps[0]:.0f} -> {steps[1]:.0f} steps", usual, large)
    print_growth("all four analyses", partial(every_analysis, 80), partial(every_analysis, 800))


if __name__ == "__main__":
    main()
