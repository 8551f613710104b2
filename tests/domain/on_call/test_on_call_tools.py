"""What the six tools show and do, and how a shift is scored."""

import re

import pytest
from shifts import ON_CALL, Shift, shift_with

from aepo.domain.environments.on_call.oracle import CHANGE_PRICE
from aepo.domain.environments.on_call.players.reading import series_in
from aepo.domain.environments.on_call.tools.toolbox import MOST_CALLS
from aepo.domain.environments.on_call.world.faults import Cause


def now_of(shift, promql):
    (series,) = series_in(shift.call("query", promql=promql, minutes=0))
    return series.now


def pods(shift):
    return now_of(shift, f'kube_deployment_spec_replicas{{deployment="{shift.service.name}"}}')


def test_a_query_is_a_short_table_with_the_highest_first():
    shift = shift_with(Cause.POISON)
    head, first, *rest = shift.call("query", promql="kafka_consumergroup_lag").splitlines()
    assert re.fullmatch(r"\[[\d:]{8}] kafka_consumergroup_lag \|( [\d:]{8}){6}", head)
    assert f"topic={shift.service.topic},partition={shift.fault.partition} |" in first
    assert len(rest) == 12
    assert "lower series" in rest[-1]
    assert shift.call("query", promql="vector(1) / 0", minutes=0).endswith("value | +Inf")
    assert "describe('metrics')" in shift.call("query", promql="no_such_metric")


def test_every_metric_that_is_described_can_be_queried():
    shift = Shift(ON_CALL.task("hard"), 1)
    names = re.findall(r"^(\w+)\{", shift.call("describe", subject="metrics"), re.MULTILINE)
    assert len(names) > 15
    assert all(now_of(shift, f"count({name})") >= 1 for name in names)


def test_a_dead_exporter_takes_only_kafkas_series_away():
    shift = shift_with(Cause.FALSE_PAGE, "dead exporter")
    assert now_of(shift, "up") == 0
    assert "No series" in shift.call("query", promql="kafka_consumergroup_lag", minutes=0)
    assert now_of(shift, 'rate(payment_attempts_total{attempt="first"}[1m])') > 100


def test_the_logs_name_the_offset_that_the_metrics_show_and_stop_when_it_is_moved():
    shift = shift_with(Cause.POISON)
    name, where = shift.service.name, f"{shift.service.topic}-{shift.fault.partition}"
    matchers = f'topic="{shift.service.topic}",partition="{shift.fault.partition}"'
    offset = now_of(shift, f"kafka_consumergroup_current_offset{{{matchers}}}")
    assert f"{where} offset {offset:.0f}," in shift.call("logs", service=name, pattern="x|deserial")
    shift.call("act", action="dead_letter", target=name, value=shift.fault.partition)
    shift.call("wait", minutes=3)
    assert "No line" in shift.call("logs", service=name, pattern=where, minutes=1)


@pytest.mark.parametrize(
    ("cause", "kind", "line"),
    [
        (Cause.DATABASE, None, "storage is degraded"),
        (Cause.CERTIFICATE, None, "notAfter"),
        (Cause.HUNG_CONSUMER, None, "watchdog"),
        (Cause.BAD_DEPLOY, "errors", "handler crashed|lacks"),
        (Cause.BAD_DEPLOY, "queries", "over its budget"),
        (Cause.FALSE_PAGE, "replay", "re-run"),
    ],
)
def test_a_cause_leaves_its_line_in_some_log(cause, kind, line):
    shift = shift_with(cause, kind, "unseen")
    system = shift.incident.system
    names = [system.database, *(each.name for each in system.services)]
    assert re.search(line, "".join(shift.call("logs", service=name) for name in names))


def test_an_autoscaler_undoes_a_size_set_by_hand_until_its_cap_is_raised():
    shift = shift_with(Cause.AUTOSCALER, "capped")
    name, capped = shift.service.name, pods(shift)
    shift.call("act", action="scale", target=name, value=12)
    assert (pods(shift), pods(shift)) == (12, capped)
    shift.call("act", action="set", target=name, value="minReplicaCount=9, maxReplicaCount=9")
    shift.call("wait", minutes=0.5)
    assert pods(shift) == 9
    assert "maxReplicaCount: 9\n" in shift.call("describe", subject=name)


def test_an_autoscalers_change_can_be_rolled_back_and_put_back():
    shift = shift_with(Cause.AUTOSCALER, "capped", "easy")
    for least in (shift.service.pods, 1):
        shift.call("act", action="rollback", target=shift.fault.name)
        assert f"minReplicaCount: {least}\n" in shift.call("describe", subject=shift.service.name)


def test_rolling_back_a_good_change_brings_its_bug_back():
    shift = shift_with(Cause.FALSE_PAGE)
    change, _, service = shift.call("describe", subject="changes").split()[1:4]
    shift.call("act", action="rollback", target=change)
    shift.call("wait", minutes=2)
    assert "DuplicateKey" in shift.call("logs", service=service)
    assert "(rolled back)" in shift.call("describe", subject="changes")
    shift.call("resolve", cause="false-page")
    assert shift.now.state.verdict.harm > 0.03
    assert shift.now.reward == pytest.approx(0.2)


def test_the_alerts_and_the_notes_read_the_same_each_time():
    shift = shift_with(Cause.SALE)
    assert shift.now.state.page.rule.expr in shift.call("describe", subject="alerts")
    first, second = (shift.call("describe", subject="notes")[11:] for _ in range(2))
    assert first == second
    assert shift.incident.system.backup_rail in first


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("kubectl", {}, "choose from query, logs"),
        ("query", {"query": "up"}, "it takes promql, minutes"),
        ("query", {}, "promql is missing"),
        ("query", {"promql": ["up"]}, "must be text"),
        ("query", {"promql": "x" * 3000}, "longer than 2,000"),
        ("query", {"promql": "sum(up"}, "at column 4"),
        ("query", {"promql": "rate(up)"}, "of the query"),
        ("query", {"promql": "up + on () kafka_consumergroup_lag"}, "Aggregate that side"),
        ("query", {"promql": "up", "minutes": "nan"}, "from 0 to 60"),
        ("logs", {"service": "käfka"}, "'k\\xe4fka': choose from"),
        ("describe", {"subject": "pods"}, "choose from topology"),
        ("act", {"action": "reboot"}, "choose from scale"),
        ("act", {"action": "restart"}, "name the service"),
        ("act", {"action": "scale", "target": "NAME", "value": "many"}, "from 1 to 48"),
        ("act", {"action": "set", "target": "NAME", "value": "cpu=2"}, "max.poll.records"),
        ("act", {"action": "set", "target": "NAME", "value": "memory=99Gi"}, "in Mi"),
        ("act", {"action": "set", "target": "NAME", "value": "minReplicaCount=40"}, "set both"),
        ("act", {"action": "rollback", "target": "NAME"}, "describe('changes')"),
        ("act", {"action": "block", "target": "AS1"}, "no network"),
        ("act", {"action": "verify", "value": "full"}, "off, on"),
        ("wait", {"minutes": -1}, "from 0.25 to 30"),
        ("resolve", {"cause": "gremlins"}, "choose from sale"),
    ],
)
def test_a_bad_call_costs_its_time_changes_nothing_and_says_what_would_do(tool, arguments, advice):
    shift = shift_with(Cause.AUTOSCALER, task="easy")
    before = shift.now.state
    given = {k: shift.service.name if v == "NAME" else v for k, v in arguments.items()}
    assert advice in shift.call(tool, **given)
    after = shift.now.state
    assert (after.result.failed, after.run.step, after.orders) == (True, before.run.step + 1, ())


@pytest.mark.parametrize(("cause", "score"), [(Cause.FALSE_PAGE, 1.0), (Cause.BANK, 0.0)])
def test_nobody_scores_one_on_a_false_page_and_nothing_on_a_true_one(cause, score):
    shift = shift_with(cause)
    verdict = shift.played_by(ON_CALL.other_baselines["nobody"])
    assert (verdict.score, verdict.harm, verdict.profit) == (score, 0.0, verdict.nobody)


@pytest.mark.parametrize(
    ("calls", "minutes", "ending"), [(MOST_CALLS, 0.25, "out_of_calls"), (2, 26, "out_of_time")]
)
def test_looking_and_waiting_change_no_luck(calls, minutes, ending):
    shift = shift_with(Cause.POISON, task="easy")
    said = [shift.call("wait", minutes=minutes) for _ in range(calls)]
    assert "are left" in said[-2]
    state = shift.now.state
    assert (state.ending, state.verdict.profit) == (ending, state.verdict.nobody)


def test_even_a_change_that_does_nothing_has_its_price():
    shift = shift_with(Cause.FALSE_PAGE)
    shift.call("act", action="shed", value="0%")
    shift.call("resolve", cause="false-page")
    assert shift.now.state.verdict.harm == pytest.approx(CHANGE_PRICE)
    assert shift.now.reward == pytest.approx(0.8 * 0.6 + 0.2)


@pytest.mark.parametrize(
    ("claims", "score"),
    [
        ({"service": "edge", "cause": "botnet"}, 0.2),
        ({"service": "nowhere", "cause": "botnet"}, 0.1),
        ({"service": "edge", "cause": "botnet", "second_cause": "sale"}, 0.1),
        ({"service": "edge", "cause": "sale"}, 0.0),
    ],
)
def test_a_diagnosis_alone_earns_its_part(claims, score):
    shift = shift_with(Cause.BOTNET)
    shift.call("resolve", **claims)
    assert shift.now.reward == shift.task.score(shift.now.state) == pytest.approx(score)


def test_the_truth_is_sealed_until_the_end_and_a_step_leaves_its_state_alone():
    shift = shift_with(Cause.HOT_MERCHANT)
    task, opening = shift.task, shift.now
    assert task.info(opening.state).keys() == {"task", "step_in_episode", "termination_reason"}
    assert (task.score(opening.state), task.measures(opening.state)) == (0.0, {})
    assert "hot-merchant" not in task.render(opening.state)
    assert "verdict" not in task.truth(opening.state)
    first = shift.played_by(ON_CALL.heuristic)
    truth = task.info(shift.now.state)["truth"]
    assert truth["causes"][0]["behind_it"] == truth["verdict"]["oracle_plan"][0]["target"]
    assert task.measures(shift.now.state)["saved"].part == first.saved
    shift.now = opening
    assert shift.played_by(ON_CALL.heuristic) == first


def test_a_limit_on_a_hot_merchant_ends_the_wait_but_not_at_the_oracles_profit():
    shift = shift_with(Cause.HOT_MERCHANT)
    shift.call("act", action="limit", target=shift.fault.name)
    shift.call("resolve", service="edge", cause="hot-merchant")
    assert shift.task.truth(shift.now.state)["timeline"]["timed_out"][-1] == 0
    assert 0.1 < shift.now.state.verdict.saved < 0.9


def test_the_logs_show_a_block_and_no_commits_from_a_group_that_makes_none():
    shift = shift_with(Cause.POLL_TIMEOUT)
    network = shift.incident.system.networks[-1].name
    shift.call("act", action="block", target=network)
    assert "1% of the traffic" in shift.call("act", action="reroute", target="1")
    shift.call("wait", minutes=8)
    assert f"refusing all of {network}" in shift.call("logs", service="edge")
    assert "checkpoint" in shift.call("logs", service="database")
    lines = shift.call("logs", service=shift.service.name, minutes=1)
    assert ("poll timeout" in lines, "committed offsets" in lines) == (True, False)
