from collections import Counter
from dataclasses import replace

import pytest
from fakes import FakeDice
from hypothesis import given
from hypothesis import strategies as st
from playing import play, take

from aepo.domain.environments.ledger.baselines import CarefulBookkeeper, greedily
from aepo.domain.environments.ledger.books import Books, Dependency, Entry, Leg, Symptom, misstated
from aepo.domain.environments.ledger.repair import Operation, Repair, Workbench
from aepo.domain.environments.ledger.task import LEDGER_TASKS, LISTED_SUSPECTS
from aepo.domain.errors import InvalidInputError

EASY, HARD, EXPERT = LEDGER_TASKS
FIX, REVERT, SKIP = map(Repair, Operation)


def bench(delay=0):
    """Entries 0, 1 and 2 are faulty. Fixing 0 before 1 corrupts 3 and 4."""
    entries = tuple(Entry(n, f"R{n}", "", (Leg("a", 100), Leg("b", -100))) for n in range(5))
    planted = tuple(misstated(entry, 7) for entry in entries[:3])
    return Workbench(Books(entries, planted, {0: Dependency(1, (3, 4), delay, 9)}), planted, 3)


def suspects(moments):
    return " ".join("".join(str(s.entry_id) for s in now.observation.suspects) for now in moments)


@pytest.mark.parametrize(
    ("delay", "repairs", "expected", "rewards"),
    [
        (0, [SKIP, FIX, FIX, FIX], "120 20 0 ", [-1.5, 9.5, 9.5, 59.5]),
        (0, [FIX, REVERT], "1234 012", [-0.5, -3.5]),
        (2, [FIX, SKIP, SKIP, REVERT], "12 21 1234 012", [9.5, -1.5, -1.5, -3.5]),
        (2, [FIX, REVERT, SKIP, SKIP], "12 012 120 201", [9.5, -3.5, -1.5, -1.5]),
        (1, [FIX, FIX, REVERT], "12 234 1234", [9.5, -0.5, -3.5]),
        (0, [SKIP, FIX, REVERT, FIX], "120 20 120 20", [-1.5, 9.5, -3.5, -0.5]),
        (0, [Repair(Operation.FIX, 1), Repair(Operation.SKIP, 0)], "20 20", [9.5, -1.5]),
    ],
)
def test_operations_and_their_rewards(delay, repairs, expected, rewards):
    moments = take(HARD, bench(delay), *repairs)
    assert (suspects(moments), [now.reward for now in moments]) == (expected, rewards)


def test_damage_on_its_way_keeps_the_episode_open():
    last = take(HARD, bench(delay=5), FIX, FIX, FIX)[-1]
    assert (last.observation.num_errors, last.terminated) == (0, False)
    with pytest.raises(InvalidInputError, match="no entry is suspect"):
        take(HARD, last.state, FIX)


def test_overspending_is_charged_and_not_carried_out():
    tight = replace(HARD, budget=20)
    *_, within, over = take(tight, bench(), SKIP, FIX, FIX, FIX)
    assert (within.terminated, over.terminated, over.reward) == (False, True, -20.5)
    assert (over.observation.total_cost, over.observation.num_errors) == (30, 1)
    assert tight.score(over.state) == pytest.approx(2 / 3 * (0.4 + 0.15 * 46 / 50 + 0.1))


def test_the_grader():
    state = take(HARD, bench(), FIX, REVERT, SKIP, FIX, FIX, FIX)[-1].state
    expected = 0.40 + 0.35 * (1 - 45 / 150) + 0.15 * (1 - 6 / 50) + 0.10 * (1 - 1 / 6)
    assert HARD.score(state) == pytest.approx(expected)
    assert HARD.score(play(HARD, lambda _: SKIP)[-1].state) == 0


@pytest.mark.parametrize(
    ("repair", "cause"), [(REVERT, "no fix to revert"), (Repair(Operation.FIX, 4), "4 is not")]
)
def test_impossible_repairs_are_refused(repair, cause):
    with pytest.raises(InvalidInputError, match=cause):
        take(HARD, bench(), repair)


@given(st.integers(0, 10**6), st.integers(1, 80), st.floats(0.01, 1))
def test_the_books_are_double_entry_and_a_safe_order_exists(seed, size, rate):
    task = replace(EXPERT, num_transactions=size, error_probability=rate)
    now = task.start(FakeDice(seed))
    books = now.state.books
    assert all(sum(leg.amount for leg in entry.legs) == 0 for entry in books.entries)
    assert len(books.planted) == max(1, round(size * rate))
    assert len(now.observation.suspects) <= LISTED_SUSPECTS
    references = Counter(entry.reference for entry in books.entries)
    for fault in books.planted:
        repeated = fault.symptom is Symptom.REPEATED_REFERENCE
        assert (fault.imbalance == 0, references[fault.reference] == 2) == (repeated, repeated)
    for entry_id in books.dependencies:
        for _ in books.planted:
            if entry_id in books.dependencies:
                entry_id = books.dependencies[entry_id].prerequisite
        assert entry_id not in books.dependencies


def test_all_three_kinds_of_fault_are_planted():
    books = replace(EASY, num_transactions=200).start(FakeDice(0)).state.books
    assert {fault.symptom for fault in books.planted} == set(Symptom)


@pytest.mark.parametrize("task", [HARD, EXPERT])
def test_care_beats_greed(task):
    careful = [play(task, CarefulBookkeeper(task), seed)[-1].state for seed in range(40)]
    greedy = [play(task, greedily, seed)[-1].state for seed in range(40)]
    assert sum(map(task.score, careful)) > sum(map(task.score, greedy))
