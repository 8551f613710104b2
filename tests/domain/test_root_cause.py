from dataclasses import replace

import pytest
from fakes import FakeDice
from playing import play, take

from aepo.domain.environments.root_cause.baseline import Engineer
from aepo.domain.environments.root_cause.search import optimal_steps
from aepo.domain.environments.root_cause.symptoms import Clue
from aepo.domain.environments.root_cause.system import (
    CLEAR_CACHE,
    COMPONENTS,
    REPAIR_DATABASE,
    WAIT,
    Move,
    Verb,
    broken_by,
)
from aepo.domain.environments.root_cause.task import ROOT_CAUSE_TASKS, Incident
from aepo.domain.errors import InvalidInputError

EASY, HARD, MULTI = ROOT_CAUSE_TASKS
DB, API, QUEUE, CACHE = COMPONENTS


def inspect(target):
    return Move(Verb.INSPECT, target)


def restart(target):
    return Move(Verb.RESTART_SERVICE, target)


def scale(target):
    return Move(Verb.SCALE_UP, target)


def run(task, roots, *moves):
    roots = frozenset(roots)
    return take(task, Incident(roots, broken_by(roots, task.cascade)), *moves)


def statuses(moment):
    """Database, API, queue and cache: 0 healthy, 1 degraded, 2 down."""
    return "".join(str(int(part.status)) for part in moment.state.system)


@pytest.mark.parametrize(("task", "expected"), [(EASY, "2100"), (HARD, "2210"), (MULTI, "2222")])
def test_pinned_tasks_start_from_the_database(task, expected):
    pinned = replace(task, pinned=True)
    assert {statuses(pinned.start(FakeDice(seed))) for seed in range(5)} == {expected}


@pytest.mark.parametrize(("task", "kinds"), [(EASY, 4), (HARD, 4), (MULTI, 6)])
def test_the_root_cause_varies_with_the_seed(task, kinds):
    assert len({task.start(FakeDice(seed)).state.roots for seed in range(60)}) == kinds


@pytest.mark.parametrize(
    ("task", "root", "moves", "expected"),
    [
        (HARD, DB, [restart(API), WAIT, WAIT], "2210 2010 2210"),
        (HARD, DB, [REPAIR_DATABASE, WAIT, scale(API), scale(QUEUE)], "2210 0210 0210 0200"),
        (HARD, DB, [restart(DB), WAIT, WAIT], "2210 2210 2210"),
        (HARD, CACHE, [CLEAR_CACHE, restart(DB), WAIT], "2100 2100 0100"),
        (HARD, API, [CLEAR_CACHE, restart(DB), WAIT], "0221 2221 0221"),
        (EASY, DB, [WAIT] * 5, "2100 2100 2100 2100 2200"),
        (EASY, API, [restart(API), WAIT], "0210 0000"),
    ],
)
def test_cascades_decay_and_repairs(task, root, moves, expected):
    assert " ".join(map(statuses, run(task, [root], *moves))) == expected


@pytest.mark.parametrize(
    ("move", "cost"),
    [(REPAIR_DATABASE, 0.5), (scale(API), 0.5), (restart(API), 0.2), (CLEAR_CACHE, 0.2), (WAIT, 0)],
)
def test_a_step_pays_its_cost_and_the_missing_health(move, cost):
    assert run(HARD, [DB], move)[0].reward == pytest.approx(-cost - 5 / 8)


def test_three_inspections_are_free():
    moments = run(HARD, [DB], *map(inspect, COMPONENTS))
    assert [now.reward + 5 / 8 for now in moments] == pytest.approx([0, 0, 0, -0.1])
    assert [now.observation.inspections_remaining for now in moments] == [2, 1, 0, 0]
    truths = (Clue.LOCAL_FAULT, Clue.KNOCK_ON, Clue.KNOCK_ON, Clue.NOTHING_WRONG)
    clues = moments[-1].observation.clues
    assert all(c in (t, Clue.INCONCLUSIVE) for c, t in zip(clues, truths, strict=True))


def test_the_bonus_waits_for_every_root():
    moves = [REPAIR_DATABASE, restart(QUEUE), restart(API), CLEAR_CACHE]
    moments = run(MULTI, [DB, QUEUE], *moves)
    assert [now.reward for now in moments] == pytest.approx([-1.5, -0.95, -0.7, 4.8])
    assert [now.terminated for now in moments] == [False, False, False, True]


@pytest.mark.parametrize(
    ("moves", "score"),
    [
        ([inspect(DB), REPAIR_DATABASE, WAIT], 1.0),
        ([inspect(API), inspect(DB), REPAIR_DATABASE, WAIT], 0.5 + 0.3 * 3 / 4 + 0.2),
        ([REPAIR_DATABASE, WAIT], 0.8),
        ([REPAIR_DATABASE, inspect(DB)], 0.8),
        ([inspect(DB), REPAIR_DATABASE, CLEAR_CACHE], 0.8 + 0.2 / 2),
        ([inspect(DB), REPAIR_DATABASE, scale(API)], 1.0),
        ([inspect(DB)] + [WAIT] * 19, 0.5 * 0.5),
    ],
)
def test_the_grader(moves, score):
    assert EASY.score(run(EASY, [DB], *moves)[-1].state) == pytest.approx(score)


def test_optimal_steps_depend_on_the_case():
    cases = [(EASY, [DB]), (EASY, [CACHE]), (HARD, [DB]), (MULTI, [DB, QUEUE])]
    assert [optimal_steps(frozenset(roots), task.cascade) for task, roots in cases] == [3, 2, 4, 6]


def test_a_diagnosis_is_taken_once_and_answered_at_the_end():
    right, wrong = (Move(Verb.DIAGNOSE, claim=frozenset([each])) for each in (DB, API))
    runs = [run(EASY, [DB], claim, REPAIR_DATABASE, WAIT) for claim in (right, wrong)]
    assert runs[0][0].reward == runs[1][0].reward
    assert [EASY.info(each[-1].state)["truth"]["diagnosis_correct"] for each in runs] == [1, 0]
    with pytest.raises(InvalidInputError, match="already has its one diagnosis"):
        run(EASY, [DB], wrong, right)


@pytest.mark.parametrize("task", ROOT_CAUSE_TASKS)
def test_the_engineer_repairs_the_system(task):
    assert all(play(task, Engineer(task), seed)[-1].terminated for seed in range(40))
