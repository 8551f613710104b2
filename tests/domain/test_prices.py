import math
from dataclasses import replace

import numpy as np
import pytest
from fakes import FakeDice
from rail import NO_TIDE, decide, step

from aepo.domain.environments.core.task import Ratio
from aepo.domain.environments.rail.classic import HARD
from aepo.domain.environments.rail.priced import MIXED, PRICED_RULES, PRICED_TASKS
from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.numbers import Range

RULES = PRICED_RULES._replace(diurnal=NO_TIDE.diurnal)


@pytest.mark.parametrize("risk", [10.0, 75.0, 90.0])
@pytest.mark.parametrize(
    ("risk_decision", "crypto_verify", "lost", "through"),
    [(0, 0, 0, 0.4), (1, 0, 1, 0), (1, 1, 1, 0), (2, 1, 0.15, 0.1), (2, 0, 0.15, 0.04)],
)
def test_expected_losses_replace_the_risk_bonuses(
    risk, risk_decision, crypto_verify, lost, through
):
    p = 1 / (1 + math.exp(-(risk - 75) / 8))
    reward = step(
        rules=RULES, risk=risk, risk_decision=risk_decision, crypto_verify=crypto_verify
    ).verdict.reward
    assert reward.decline_penalty == pytest.approx(-0.4 * (1 - p) * lost)
    assert reward.fraud_penalty == pytest.approx(-0.8 * p * through)
    assert reward.final == pytest.approx(0.8 + reward.decline_penalty + reward.fraud_penalty)


def test_an_unverified_approval_pays_in_full_and_can_still_end_the_episode():
    assert step(rules=RULES, risk=75.0).verdict.reward.fraud_penalty == -0.4
    assert step(rules=RULES, risk=81.0).verdict.reward.fraud_penalty == -0.8


def play(task, seed, decision):
    dice = FakeDice(seed)
    moments = [task.start(dice)]
    while not (moments[-1].terminated or moments[-1].truncated):
        moments.append(task.step(moments[-1].state, decision, dice))
    return moments


def test_outcomes_are_tallied_over_an_episode_of_any_length():
    task = PRICED_TASKS[2]
    task = task.__class__(**vars(task) | {"scenario": task.scenario._replace(steps=300)})
    moments = play(task, 1, decide(risk_decision=2, infra_routing=2))
    truths = [moment.state.truth for moment in moments[1:]]
    measures = {
        name: part / whole for name, (part, whole) in task.measures(moments[-1].state).items()
    }
    assert len(truths) == 300
    assert measures["honest_served_share"] == pytest.approx(0.85)
    assert measures["fraud_through_share"] == pytest.approx(0.1)
    assert measures["sla_breach_steps"] == sum(truth.rolling_p99 > 800 for truth in truths) > 0
    assert measures["peak_lag"] == max(truth.kafka_lag for truth in truths)
    assert task.info(moments[-1].state)["reward_breakdown"]["decline_penalty"] < 0


def test_a_priced_task_is_not_passed_by_turning_low_risk_payments_away():
    for task in PRICED_TASKS:
        assert not task.job_was_done({"low_risk_approved_share": Ratio(49, 100)})
        assert task.job_was_done({"low_risk_approved_share": Ratio(50, 100)})
    assert HARD.job_was_done({"low_risk_approved_share": Ratio(0, 100)})


def test_mixed_covers_the_signals_and_its_risk_gives_no_phase_away():
    moments = [
        m for seed in range(60) for m in play(MIXED, seed, decide(risk_decision=1, infra_routing=2))
    ]
    seen = np.array([moment.observation for moment in moments]) / FULL_SCALE
    assert seen.min(axis=0).max() < 0.05
    assert np.delete(seen.max(axis=0), 4).min() > 0.9
    for phase in range(len(MIXED.phase_names)):
        risks = [
            m.observation.risk_score for m in moments if m.state.rail.world.schedule.phase == phase
        ]
        assert min(risks) < 5
        assert max(risks) > 95


def test_a_steps_costs_are_the_fraud_let_through_the_breach_and_the_customer_lost():
    slow = HARD.scenario._replace(start=HARD.scenario.start._replace(p99=Range(2000.0, 2000.0)))
    for task, breach in [(HARD, 0.0), (replace(HARD, scenario=slow), 1.0)]:
        first = task.start(dice := FakeDice(0))
        assert task.costs(first.state) == {"fraud": 0, "breaches": 0, "lost_customers": 0}
        chance = 1 / (1 + math.exp((75 - first.observation.risk_score) / 8))
        after = task.step(first.state, decide(risk_decision=2), dice)
        assert task.costs(after.state) == pytest.approx(
            {"fraud": chance * 0.1, "breaches": breach, "lost_customers": (1 - chance) * 0.15}
        )
