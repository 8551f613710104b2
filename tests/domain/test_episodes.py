from dataclasses import replace
from itertools import groupby

import pytest
from fakes import FakeDice
from hypothesis import given
from hypothesis import strategies as st
from rail import decide

from aepo.domain.environments.rail.classic import CLASSIC_TASKS, EASY, HARD, MEDIUM
from aepo.domain.environments.rail.curriculum import RailCampaign
from aepo.domain.environments.rail.decisions import ALL_DECISIONS
from aepo.domain.environments.rail.heuristic import follow_runbook
from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.numbers import Range

SAFE = decide(risk_decision=1, infra_routing=2)


def play(task, seed, decisions=(SAFE,)):
    dice = FakeDice(seed)
    moments = [task.start(dice)]
    while not (moments[-1].terminated or moments[-1].truncated):
        decision = decisions[len(moments) % len(decisions)]
        moments.append(task.step(moments[-1].state, decision, dice))
    return moments


def phases_of(task, seed):
    names = [task.info(moment.state)["phase"] for moment in play(task, seed)[1:]]
    return [(name, len(list(steps))) for name, steps in groupby(names)]


def test_each_task_has_its_phases():
    assert phases_of(EASY, 0) == [("normal", 100)]
    assert phases_of(MEDIUM, 0) == [("normal", 40), ("spike", 60)]
    assert phases_of(HARD, 0) == [("normal", 20), ("spike", 20), ("attack", 40), ("recovery", 20)]


def test_the_payment_on_show_belongs_to_the_coming_steps_phase():
    risks = [moment.observation.risk_score for moment in play(HARD, 1)]
    assert [n for n, risk in enumerate(risks) if risk > 80] == list(range(40, 80))


def test_shuffled_phases_differ_by_seed_and_keep_their_lengths():
    phases = tuple(phase._replace(steps=Range(10, 10)) for phase in HARD.scenario.phases)
    task = replace(HARD, scenario=HARD.scenario._replace(phases=phases, shuffled=True))
    assert phases_of(task, 1) != phases_of(task, 2)
    assert all(steps % 10 == 0 for _, steps in phases_of(task, 1))


@pytest.mark.parametrize(("task", "low", "high"), [(EASY, 0, 2), (MEDIUM, 3, 6), (HARD, 7, 10)])
def test_the_opening_state(task, low, high):
    truths = [task.start(FakeDice(seed)).state.truth for seed in range(50)]
    assert all(low <= truth.adversary_threat_level <= high for truth in truths)
    assert {truth[3:9] for truth in truths} == {(20, 0, 50, 50, 50, 0)}
    assert {truth.merchant_tier for truth in truths} == ({1} if task is HARD else {0, 1})


@given(
    st.sampled_from(CLASSIC_TASKS),
    st.integers(0, 10**6),
    st.lists(st.sampled_from(ALL_DECISIONS), min_size=1, max_size=7),
)
def test_invariants_hold_whatever_is_decided(task, seed, decisions):
    moments = play(task, seed, decisions)
    for moment, safe in zip(moments, play(task, seed), strict=False):
        assert all(0 <= v <= top for v, top in zip(moment.observation, FULL_SCALE, strict=True))
        assert 0 <= moment.reward <= 1
        for luck in ("risk_score", "db_connection_pool", "bank_api_status", "transaction_type"):
            assert getattr(moment.observation, luck) == getattr(safe.observation, luck)
    last = moments[-1]
    assert last.terminated != last.truncated
    assert last.truncated == (task.info(last.state)["termination_reason"] is None)
    assert task.score(last.state) == pytest.approx(sum(m.reward for m in moments) / 100)


def test_info_and_measures_of_a_fraud():
    state = play(HARD, 3, [decide(infra_routing=2)])[-1].state
    info = HARD.info(state)
    assert (info["termination_reason"], info["step_in_episode"]) == ("fraud", 41)
    assert info["curriculum_level"] == 2
    assert set(info) == {
        *("phase", "curriculum_level", "step_in_episode", "raw_obs", "reward_breakdown"),
        *("termination_reason", "adversary_threat_level_raw", "blind_spot_triggered"),
        *("consecutive_deferred_async", "settlement_backlog"),
    }
    assert HARD.measures(state)["fraud_rate"] == (1, 1)
    assert HARD.measures(state)["crash_rate"] == (0, 1)
    assert HARD.render(state).endswith("-> fraud")


def test_the_text_rendering_names_the_breakers_position():
    moments = play(EASY, 0)
    assert "breaker closed" in EASY.render(moments[0].state)
    assert "breaker open" in EASY.render(moments[1].state)


def test_the_heuristic_acts_strictly_above_its_thresholds():
    calm = FULL_SCALE._replace(risk_score=80, kafka_lag=3000, rolling_p99=600)
    assert follow_runbook(calm) == (0, 1, 0, 1, 0, 2)
    assert follow_runbook(FULL_SCALE) == (1, 0, 1, 1, 1, 2)


def after(scores, may_promote=True):
    campaign = RailCampaign(CLASSIC_TASKS)
    for score in scores:
        campaign = campaign.after(score, may_promote=may_promote)
    return campaign


def test_the_adversary_waits_for_five_episodes():
    assert [after([0.7] * n).escalation for n in range(4, 8)] == [0, 0.5, 1, 1.5]


def test_promotion_takes_five_good_means_running_and_clears_the_slate():
    assert after([0.8] * 8).level == 0
    assert after([0.8] * 9) == RailCampaign(CLASSIC_TASKS, level=1)
    assert after([0.8] * 8 + [0.4] + [0.8] * 8).level == 0
    assert after([0.8] * 9 + [0.46] * 9).level == 2


def test_the_curriculum_never_goes_back_or_past_hard():
    assert after([0.8] * 40 + [0.0] * 20).level == 2


def test_naming_a_task_leaves_only_the_adversary():
    campaign = after([0.8] * 30, may_promote=False)
    assert campaign.level == 0
    assert campaign.next_task(HARD).start(FakeDice(0)).observation.adversary_threat_level == 10
