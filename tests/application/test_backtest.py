import numpy as np
import pytest
from fakes import RAIL, FakeDice
from hypothesis import given
from hypothesis import strategies as st
from telemetry import HEURISTIC, recording

from aepo.adapters.simulation.randomness import SeededDice
from aepo.application.rail.backtest import training_tasks
from aepo.application.rail.backtest.findings import findings
from aepo.application.rail.backtest.simulate import backtest
from aepo.application.rail.backtest.windows import recover
from aepo.application.research.policies.baselines import ConstantPolicy
from aepo.domain.environments.rail.decisions import ALL_DECISIONS, DECISION_BY_NUMBERS
from aepo.domain.errors import InvalidInputError

IDLE = DECISION_BY_NUMBERS[0, 1, 0, 0, 0, 2]


def report(past, *policies):
    return findings(past, backtest(past, policies))


def test_arrivals_are_the_change_in_lag_net_of_what_was_done():
    throttle, breaker = (2, 0, 1, 0, 0, 0), (0, 1, 2, 0, 0, 0)
    past = recover(recording(kafka_lag=[1000] * 4, actions=[throttle, IDLE, breaker, IDLE]))
    assert past.arrivals[:3].tolist() == [-250, 100 + 150, 100 + 150 + 500]


def test_a_stated_default_stands_in_for_the_log():
    default = DECISION_BY_NUMBERS[0, 0, 0, 0, 0, 0]
    past = recover(recording(kafka_lag=[500, 500]), default)
    assert past.arrivals[0] == -150
    assert "taken to be Approve, FullVerify" in report(past)["assumptions"][2]


@given(
    st.lists(st.tuples(st.integers(0, 6000), st.sampled_from(ALL_DECISIONS)), min_size=2),
    st.integers(1, 8),
)
def test_the_logged_actions_reproduce_the_lag_whatever_the_window(rows, window):
    lags, actions = zip(*rows, strict=True)
    past = recover(recording(kafka_lag=lags, actions=actions), None, window)
    assert backtest(past, [])[0].lag.tolist() == pytest.approx(lags, abs=1e-6)


def test_another_policy_meets_the_same_arrivals():
    past = recover(recording(kafka_lag=[1000, 1500, 2000, 2500]))
    _, run = backtest(past, [ConstantPolicy(RAIL.codec, (0, 1, 1, 0, 0, 2))])
    assert run.lag.tolist() == [1000, 1500, 1850, 2200]
    assert run.tally.reward == pytest.approx(3 * 0.6, abs=0.002)


def test_gaps_stale_rows_and_windows_restart_from_the_recorded_state():
    times = [*range(0, 600, 30), *range(5000, 5300, 30), 9000]
    past = recover(recording(times=times, kafka_lag=[*[2000] * 30, None]), None, 15)
    assert [window[:2] for window in past.windows] == [(0, 15), (15, 4), (20, 9)]
    found = report(past, HEURISTIC)
    assert (found["recording"]["steps"], found["recording"]["gaps"]) == (28, 2)
    for words in ("2 gaps", "stale: 1 reading", "each 15 steps (1 time"):
        assert any(words in warning for warning in found["warnings"])


def test_a_recorded_crash_is_named_and_a_better_policy_avoids_it():
    lags = [*range(2400, 4500, 100), 3000]
    found = report(recover(recording(kafka_lag=lags)), HEURISTIC)
    assert [(each["crashes"], each["steps_past_crash_line"]) for each in found["results"]] == [
        (1, 4),
        (0, 0),
    ]
    assert "passes the crash line at 1970-01-01 00:08:30 UTC" in found["warnings"][0]


def test_a_lag_on_another_scale_and_repeated_times_are_pointed_out():
    found = report(recover(recording(times=[0, 0, 30], kafka_lag=[9e5, 8e5, 0])))
    assert "critical" in found["warnings"][0]
    assert "time repeats in 1 reading" in found["warnings"][2]


def test_one_reading_is_no_backtest_and_a_few_are_no_training():
    with pytest.raises(InvalidInputError, match="no step to simulate"):
        recover(recording(kafka_lag=[1]))
    with pytest.raises(InvalidInputError, match="training needs 50"):
        training_tasks.training_and_held_out(recover(recording(kafka_lag=[1] * 50)))


def test_training_windows_follow_the_recording_and_never_reach_its_end():
    risk = np.arange(501) / 10
    signals = {"risk_score": risk, "db_connection_pool": risk, "bank_api_status": risk // 1 % 3}
    past = recover(recording(kafka_lag=[100] * 501, **signals))
    training, held_out = training_tasks.training_and_held_out(past)
    openings = set()
    for seed in range(20):
        now = training.start(dice := SeededDice(seed))
        openings.add(row := round(now.observation.risk_score * 10))
        lag = now.state.truth.kafka_lag
        while not (now := training.step(now.state, IDLE, dice)).truncated:
            row, truth = row + 1, now.state.truth
            assert (truth.risk_score, truth.kafka_lag) == (risk[row], lag)
            assert truth.db_connection_pool == pytest.approx(risk[row])
            assert truth.bank_api_status == risk[row] // 1 % 3
        assert row < 400
    assert len(openings) > 15
    assert held_out.start(FakeDice(0)).observation.risk_score == 40


def test_a_long_recording_is_sampled_in_whole_windows(monkeypatch):
    monkeypatch.setattr(training_tasks, "MOST_STEPS", 200)
    past = recover(recording(kafka_lag=[100] * 1001, risk_score=np.arange(1001) / 10))
    risks = [
        phase.risk.low for phase in training_tasks.training_and_held_out(past)[0].scenario.phases
    ]
    assert risks == [row / 10 for row in (*range(100), *range(700, 800))]


@pytest.mark.parametrize(("p99", "breaches"), [(50, 0), (900, 29)])
def test_a_p99_that_the_rules_cannot_explain_is_warned_of(p99, breaches):
    found = report(recover(recording(kafka_lag=[0] * 30, rolling_p99=[p99] * 30)))
    assert found["recording"]["sla_breach_steps"] == breaches
    assert ["29 steps in SLA breach" in it for it in found["warnings"]] == [True] * bool(breaches)


def test_training_pays_nothing_for_an_assumed_tier():
    task, _ = training_tasks.training_and_held_out(recover(recording(kafka_lag=[100] * 60)))
    now = task.start(dice := SeededDice(0))
    favour_upi = DECISION_BY_NUMBERS[0, 1, 0, 0, 0, 0]
    assert task.step(now.state, favour_upi, dice).reward == pytest.approx(0.8)


def test_a_crash_at_the_start_is_taken_over_and_one_of_its_own_making_is_not():
    idle = ConstantPolicy(RAIL.codec, IDLE)
    _, begun = report(recover(recording(kafka_lag=[4500, 4400, 3000])), idle)["results"]
    assert (begun["crashes"], begun["inherited_crash_steps"], begun["peak_lag"]) == (0, 2, 3000)
    past = recover(recording(kafka_lag=[3000, 4100, 4500, 4600, 100]), None, 2)
    replay, own = report(past, idle)["results"]
    assert {**own, "policy": replay["policy"]} == replay


def test_a_risk_that_looks_like_a_probability_is_warned_of():
    found = report(recover(recording(kafka_lag=[0, 0], risk_score=[0.1, 0.95])))
    assert 'unit = "fraction"' in found["warnings"][0]
