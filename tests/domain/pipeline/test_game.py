"""The pipeline's rules as an environment, on fake dice."""

import random
from dataclasses import replace

import pytest
from fakes import FakeDice
from playing import play

from aepo.domain.environments.core.rules import decisions_of
from aepo.domain.environments.switch import bank, money
from aepo.domain.environments.switch.baselines import do_nothing, keda
from aepo.domain.environments.switch.dashboard import first_observation
from aepo.domain.environments.switch.decisions import (
    NOTHING,
    Above,
    Admit,
    Challenge,
    Decisions,
    Rail,
    Resize,
    Retry,
    Shards,
    move_towards,
    size_after,
)
from aepo.domain.environments.switch.heuristic import TUNED, by_runbook
from aepo.domain.environments.switch.incidents import Botnet, Incident, Kind
from aepo.domain.environments.switch.scenario import (
    BusinessRanges,
    IncidentRanges,
    Incidents,
    RecordedSecond,
    Scenario,
    SiteRanges,
    exactly,
)
from aepo.domain.environments.switch.tasks import PIPELINE_TASKS
from aepo.domain.numbers import Range

TASKS = {task.name: task for task in PIPELINE_TASKS}
CALM = Scenario(steps=8, timing=IncidentRanges(drift=exactly(0.0)), noise=0.0)
QUIET = CALM._replace(fraud=False, retries=False)
HURRIED = IncidentRanges(calm_s=Range(30.0, 90.0), incident_s=Range(90.0, 150.0))


def task_of(scenario, **changes):
    return replace(TASKS["sale"], scenario=scenario._replace(**changes))


def states(scenario, rule, trouble=None, attack=None):
    """After each step. `trouble` is the bank's only incident, and `rule` is given the step."""
    task, dice, found = task_of(scenario), FakeDice(0), []
    state = task.start(dice).state
    if trouble:
        game = state.player.game
        troubled = state.player._replace(
            game=game._replace(weather=game.weather._replace(bank=trouble))
        )
        state = state._replace(player=troubled, twin=troubled)
    for step in range(scenario.steps):
        decided = rule(step) if callable(rule) else rule
        state = task.step(state, decided, dice, *([attack] if attack else [])).state
        found.append(state)
    return found


def lasting(kind, size):
    return Incident(kind, 0.0, 1e6, 1.0, size, 0.0)


def lag(state):
    return task_of(CALM).truth(state)["lag"]


def test_an_overload_outlasts_its_trigger_until_shedding_clears_it():
    """A metastable failure: the bank stalls for a minute, and the retries do the rest."""
    storm = CALM._replace(steps=80, business=BusinessRanges(persistence=exactly(0.85)))
    stall = Incident(Kind.STALL, 60.0, 120.0, 1.0, 0.0, 0.0)
    usual = lag(states(storm._replace(steps=4), NOTHING)[-1])

    left_alone = states(storm, NOTHING, stall)
    assert left_alone[10].player.game.seen.slowdown == 1.0
    assert lag(left_alone[-1]) > lag(left_alone[40]) > lag(left_alone[10]) > 20 * usual
    assert left_alone[-1].last.fees == 0.0

    without_retries = states(storm._replace(retries=False), NOTHING, stall)
    assert lag(without_retries[-1]) == pytest.approx(usual, rel=0.01)

    shed = Decisions(admit=Admit.PERCENT_15)
    cleared = states(storm, lambda step: shed if 12 <= step < 40 else NOTHING, stall)
    assert lag(cleared[-1]) == pytest.approx(usual, rel=0.01)
    assert cleared[-1].last.fees == pytest.approx(1.0, abs=0.01)


def test_a_calm_step_earns_its_fees_less_the_consumers():
    state = states(QUIET, NOTHING)[-1]
    physics, rate = state.world.physics, state.world.rate
    price = 0.3 * physics.concurrency / (physics.downstream + physics.own)
    assert state.last == pytest.approx(money.Money(fees=1.0, consumers=-4 * price / rate))


@pytest.mark.parametrize(
    ("decided", "line", "cost", "delay"),
    [
        (Decisions(admit=Admit.PERCENT_60), "abandoned", 0.4 * 0.25, 0),
        (Decisions(shards=Shards.FOUR), "shards", 3 * 0.05, 0),
        (Decisions(verify=Above.RISK_40), "verification", 0.15 * 0.05, 1),
        (Decisions(refuse=Above.RISK_60), "turned_away", 0.05 * 0.25, 1),
        (Decisions(challenge=Challenge.LIGHT), "turned_away", 0.08 * 0.25, 2),
        (Decisions(rail=Rail.RTGS), "rails", 0.25 * 0.3, 2),
    ],
)
def test_each_decision_costs_its_price_after_its_delay(decided, line, cost, delay):
    played = states(CALM._replace(steps=3, retries=False), decided)
    paid = [-getattr(state.last, line) for state in played]
    assert paid == pytest.approx([0.0] * delay + [cost] * (3 - delay))


def test_neft_is_cheapest_just_before_its_batch():
    assert bank.until_batch(100.0, 90.0) == 10.0
    assert bank.until_batch(100.0, 100.0) == 1800.0
    prices = [bank.rail_price(Rail.NEFT, wait) for wait in (0.0, 1800.0)]
    assert prices == pytest.approx([0.35 * 0.05, 0.35 * 0.5])


def test_shards_cut_the_contention_after_a_copy_and_a_pause():
    crowded = QUIET._replace(steps=16, site=SiteRanges(crowding=exactly(0.03)))
    played = states(crowded, Decisions(shards=Shards.TWO))
    assert [state.player.game.unseen.shards for state in played[3:5]] == [1.0, 2.0]
    assert played[4].player.game.switch.queues.group.paused_until == 65.0
    before, after = (played[at].player.game.unseen.contention for at in (3, -1))
    assert after < before / 2


def test_a_challenge_stops_crude_bots_and_only_verification_stops_disguised_ones():
    def stolen(decided, disguise):
        return -states(CALM._replace(steps=3), decided, attack=Botnet(0.1, disguise))[-1].last.fraud

    light, verify = Decisions(challenge=Challenge.LIGHT), Decisions(verify=Above.RISK_20)
    assert (stolen(NOTHING, 0.0), stolen(NOTHING, 1.0)) == pytest.approx((0.1, 0.6))
    assert (stolen(light, 0.0), stolen(light, 1.0)) == pytest.approx((0.02, 0.6))
    assert stolen(verify, 1.0) == pytest.approx(0.6 * (1 - 0.9 * 0.95))


def test_retries_save_a_flaky_banks_payments_and_hurt_a_congested_one():
    roomy = CALM._replace(steps=24, site=SiteRanges(utilisation=exactly(0.2)))

    def fees(trouble, **decided):
        return states(roomy, Decisions(**decided), trouble)[-1].last.fees

    flaky, congested = lasting(Kind.FLAKY, 0.4), lasting(Kind.CONGESTED, 0.7)
    assert (
        fees(flaky, retry=Retry.THRICE_WITH_BACKOFF) > fees(flaky) > fees(flaky, retry=Retry.NEVER)
    )
    shedding = {"admit": Admit.PERCENT_60}
    assert fees(congested, retry=Retry.NEVER, **shedding) > fees(congested, retry=Retry.THRICE)
    assert fees(congested, rail=Rail.NEFT_AND_RTGS) > 0.99 > 0.1 > fees(congested)


def test_the_dashboard_is_a_step_late_unless_told_otherwise():
    def seen(late):
        played = states(QUIET._replace(steps=2, late=late), NOTHING, lasting(Kind.SLOW, 3.0))
        return [state.player.game.seen.slowdown for state in played]

    assert seen(True) == pytest.approx([1.0, 3.0])
    assert seen(False) == pytest.approx([3.0, 3.0])


def test_a_held_decision_ignores_the_player_and_leaves_the_yardstick_alone():
    held = Decisions(admit=Admit.PERCENT_40)
    state = states(QUIET._replace(held=held, holding=2), Decisions(admit=Admit.PERCENT_90))[-1]
    assert state.last.fees == pytest.approx(0.4)
    assert state.twin == states(QUIET, NOTHING)[-1].player


def test_a_recording_takes_the_place_of_the_traffic_and_the_bank():
    seconds = [RecordedSecond(20.0, 0.0)] * 30 + [RecordedSecond(10.0, 0.03)] * 15
    site = SiteRanges(rate=exactly(20.0), consumers=exactly(3.0))
    scenario = QUIET._replace(steps=3, site=site, recording=seconds, shares=[1.0] * 12)
    last = states(scenario, NOTHING)[-1].player.game.unseen
    assert (last.offered, last.downstream) == pytest.approx((10.0, 0.06055 + 0.03))


def test_the_score_runs_from_doing_nothing_to_the_ideal_and_is_steady_when_they_are_close():
    assert [money.score(earned, -100.0, 100.0, 240) for earned in (-150, 0, 100)] == [0, 0.5, 1]
    assert money.score(100.6, 100.0, 101.0, 240) == pytest.approx(0.01)


@pytest.mark.parametrize("name", TASKS)
def test_whatever_is_done_the_lines_add_up_and_nobody_beats_the_ideal(name):
    task, choices = task_of(TASKS[name].scenario, steps=30, timing=HURRIED), random.Random(name)
    options = [list(each) for each in decisions_of(Decisions)]
    moments = play(task, lambda _: Decisions(*map(choices.choice, options)), seed=len(name))
    state, idle = moments[-1].state, play(task, do_nothing, seed=len(name))[-1].state
    for moment in moments[1:]:
        assert sum(task.info(moment.state)["reward_breakdown"].values()) == pytest.approx(
            moment.reward
        )
    measures = {name: ratio.part for name, ratio in task.measures(state).items()}
    lines = sum(part for name, part in measures.items() if name.endswith("_per_usual_fee"))
    assert [lines, measures["profit"]] == pytest.approx([state.player.earned] * 2)
    assert max(state.player.earned, idle.player.earned) < state.ideal == idle.ideal
    assert (state.twin, task.score(idle)) == (idle.player, 0.0)
    assert "at 7:30" in task.render(state)


def test_unseen_sites_are_outside_the_ranges_of_every_other_task():
    unseen = TASKS["unseen"].scenario.site
    for name in ("partitions", "concurrency", "downstream", "start_delay", "rebalance", "skew"):
        met = max(getattr(t.scenario.site, name).high for t in PIPELINE_TASKS if t.name != "unseen")
        assert getattr(unseen, name).low > met


def test_a_move_ends_between_one_consumer_and_the_partitions():
    assert {size_after(move, 1, 1) for move in Resize} == {1}
    assert size_after(Resize.ADD_1, 100, 480) == 110
    assert [size_after(move_towards(n, 6, 20), 6, 20) for n in (3, 6, 11, 19)] == [3, 6, 12, 20]


@pytest.mark.parametrize("name", ["sale", "slow-bank", "botnet", "retry-storm"])
def test_the_runbook_earns_more_than_doing_nothing(name):
    task = task_of(TASKS[name].scenario, steps=60, timing=HURRIED._replace(calm_s=exactly(200.0)))
    assert task.score(play(task, by_runbook)[-1].state) > 0.1


def test_the_runbook_splits_a_crowded_database_and_merges_an_idle_one():
    usual = first_observation(12, 4, 40.0, 0.06, 10.0)
    crowded = usual._replace(contention_1m=1.01 * TUNED.split_at)
    assert by_runbook(crowded).shards == Shards.TWO
    assert by_runbook(usual._replace(shards=2.0, shards_asked=2.0)).shards == Shards.ONE


def test_keda_grows_the_group_in_a_sale_and_decides_nothing_else():
    task = task_of(CALM, steps=20, timing=HURRIED, incidents=Incidents(sale=True))
    seen = [moment.observation for moment in play(task, keda(task))]
    assert max(each.consumers for each in seen) == 12
    assert {(each.admit, each.challenge, each.shards) for each in seen} == {(1.0, 0.0, 1.0)}
