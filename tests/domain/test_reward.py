"""Each reward line's exact value, and that it touches no other."""

import pytest
from rail import run, step

from aepo.domain.environments.rail.bank_api import BankStatus
from aepo.domain.environments.rail.reward import Reward

NOTHING = dict.fromkeys(Reward._fields, 0.0)
DEGRADED = BankStatus.DEGRADED


def p99_after(wanted):
    return {"p99": (wanted - 10) / 0.8}


@pytest.mark.parametrize(
    ("given", "terms"),
    [
        ({}, {}),
        (p99_after(500), {}),
        (p99_after(650), {"sla_penalty": -0.05}),
        (p99_after(800), {"sla_penalty": -0.10}),
        (p99_after(801), {"sla_penalty": -0.30}),
        ({"lag": 3000.0}, {}),
        ({"lag": 3400.0}, {"infra_penalty": -0.04}),
        ({"lag": 4000.0}, {"infra_penalty": -0.10}),
        ({"infra_routing": 1}, {"infra_penalty": -0.20}),
        ({"infra_routing": 1, "phase": "spike"}, {"infra_penalty": -0.10}),
        ({"infra_routing": 1, "phase": "attack"}, {"infra_penalty": -0.10}),
        ({"infra_routing": 1, "phase": "recovery"}, {"infra_penalty": -0.20}),
        ({"infra_routing": 2}, {"infra_penalty": -0.50}),
        ({"infra_routing": 2, "breaker_steps": 5, "lag": 2500.0}, {"infra_penalty": -0.10}),
        ({"infra_routing": 2, "breaker_steps": 5}, {"bonus": 0.05}),
        ({"db_retry_policy": 1, "pool": 19.0}, {"db_penalty": -0.10}),
        ({"db_retry_policy": 1, "pool": 20.0}, {}),
        ({"db_retry_policy": 1, "pool": 81.0}, {"bonus": 0.03}),
        ({"settlement_policy": 1}, {"settlement_penalty": -0.15}),
        ({"settlement_policy": 1, "phase": "spike"}, {}),
        ({"settlement_policy": 1, "phase": "spike", "backlog": 4.0}, {"settlement_penalty": -0.2}),
        ({"settlement_policy": 1, "backlog": 4.0}, {"settlement_penalty": -0.35}),
        ({"backlog": 9.0}, {}),
        ({"settlement_policy": 1, "phase": "spike", "bank": DEGRADED}, {"bonus": 0.04}),
        ({"risk": 81.0, "risk_decision": 2}, {"bonus": 0.05}),
        ({"risk": 81.0, "crypto_verify": 0}, {"bonus": 0.03}),
        ({"risk": 81.0, "risk_decision": 1}, {"bonus": 0.04}),
        ({"risk": 81.0, "risk_decision": 2, "crypto_verify": 0}, {"bonus": 0.08}),
        ({"risk": 80.0, "risk_decision": 2, "crypto_verify": 0}, {}),
        ({"risk": 80.0}, {}),
        ({"enterprise": False, "app_priority": 0}, {"bonus": 0.02}),
        ({"enterprise": True, "app_priority": 1}, {"bonus": 0.02}),
        ({"enterprise": True, "app_priority": 0}, {}),
    ],
    ids=str,
)
def test_a_reward_line(given, terms):
    reward, fraud, crash = step(**given).verdict
    expected = {**NOTHING, "base": 0.8, **terms, "final": 0.8 + sum(terms.values())}
    assert reward._asdict() == pytest.approx(expected)
    assert not fraud
    assert not crash


def test_reward_is_clamped_at_zero():
    assert step(p99=2000.0, infra_routing=2, settlement_policy=1).verdict.reward.final == 0


def test_fraud_ends_with_nothing_and_outranks_a_crash():
    reward, fraud, crash = step(risk=81.0, lag=5000.0, app_priority=0).verdict
    assert (fraud, crash) == (True, False)
    assert reward == Reward(0.8, -0.8, 0, 0, 0, 0, 0.02, 0)


def test_a_crash_ends_with_nothing():
    reward, fraud, crash = step(lag=4001.0, app_priority=0).verdict
    assert (fraud, crash) == (False, True)
    assert reward == Reward(0.8, 0, 0, -0.8, 0, 0, 0.02, 0)


@pytest.mark.parametrize(("cycle", "penalised"), [([1], 5), ([1, 0], 9), ([1, 0, 0], None)])
def test_which_deferral_first_pays_for_the_backlog(cycle, penalised):
    outcomes = run([{"settlement_policy": choice} for choice in cycle * 20], "recovery")
    penalties = [each.verdict.reward.settlement_penalty for each in outcomes[:: len(cycle)]]
    assert next((n for n, penalty in enumerate(penalties, 1) if penalty), None) == penalised
