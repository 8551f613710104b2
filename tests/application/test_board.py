import random
from dataclasses import replace

import pytest
from fakes import RAIL, FakeRandomSource, make_session

from aepo.application.rail.forecast import Forecaster
from aepo.application.rail.panel import panel_of
from aepo.application.research.policies.baselines import ConstantPolicy, RulePolicy
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.policies.second_opinion import second_opinion
from aepo.domain.environments.rail.decisions import ALL_DECISIONS, DECISION_BY_NUMBERS
from aepo.domain.environments.rail.priced import MIXED
from aepo.domain.errors import EpisodeNotRunningError, InvalidInputError

HARD = RAIL.task("hard")
FLOOD, SKIP, TRIP = (
    DECISION_BY_NUMBERS[numbers]
    for numbers in ((2, 0, 0, 0, 0, 1), (0, 1, 0, 0, 0, 2), (1, 1, 2, 0, 0, 2))
)


def after(*actions, task=HARD, seed=1):
    session = make_session()
    session.reset(task, seed)
    for action in actions:
        session.step(action)
    return session


def panel(session):
    return panel_of(session.episode.setting.task, session.episode.now.state)


def reasons(session):
    return {each["text"].partition(":")[0]: each["amount"] for each in panel(session)["reasons"]}


@pytest.mark.parametrize("task", [HARD, MIXED], ids=lambda task: task.name)
def test_the_reasons_add_up_and_only_a_clipped_reward_needs_a_remainder(task):
    for seed in range(30):
        session, choose = after(task=task, seed=seed), random.Random(seed).choice
        while session.running:
            reward, lines = session.step(choose(ALL_DECISIONS)).now.reward, reasons(session)
            assert sum(lines.values()) == pytest.approx(reward)
            assert reward in (0, 1) or not any(text.startswith(("No ", "A step")) for text in lines)


def test_each_reason_has_its_rules_amount():
    assert reasons(after()) == {}
    assert reasons(after(FLOOD)) == pytest.approx(
        {"Base reward": 0.8, "The priority suits the merchant": 0.02}
    )
    assert reasons(after(TRIP))["The breaker held traffic back"] == -0.5
    assert reasons(after(*[TRIP] * 6))["The breaker closed"] == 0.05
    session = after()
    while session.running:
        session.step(FLOOD)
    assert reasons(session)["The queue crashed"] == -0.8


def test_the_panel_shows_the_present():
    now = panel(after(TRIP))
    assert (now["phase"], now["breaker"], now["bank"]) == ("normal", "open", "healthy")
    assert now["score"] == pytest.approx(0.003)
    assert panel(after(*[TRIP] * 20))["phase"] == "spike"


def test_a_what_if_spans_the_rules_own_range_and_sees_both_endings():
    what_if = Forecaster(FakeRandomSource())
    rail = after().episode.now.state.rail
    lag = what_if(rail, FLOOD, HARD.scenario)["kafka_lag"]
    # Arrivals of 50 to 150, 250 of checks and 6 for the time of day.
    assert list(lag.values()) == pytest.approx([311, 356, 401], abs=10)
    brink = rail._replace(gateway=rail.gateway._replace(lag=4000 - 356))
    assert what_if(brink, FLOOD, HARD.scenario)["crash_chance"] == pytest.approx(0.5, abs=0.1)
    risky = what_if(rail._replace(world=rail.world._replace(risk=95)), SKIP, HARD.scenario)
    assert (risky["fraud_chance"], risky["reward"]) == (1, 0)


def agents_with(policy):
    return BuiltInPolicies(FakeRandomSource(), lambda _: ["ours"], lambda *_: policy)


def test_an_adviser_is_shown_the_whole_episode_and_nothing_of_the_last_one():
    session, shown = after(FLOOD, FLOOD), []
    episodes = [session.reset(HARD, 2), session.step(SKIP), session.step(TRIP)]
    policy = RulePolicy("ours", lambda _: lambda seen: shown.append(seen) or FLOOD)
    assert second_opinion(session, policy) == FLOOD
    assert shown == [episode.now.observation for episode in episodes]
    assert session.episode is episodes[-1]


def test_advice_is_refused_for_a_stranger_an_ended_episode_and_a_very_long_one(monkeypatch):
    policy = ConstantPolicy(RAIL.codec, SKIP)
    with pytest.raises(InvalidInputError, match="choose from ours"):
        agents_with(policy).named("json:loads", RAIL)
    brief = replace(HARD, scenario=HARD.scenario._replace(steps=1))
    with pytest.raises(EpisodeNotRunningError):
        second_opinion(after(SKIP, task=brief), policy)
    monkeypatch.setattr("aepo.application.research.policies.second_opinion.MAX_ADVISED_STEPS", 2)
    with pytest.raises(InvalidInputError, match="first 2 steps"):
        second_opinion(after(SKIP, SKIP), policy)
