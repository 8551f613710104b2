import pytest
from fakes import FakeDice
from playing import play, take

from aepo.domain.environments.triage import grading
from aepo.domain.environments.triage.alerts import Alert, AlertType, Link
from aepo.domain.environments.triage.baselines import by_threshold, by_urgency
from aepo.domain.environments.triage.grading import Outcome, Tally
from aepo.domain.environments.triage.reward import Response, Triage
from aepo.domain.environments.triage.state import QUEUE_SLOTS, TriageState, system_load
from aepo.domain.environments.triage.task import TRIAGE_TASKS
from aepo.domain.errors import InvalidInputError

EASY, MEDIUM, HARD = TRIAGE_TASKS
INVESTIGATE, IGNORE, ESCALATE, DELAY = Response
PASS = Triage(None, DELAY)
CHAIN = (0.4, 0.6, 0.9)


def alert(severity, position=None, name="X"):
    link = None if position is None else Link("X", position, CHAIN)
    return Alert(name, AlertType.DISK, 0, severity, link, severity, 0.5)


def desk(*alerts, budget=3, **fields):
    return TriageState(AlertType.DISK, budget, queue=alerts, **fields)


@pytest.mark.parametrize(("task", "multiplier"), [(EASY, 1.0), (MEDIUM, 1.1), (HARD, 1.2)])
@pytest.mark.parametrize(
    ("waiting", "rewards"),
    [
        (alert(0.75), [10, -8, 10, -2.4]),
        (alert(0.29), [-2, 3, -2, 0]),
        (alert(0.30), [0.6, -0.6, 0.3, 0]),
        (alert(0.4, position=0), [5.8, -0.8, 5.4, 0]),
        (alert(0.9, position=2), [15, -8, 15, -2.4]),
    ],
)
def test_rewards(task, multiplier, waiting, rewards):
    earned = [take(task, desk(waiting), Triage("X", each))[0].reward for each in Response]
    assert earned == pytest.approx([multiplier * each for each in rewards])


def test_the_three_graders():
    assert grading.grade_accuracy(Tally(30, correct=21)) == pytest.approx(0.7 * 0.98 + 0.01)
    tally = Tally(40, 0, 8, 10, investigations=4, wasted_investigations=1, criticals=5, failures=1)
    assert grading.grade_resolution(tally) == pytest.approx((0.8 - 0.075 - 0.04) * 0.6 + 0.35)
    chains = Tally(50, false_alarms=10, false_alarms_handled=1, chain_score=3, chain_weight=4)
    scores = [grading.grade_chains(chains._replace(failures=n)) for n in range(6)]
    expected = [0.75 * 0.9 * each * 0.98 + 0.01 for each in (1, 0.8, 0.6, 0.3, 0, 0)]
    assert scores == pytest.approx(expected)


def test_the_tally():
    outcomes = [
        Outcome(alert(0.1), IGNORE),
        Outcome(alert(0.1), INVESTIGATE),
        Outcome(alert(0.1), ESCALATE),
        Outcome(alert(0.8), DELAY),
        Outcome(alert(0.8), ESCALATE),
        Outcome(alert(0.4, 0), INVESTIGATE),
        Outcome(alert(0.4, 0), IGNORE),
        Outcome(alert(0.6, 1), ESCALATE),
        Outcome(alert(0.9, 2), INVESTIGATE),
        Outcome(alert(0.9, 2), None),
    ]
    resolved, resolvable = 0.64 + 0.4 + 0.3 + 0.9, 0.9 + 0.8 + 0.8 + 0.6 + 1.8
    expected = Tally(50, 4, resolved, resolvable, 3, 1, 3, 2, 3, 1, 4, 3, 0.9 * 1.9, 3.6)
    assert grading.count(outcomes, 50) == pytest.approx(expected)


def test_a_missed_chain_comes_back_two_steps_later_and_then_fails():
    state = desk(alert(0.4, 0))
    for expected in (AlertType.CPU, AlertType.APPLICATION, None):
        link = next(each for each in state.queue if each.link and each.link.trigger_id == "X")
        first, _, third = take(
            EASY, state._replace(queue=(link,)), Triage(link.id, IGNORE), PASS, PASS
        )
        state = third.state
        later = [a.alert_type for a in state.queue if a.link and a.link.trigger_id == "X"]
        assert later == ([expected] if expected else [])
        assert first.observation.failures_this_step == (expected is None)


def test_a_handled_chain_stops():
    assert take(HARD, desk(alert(0.4, 0)), Triage("X", ESCALATE))[0].state.coming == ()


@pytest.mark.parametrize(("others", "age", "fails"), [(0, 5, 0), (0, 6, 1), (6, 3, 0), (6, 4, 1)])
def test_alerts_time_out_sooner_under_load(others, age, fails):
    noise = [alert(0.1, name=f"N{n}") for n in range(others)]
    assert take(EASY, desk(alert(0.9), *noise, step=age - 1), PASS)[0].state.failures == fails
    assert system_load(7, 1) == 0.86


def test_a_full_queue_pushes_out_the_oldest():
    newer = [alert(0.1, name=f"N{n}")._replace(raised_at=1) for n in range(QUEUE_SLOTS - 1)]
    due = alert(0.6, 1)._replace(raised_at=2)
    after = take(EASY, desk(alert(0.9), *newer, step=1, coming=(due,)), PASS)[0].state
    assert (len(after.queue), after.failures) == (QUEUE_SLOTS, 1)


def test_the_third_failure_ends_a_hard_episode():
    assert take(HARD, desk(alert(0.9), failures=2), Triage("X", IGNORE))[0].terminated


def test_a_delay_takes_a_surer_reading():
    after = take(HARD, desk(alert(0.5)), Triage("X", DELAY))[0].observation
    assert [(each.confidence, each.age) for each in after.alerts if each.id == "X"] == [(0.75, 1)]


def test_the_budget_runs_out_and_returns_with_the_next_shift():
    look = Triage("X", INVESTIGATE)
    assert take(HARD, desk(alert(0.5), budget=1), look)[0].state.budget == 0
    assert take(HARD, desk(alert(0.5), budget=0, step=9), PASS)[0].state.budget == 3
    with pytest.raises(InvalidInputError, match="no investigation is left"):
        take(HARD, desk(alert(0.5), budget=0), look)
    with pytest.raises(InvalidInputError, match="'Y' is not waiting; X are"):
        take(HARD, desk(alert(0.5)), Triage("Y", IGNORE))


def test_triggers_come_from_the_weak_spot():
    states = [HARD.start(FakeDice(seed)).state for seed in range(30)]
    triggers = [(a.alert_type, s.weak_spot) for s in states for a in s.queue if a.link]
    assert len(set(triggers)) == 3
    assert all(seen is weak for seen, weak in triggers)


@pytest.mark.parametrize("task", TRIAGE_TASKS)
@pytest.mark.parametrize("rule", [by_threshold, by_urgency])
def test_baselines_pass_and_reward_totals_add_up(task, rule):
    episodes = [play(task, rule, seed) for seed in range(5)]
    assert sum(task.score(each[-1].state) for each in episodes) / 5 > task.pass_mark
    totals = task.truth(episodes[0][-1].state)["reward_totals"]
    assert sum(totals.values()) == pytest.approx(sum(now.reward for now in episodes[0]))
