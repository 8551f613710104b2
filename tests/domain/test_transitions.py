"""Each transition's exact value. Even luck brings 100 arrivals in the normal phase."""

import math

import pytest
from pytest import approx  # noqa: PT013
from rail import EVEN_LUCK, run, step

from aepo.domain.environments.rail.adversary import AdversaryRules, next_escalation
from aepo.domain.environments.rail.bank_api import BankHabits, BankStatus, next_status
from aepo.domain.environments.rail.classic import PHASE_KINDS
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.signals import NoiseRules, Signals, as_observed

HEALTHY, DEGRADED, DOWN = BankStatus
THROTTLE, BREAK, DEFER = {"infra_routing": 1}, {"infra_routing": 2}, {"settlement_policy": 1}


@pytest.mark.parametrize(
    ("decision", "lag"),
    [
        ({}, 1000),
        ({"crypto_verify": 0}, 1250),
        ({"risk_decision": 2}, 1100),
        ({"risk_decision": 1}, 1000),
        (THROTTLE, 1000),
        (BREAK, 500),
    ],
)
def test_what_each_decision_does_to_the_queue(decision, lag):
    assert step(lag=1000.0, **decision).rail.gateway.lag == lag


def test_lag_is_never_negative():
    assert step("recovery", lag=10.0).rail.gateway.lag == 0


def test_throttling_relieves_the_next_two_steps():
    lags = [each.rail.gateway.lag for each in run([THROTTLE, {}, {}, {}], lag=1000.0)]
    assert lags == [1000, 850, 700, 700]


def test_at_most_four_reliefs_are_queued():
    assert [each.rail.gateway.reliefs for each in run([THROTTLE] * 5)] == [2, 3, 4, 4, 4]


def test_breaker_opens_for_five_steps_then_probes_until_the_lag_is_low():
    outcomes = run([BREAK] * 9, lag=4900.0)
    lags = [each.rail.gateway.lag for each in outcomes]
    assert lags == [4400, 3900, 3400, 2900, 2400, 2150, 1900, 1900, 1400]
    assert [each.rail.gateway.breaker_steps for each in outcomes] == [1, 2, 3, 4, 5, 6, 7, 0, 1]


def test_breaker_stays_half_open_at_exactly_2000():
    assert step(lag=2000.0, breaker_steps=5, **BREAK).rail.gateway.breaker_steps == 6


def test_any_other_routing_resets_the_breaker():
    assert step(breaker_steps=4, **THROTTLE).rail.gateway.breaker_steps == 0


def test_the_tide_is_a_sine_of_the_step():
    outcomes = run([{"rules": Rules()}] * 100, lag=500.0)
    lags = [500.0] + [each.rail.gateway.lag for each in outcomes]
    for t in range(1, 101):
        assert lags[t] - lags[t - 1] == approx(100 * math.sin(2 * math.pi * t / 100), abs=1e-9)


@pytest.mark.parametrize(
    ("given", "latency"),
    [
        ({}, 90),
        ({"bank": DEGRADED}, 110),
        ({"bank": DOWN}, 110),
        ({"lag": 3000.0}, 90),
        ({"lag": 3500.0}, 140),
        ({"pool": 81.0, "db_retry_policy": 1}, 190),
        ({"pool": 80.0, "db_retry_policy": 1}, 90),
        ({"pool": 81.0}, 90),
        ({"entropy": 70.0}, 90),
        ({"entropy": 71.0, "luck": {"spike": 0.25}}, 240),
        ({"luck": {"jitter": 1.0}}, 100),
    ],
)
def test_latency(given, latency):
    assert step(latency=100.0, **given).rail.gateway.latency == approx(latency)


def test_latency_has_a_floor():
    assert step(latency=0.0, luck={"jitter": 0.0}).rail.gateway.latency == 10


@pytest.mark.parametrize(
    ("given", "p99"),
    [({}, 410), ({"bank": DEGRADED}, 614), ({"bank": DEGRADED, **DEFER}, 414)],
)
def test_p99(given, p99):
    assert step(p99=500.0, **given).rail.gateway.p99 == approx(p99)


def test_deferring_builds_a_backlog_that_sync_pays_off_at_half_the_rate():
    gateways = [each.rail.gateway for each in run([DEFER, DEFER, *[{}] * 5])]
    assert [each.backlog for each in gateways] == [1, 2, 1.5, 1, 0.5, 0, 0]
    assert [each.deferral_streak for each in gateways][:3] == [1, 2, 0]


def test_entropy_follows_threat_and_the_lag_before_the_step():
    world = step(entropy=40.0, lag=2000.0, crypto_verify=0, luck={"entropy": 0.75}).rail.world
    assert world.entropy == approx(0.7 * 40 + 0.3 * (10 + 15 + 20) + 5)


@pytest.mark.parametrize(
    ("phase", "luck", "pool"),
    [
        ("normal", {"pool": 1.0}, 59),
        ("spike", {}, 56),
        ("spike", {"burst": 0.19}, 70),
        ("attack", {}, 62),
        ("recovery", {"pool": 0.0}, 31),
    ],
)
def test_pool_drifts_to_the_phases_target(phase, luck, pool):
    assert step(phase, pool=50.0, luck=luck).rail.world.pool == approx(pool)


def test_pool_and_entropy_stay_in_range():
    luck = {"pool": 1.0, "entropy": 1.0, "burst": 0.0}
    world = step("spike", pool=100.0, entropy=100.0, lag=9000.0, luck=luck).rail.world
    assert (world.pool, world.entropy) == (100, 100)


@pytest.mark.parametrize(
    ("phase", "threat", "luck", "arrivals"),
    [
        ("normal", 10.0, {"arrivals": 0.2}, 70),
        ("spike", 10.0, {"burst": 0.2}, 100),
        ("spike", 10.0, {"burst": 0.1}, 875),
        ("spike", 0.0, {"burst": 0.1}, 625),
        ("attack", 5.0, {}, 250),
        ("attack", 10.0, {}, 325),
        ("recovery", 10.0, {}, -150),
    ],
)
def test_arrivals_and_the_adversarys_tilt(phase, threat, luck, arrivals):
    lag = step(phase, lag=1000.0, threat=threat, luck=luck).rail.gateway.lag
    assert lag == approx(1000 + arrivals - 100)


@pytest.mark.parametrize(
    ("phase", "degrades", "recovers"),
    [("normal", 0, 1), ("spike", 0.3, 0.4), ("attack", 0.8, 0.05), ("recovery", 0.1, 0.6)],
)
def test_the_banks_chances(phase, degrades, recovers):
    draws = [EVEN_LUCK._replace(bank=(n + 0.5) / 100) for n in range(100)]
    habits = PHASE_KINDS[phase].bank
    assert sum(next_status(HEALTHY, habits, luck) == DEGRADED for luck in draws) == 100 * degrades
    assert sum(next_status(DEGRADED, habits, luck) == HEALTHY for luck in draws) == 100 * recovers


def test_a_bank_in_trouble_may_be_down():
    assert next_status(HEALTHY, BankHabits(1.0, 0.0, down_share=0.6), EVEN_LUCK) == DOWN


@pytest.mark.parametrize(
    ("before", "score", "after"),
    [(1, 0.61, 1.5), (1, 0.6, 1), (1, 0.3, 1), (1, 0.29, 0.5), (0, 0.1, 0), (10, 0.9, 10)],
)
def test_escalation(before, score, after):
    assert next_escalation(before, score, AdversaryRules()) == after


def test_noise_is_bounded_and_gauges_are_clipped():
    truth = Signals(0, 0, 0, 0, 1000, 100, 9000, 0, 0, 0)
    seen = as_observed(truth, EVEN_LUCK._replace(lag_noise=9, latency_noise=-1), NoiseRules())
    assert (seen.kafka_lag, seen.api_latency, seen.rolling_p99) == approx((1150, 98, 5000))
