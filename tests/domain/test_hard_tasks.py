"""Each desk's hard task: its rules, its rewards, and the order that its players come in."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import pytest
from fakes import DESKS, FakeDice
from playing import play, take

from aepo.domain.environments.forensics import mules
from aepo.domain.environments.forensics.inquiry import Probe
from aepo.domain.environments.forensics.inquiry import Verb as Inquiring
from aepo.domain.environments.ledger.month_end import MONTH_END, batch_and_kind
from aepo.domain.environments.ledger.repair import Operation, Repair
from aepo.domain.environments.root_cause.blackout import BLACKOUT, REMEDIES
from aepo.domain.environments.root_cause.symptoms import Clue
from aepo.domain.environments.root_cause.system import COMPONENTS, WAIT, Component, Move, Verb
from aepo.domain.environments.triage.reward import Response, Triage
from aepo.domain.environments.triage.storm import STORM
from aepo.domain.environments.triage.storm_players import PASS
from aepo.domain.errors import InvalidInputError

MULES = DESKS[-1].task("mule-ring")
each_desk = pytest.mark.parametrize("desk", DESKS, ids=lambda each: each.name)


def mean_score(task, make_rule, episodes):
    scores = []
    for seed in range(episodes):
        moments = play(task, make_rule(task), seed)
        scores.append(task.score(moments[-1].state))
        assert sum(now.reward for now in moments) == pytest.approx(scores[-1])
    return sum(scores) / episodes


@each_desk
def test_rewards_sum_to_the_score_and_only_players_who_look_pass(desk):
    task = desk.tasks[-1]
    score = partial(mean_score, task, episodes=12 if task is BLACKOUT else 3)
    scripts = [each for each in desk.exploits if task.name in (each.tasks or [task.name])]
    blind = max(score(each.make_rule) for each in scripts)
    assert blind < task.pass_mark < score(desk.other_baselines["specialist"])
    assert blind < score(desk.heuristic)


@each_desk
def test_the_other_tasks_keep_their_heuristic_and_their_place_in_training(desk):
    assert desk.training_tasks == list(desk.tasks[:3])
    task = desk.tasks[0]
    usual = play(task, desk.heuristic(task))
    assert play(task, desk.other_baselines["specialist"](task))[-1][1:] == usual[-1][1:]
    for script in (each for each in desk.exploits if task.name in (each.tasks or [task.name])):
        assert task.score(play(task, script.make_rule(task))[-1].state) <= 1


def storm_with_both():
    state = take(STORM, STORM.start(FakeDice(0)).state, *[PASS] * 4)[-1].state
    young = [alert for alert in state.queue if alert.raised_at > 0]
    return state, next(a for a in young if a.critical), next(a for a in young if not a.critical)


def test_a_page_is_paid_or_shows_as_a_failure():
    state, real, false = storm_with_both()
    right, wrong = take(STORM, state, *(Triage(a.id, Response.ESCALATE) for a in (real, false)))
    assert (right.reward, wrong.reward) == pytest.approx((1 / 30, -2 / 30))
    assert [now.observation.failures_this_step for now in (right, wrong)] == [0, 1]
    last = take(STORM, state._replace(failures=4), Triage(false.id, Response.ESCALATE))[0]
    assert (last.terminated, STORM.score(last.state)) == (True, 0)
    assert STORM.measures(last.state)["false_positives"].part == 5
    assert real.id in STORM.truth(last.state)["incidents"]
    assert "failures 5/5" in STORM.render(last.state)


@pytest.mark.parametrize("response", [Response.IGNORE, Response.DELAY])
def test_nothing_but_a_page_or_an_investigation_tells_an_incident_from_a_flap(response):
    state, real, _ = storm_with_both()
    queue = tuple(a._replace(true_severity=0.0) for a in state.queue)
    actions = [Triage(real.id, response), *[PASS] * 5]
    ours, other = (take(STORM, each, *actions) for each in (state, state._replace(queue=queue)))
    assert [now[1:] for now in ours] == [now[1:] for now in other]


def test_an_investigation_shows_the_truth_for_good_and_no_response_changes_the_arrivals():
    state, real, _ = storm_with_both()
    looks = [Triage(real.id, Response.INVESTIGATE), Triage(real.id, Response.DELAY)]
    state = state._replace(queue=(real._replace(raised_at=state.step),))
    now, idle = take(STORM, state, *looks)[-1], take(STORM, state, PASS, PASS)[-1]
    seen = next(each for each in now.observation.alerts if each.id == real.id)
    assert (seen.visible_severity, seen.confidence) == (round(real.true_severity, 3), 1)
    assert now.observation.resource_budget == 2
    assert set(now.observation.alerts) - {seen} < set(idle.observation.alerts)


def test_only_a_root_causes_own_remedy_cures_it_and_the_rest_is_found_out_at_the_end():
    task = replace(BLACKOUT, pinned=True)
    state = task.start(FakeDice(0)).state
    cure = {each: REMEDIES[each][state.ailments[each]] for each in COMPONENTS}
    mistake = next(m for m in REMEDIES[Component.QUEUE].values() if m != cure[Component.QUEUE])
    moves = cure[Component.DATABASE], cure[Component.API], mistake, cure[Component.QUEUE]
    moments = take(task, state, *moves)
    assert [now.reward for now in moments] == pytest.approx([0, 0, 0, 0.97**4 * 0.4**2])
    assert moments[0].observation.metrics == take(task, state, WAIT)[0].observation.metrics
    end = moments[-1].state
    assert (task.truth(end)["wrong_repairs"], task.measures(end)["repair_rate"].part) == (2, 1)
    assert "repaired" in task.render(end)
    assert (task.options(), BLACKOUT.options()) == ({"pinned": True}, {})
    half = take(task, state, moves[0], *[WAIT] * 19)[-1]
    assert (half.truncated, half.reward) == (True, pytest.approx(0.5 * 0.97**20))


def test_an_inspection_in_the_blackout_is_wrong_one_time_in_ten():
    state = BLACKOUT.start(FakeDice(0)).state
    root = state.uncured[0]
    looks = [take(BLACKOUT, state, Move(Verb.INSPECT, root), seed=n)[0] for n in range(300)]
    clues = [now.observation.clues[COMPONENTS.index(root)] for now in looks]
    assert clues.count(Clue.KNOCK_ON) == pytest.approx(30, abs=12)
    with pytest.raises(InvalidInputError, match="one diagnosis"):
        take(BLACKOUT, state, *[Move(Verb.DIAGNOSE, claim=frozenset([root]))] * 2)


@pytest.mark.parametrize("seed", range(3))
def test_every_batch_keeps_one_order_that_the_list_does_not_show(seed):
    books = MONTH_END.start(FakeDice(seed)).state.books
    ids = [each.entry_id for each in books.planted]
    assert (len(ids), len(books.dependencies), ids) == (40, 30, sorted(ids))
    pairs = [
        (batch_and_kind(each.prerequisite), batch_and_kind(entry_id))
        for entry_id, each in books.dependencies.items()
    ]
    assert all(first[0] == second[0] for first, second in pairs)
    kinds = {(first[1], second[1]) for first, second in pairs}
    assert not kinds & {pair[::-1] for pair in kinds}


def test_an_early_fix_costs_what_its_revert_gives_back():
    state = MONTH_END.start(FakeDice(0)).state
    early, waits = next(iter(state.books.dependencies.items()))
    fix = partial(Repair, Operation.FIX)
    repairs = fix(early), Repair(Operation.REVERT), fix(waits.prerequisite), fix(early)
    rewards = [now.reward * 40 for now in take(MONTH_END, state, *repairs)]
    assert rewards == pytest.approx([-2, 2, 1, 1])


@pytest.mark.parametrize(("size", "share"), [(1, 1.0), (9, 0.01), (30, 1.0), (300, 0.7)])
def test_month_end_is_playable_at_any_size(size, share):
    task = replace(MONTH_END, num_transactions=size, error_probability=share)
    assert mean_score(task, DESKS[2].other_baselines["specialist"], 1) > 0


def test_the_mules_share_a_habit_and_a_beneficiary_and_nothing_is_paid_until_the_end():
    state = MULES.start(FakeDice(0)).state
    case = state.case
    guilty = [each for each in case.network.payments() if each.id in case.fraud]
    onward = {each.sender: each for each in guilty}
    routes = [[each] for each in guilty if each.sender == case.subject]
    for route in routes * 3:
        route.append(onward[route[-1].receiver])
    shares = [b.amount_usd / a.amount_usd for route in routes for a, b in pairwise(route)]
    assert (len(guilty), len({route[-1].receiver for route in routes})) == (12, 1)
    assert max(shares) - min(shares) < 2.01 * mules.SHARE_SCATTER
    probes = [Probe(Inquiring.QUERY_ENTITY, case.subject)]
    for verb in (Inquiring.TRACE_TRANSACTION, Inquiring.FLAG_SUSPICIOUS):
        probes.append(Probe(verb, routes[0][0].id))
    rewards = [now.reward for now in take(MULES, state, *probes, Probe(Inquiring.SUBMIT_REPORT))]
    assert rewards == pytest.approx([0, 0, 0, 2 / 13 + 0.05 / 11])
