from dataclasses import replace

import pytest
from fakes import FakeDice
from playing import play, take

from aepo.domain.environments.forensics.analysis import MOST_PAYMENTS, Pattern, analyse
from aepo.domain.environments.forensics.baseline import Investigator
from aepo.domain.environments.forensics.grading import Report
from aepo.domain.environments.forensics.inquiry import Probe, Verb
from aepo.domain.environments.forensics.network import Channel, Currency, Payment
from aepo.domain.environments.forensics.task import forensics_tasks
from aepo.domain.errors import InvalidInputError


class FakeNames:
    def person(self, number):
        return f"Person {number}"

    def company(self, number):
        return f"Company {number}"


class FakeGraphs:
    """Only the first node is central, and the only cycles are there and back."""

    def betweenness(self, edges):
        self.edges = edges
        return {node: float(node == 0) for edge in edges for node in edge}

    def cycles(self, edges, longest, most):
        return [[a, b] for a, b in edges if a < b and (b, a) in edges]


TASKS = STRUCTURING, LAYERING, ROUND_TRIP = forensics_tasks(FakeNames(), FakeGraphs())
QUERY, TRACE, FLAG, ANALYSE, VIEW, SUBMIT = (lambda t="", v=verb: Probe(v, t) for verb in Verb)


def opened(task=STRUCTURING):
    """After querying the subject, with one guilty and one honest payment of the subject's."""
    state = task.start(FakeDice(0)).state
    state = take(task, state, QUERY(state.case.subject))[0].state
    guilty = next(each for each in state.payments.values() if each.id in state.case.fraud)
    parties = state.case.fraud_entities
    honest = next(each for each in state.payments.values() if each.sender not in parties)
    return state, guilty, honest


def payment(name, sender, receiver, dollars=100.0, hour=0):
    return Payment(name, sender, receiver, dollars, Currency.USD, dollars, Channel.WIRE, hour)


def test_each_discovery_is_paid_once():
    state, guilty, honest = opened()
    script = [
        (QUERY(guilty.sender), 0.02),
        (QUERY(guilty.sender), 0),
        (QUERY(honest.sender), 0),
        (TRACE(guilty.id), 0.03),
        (TRACE(guilty.id), 0),
        (TRACE(honest.id), 0),
        (FLAG(guilty.id), 0.1),
        (FLAG(honest.id), -0.05),
        (ANALYSE(Pattern.TEMPORAL_BURST), 0.02),
        (ANALYSE(Pattern.TEMPORAL_BURST), 0),
        (ANALYSE(Pattern.AMOUNT_ANOMALY), 0.01),
        (VIEW(), 0),
        (SUBMIT(), 2 / (2 + len(state.case.fraud)) + 0.05 * 2 / len(state.case.fraud_entities)),
    ]
    probes, rewards = zip(*script, strict=True)
    moments = take(STRUCTURING, state, *probes)
    assert [now.reward for now in moments] == pytest.approx(rewards)
    assert STRUCTURING.score(moments[-1].state) == pytest.approx(rewards[-1] - 0.05)


def test_running_out_of_steps_costs_a_tenth_and_submitting_on_the_last_does_not():
    state = opened()[0]._replace(step=19)
    late, in_time = (take(STRUCTURING, state, probe)[0] for probe in (VIEW(), SUBMIT()))
    assert (late.reward, late.truncated, in_time.terminated) == (-0.1, True, True)
    assert in_time.reward > 0


@pytest.mark.parametrize(
    ("report", "score"),
    [
        (Report(6, 2, 8, 2, 4), 0.75 - 0.10 + 0.025),
        (Report(8, 8, 8, 0, 4), 2 / 3 - 0.2),
        (Report(8, 0, 8, 4, 4), 1.0),
        (Report(0, 3, 8, 4, 4), 0.0),
    ],
)
def test_the_grader(report, score):
    assert report.score == pytest.approx(score)


def test_a_flag_reads_the_same_right_or_wrong_and_is_for_good():
    state, *payments = opened()
    replies = [repr(take(STRUCTURING, state, FLAG(each.id))[0].observation) for each in payments]
    blanked = {
        reply.replace(f"{each.id} is", "").replace(f"flagged=('{each.id}',)", "")
        for reply, each in zip(replies, payments, strict=True)
    }
    assert len(blanked) == 1
    with pytest.raises(InvalidInputError, match="already flagged"):
        take(STRUCTURING, state, *[FLAG(payments[0].id)] * 2)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_no_reply_would_differ_if_the_innocent_were_the_guilty(task):
    state, guilty, honest = opened(task)
    case = state.case
    swapped = case._replace(
        fraud=frozenset(each.id for each in case.network.payments()) - case.fraud,
        fraud_entities=frozenset(case.network.ids) - case.fraud_entities,
    )
    probes = [probe(each.id) for probe in (TRACE, FLAG) for each in (guilty, honest)]
    probes += [QUERY(guilty.receiver), QUERY(honest.sender), *map(ANALYSE, Pattern), VIEW()]
    ours, other = (take(task, state._replace(case=each), *probes) for each in (case, swapped))
    assert [now.observation for now in ours] == [now.observation for now in other]
    assert [now.reward for now in ours] != [now.reward for now in other]


@pytest.mark.parametrize("probe", [QUERY("E0"), TRACE("T0"), FLAG("T0"), FLAG("T1")])
def test_only_what_is_found_can_be_named(probe):
    with pytest.raises(InvalidInputError, match=f"'{probe.target}' is not among those found"):
        take(LAYERING, LAYERING.start(FakeDice(0)).state, probe)


def test_observations_are_capped_and_viewing_pages_through_everything():
    task, (state, *_) = replace(LAYERING, max_steps=99), opened(LAYERING)
    now = take(task, state, *map(QUERY, state.entities))[-1]
    stats = now.observation.network_stats
    assert (len(now.observation.entities), len(now.observation.transactions)) == (25, 60)
    assert (stats.truncated, stats.total_entities, stats.total_transactions) == (True, 80, 400)
    pages = [each.observation for each in take(task, now.state, *[VIEW()] * stats.pages)]
    assert len({e.id for page in pages for e in page.entities}) == stats.entities_found
    assert len({t.id for page in pages for t in page.transactions}) == stats.transactions_found


def test_the_analyses():
    burst = [payment(f"B{n}", f"S{n}", "A", hour=hour) for n, hour in enumerate([0, 9, 70, 71, 72])]
    loop = [payment("out", "A", "Z", 9_500.0), payment("back", "Z", "A", 9e7, hour=300)]
    found = {each: analyse(each, burst + loop, FakeGraphs()) for each in Pattern}
    assert found[Pattern.TEMPORAL_BURST] == (
        ("A received 4 payments in 71 hours", ("A",), ("B0", "B1", "B2", "B3")),
    )
    assert [each.entity_ids for each in found[Pattern.CENTRALITY]] == [("A",)]
    assert [each.transaction_ids for each in found[Pattern.CYCLES]] == [("out", "back")]
    odd = found[Pattern.AMOUNT_ANOMALY]
    assert [each.transaction_ids for each in odd] == [("out",), ("back",)]
    assert [analyse(each, [], FakeGraphs()) for each in Pattern] == [()] * 4


def test_an_analysis_reads_a_bounded_graph():
    graphs = FakeGraphs()
    analyse(Pattern.CENTRALITY, [payment("T", f"S{n}", "A") for n in range(5000)], graphs)
    assert len(graphs.edges) == MOST_PAYMENTS


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_ids_give_nothing_away_and_the_investigator_passes(task):
    ends = [play(task, Investigator(task), seed)[-1].state for seed in range(20)]
    assert sum(map(task.score, ends)) / 20 > task.pass_mark
    for ids, middle in (("fraud", 200), ("fraud_entities", 40)):
        numbers = [int(each[1:]) for end in ends for each in getattr(end.case, ids)]
        assert sum(numbers) / len(numbers) == pytest.approx(middle, rel=0.2)
