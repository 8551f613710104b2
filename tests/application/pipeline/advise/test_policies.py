"""The planner, a runbook's dry run and a trained agent, on rows and in charge of a backtest."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from advising import PlainModel, PlainSteppedRun, advised, rows_of
from pipelines import PLAIN, SITE, known, recording, steps

from aepo.application.diagnostics import Code, messages
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.research.policies.base import Choice
from aepo.application.switch.agent import Agent
from aepo.domain.environments.switch.decisions import Above, Admit, Decisions, Resize, Shards
from aepo.domain.pipeline.scaling.runbook import Runbook

SURGE = steps((60, 15), (120, 60), (240, 15))
TWELVE = SITE._replace(shares=(1 / 12,) * 12, crowding=0.0)


def said(outlook):
    return " ".join([*outlook.advice.reasons, *messages(outlook.diagnostics)])


def in_charge(rates, **goal):
    trials = Trials(recording(rates, 1, spacing=5), known(), PLAIN)
    policy = NamedPolicy("it", Goal(20.0, **goal), PlainModel, PlainSteppedRun)
    trace = policy.play(trials, SITE, 1.0)
    return trace, trace.wait


def test_the_planner_grows_in_time_and_shrinks_again():
    trace, waits = in_charge(SURGE)
    assert waits.max() < 20
    assert trace.consumers[[50, 120, -1]].tolist() == [1, 4, 1]
    assert trace.shed == 0


def test_the_planner_sees_only_the_past():
    calm, _ = in_charge(steps((100, 15)))
    surged, _ = in_charge(SURGE[:100])
    assert calm.consumers[:65].tolist() == surged.consumers[:65].tolist()


def test_it_sheds_only_when_allowed_and_no_size_will_do():
    flood = steps((30, 15), (150, 120))
    assert in_charge(flood)[0].shed == in_charge(SURGE[:180], allow_shedding=True)[0].shed == 0
    trace, waits = in_charge(flood, allow_shedding=True)
    assert trace.shed > 0
    assert waits[-1] < 20


@pytest.mark.parametrize(
    ("rate", "goal", "words"),
    [
        (15, {}, "the wait stays under 20 s"),
        (120, {}, "each needs one of the 4 partitions"),
        (120, {"max_consumers": 2}, "No more than 2 are allowed"),
        (120, {"allow_shedding": True}, "No size keeps the wait under 20 s, so let in"),
        (120, {}, "Traffic is above the 70 a second that the fit saw"),
    ],
)
def test_the_reasons_are_in_the_users_units(rate, goal, words):
    last = advised(rows_of(steps((90, rate)), 1), **goal)[-1]
    assert said(last).startswith(f"{rate} a second arrive and 1 consumer handles 20.")
    assert words in said(last)


def test_the_reasons_name_uneven_assignments_and_a_slow_call():
    rows = rows_of(steps((75, 80)), 5, TWELVE, downstream=steps((75, 0.08)))
    words = said(advised(rows, known(TWELVE, assumed=("start_delay",)))[-1])
    assert "The downstream call takes 80 ms, against the usual 40" in words
    assert "5 consumers handle 56, but the busiest falls behind above 44" in words
    assert "With 11, the slowest partitions drain no sooner than with 6" in words
    assert "leans on the start delay" in words
    assert "outside what the fit saw, which was 1 to 4" in words


def test_fewer_are_advised_only_after_a_while():
    outlooks = advised(rows_of(steps((120, 10)), 4, spacing=5))
    assert "1 would do for now" in said(outlooks[1])
    assert [outlooks[row].advice.consumers for row in (1, -1)] == [4, 1]


def test_an_empty_group_is_told_to_start_one():
    last = advised([Snapshot(t, 5.0 * t, 5.0 * t, 0, 0, 0.04) for t in range(0, 90, 15)])[-1]
    assert last.advice.consumers >= 1
    assert "there is no consumer" in said(last)


def test_a_runbook_counts_from_the_size_that_it_last_asked_for():
    mind = Code("mind", "Mind.")()
    keda = NamedRunbook("keda", Runbook(least=1, most=4, autoscaled=True), diagnostics=(mind,))
    rows = rows_of(SURGE[:180], 1, spacing=5)
    outlooks = advised([row._replace(consumers=None) for row in rows[:2]] + rows[2:], runbook=keda)
    assert "the runbook counts from it" in outlooks[1].abstentions[0]
    assert outlooks[2].advice.reasons == ("keda has asked for no change.",)
    assert outlooks[-1].advice.consumers == 4
    assert "keda went from 1 to 4 consumers at a lag of" in said(outlooks[-1])
    assert outlooks[-1].diagnostics == (mind,)


@pytest.mark.parametrize(("hours", "runs", "economies"), [(1, 49, 0), (200, 5, 2)])
def test_a_long_backtest_says_what_it_saved_on(hours, runs, economies):
    timeline = SimpleNamespace(spacing=2.0, rows=[hours * 3600])
    policy = NamedPolicy("it", Goal(20.0), PlainModel, PlainSteppedRun)
    assert (policy.runs(timeline, 49), len(policy.economies(timeline, 49))) == (runs, economies)


class Eager:
    """Wants one more consumer, and everything else too."""

    def __init__(self):
        self.seen = []
        self.policy = partial(Agent, lambda: self)

    def __call__(self, seen):
        self.seen.append(seen)
        return Choice(Decisions(Resize.ADD_1, Admit.PERCENT_60, Above.RISK_20, shards=Shards.FOUR))


def test_an_agent_decides_every_15_seconds_and_what_telemetry_cannot_show_is_held():
    agent = Eager()
    trace, _ = in_charge(steps((90, 15)), policy=agent.policy, max_consumers=3)
    assert [seen.asked for seen in agent.seen] == [1, 2, 3, 3, 3, 3]
    assert {(it.admit, it.verify_above, it.shards_asked) for it in agent.seen} == {(1, 100, 1)}
    assert agent.seen[-1].load * agent.seen[-1].usual_per_s == pytest.approx(15)
    assert agent.seen[-1].patience_s == 20
    assert trace.shed == 0


def test_an_agent_that_is_ignored_counts_from_the_real_size():
    outlooks = advised(rows_of(steps((150, 15)), 1), policy=Eager().policy, allow_shedding=True)
    assert max(it.advice.consumers for it in outlooks[1:]) <= 3
    assert "and lets in 60%" in said(outlooks[-1])


def test_an_agent_abstains_on_a_stall_or_an_unread_size():
    rows = [Snapshot(t, 20.0 * t, 20.0 * t, 0, 2, 0.04) for t in range(0, 120, 15)]
    policy = Eager().policy
    assert "commit nothing" in advised(rows, policy=policy)[-1].abstentions[0]
    unsized = [row._replace(consumers=None) for row in rows]
    assert "size wasn't read" in advised(unsized, policy=policy)[-1].abstentions[0]


def test_advice_says_when_the_fit_saw_no_backlog():
    site = known()
    site = replace(site, recorded=replace(site.recorded, backlogged_consumers=None))
    site = replace(site, speed_from="lower-bound")
    calm = advised(rows_of(steps((150, 15)), 4), site)[-1]
    assert "handle at least 70" in said(calm)
    assert "a lower bound" in said(calm)
    assert advised(rows_of(steps((150, 60)), 4), site)[-1].advice.consumers == 4


def with_surges(rise):
    site = known(TWELVE)
    return replace(site, recorded=replace(site.recorded, peak_rate=140.0, largest_rise=rise))


def test_a_slow_call_is_met_without_headroom_for_a_surge_on_top_of_it():
    rows = rows_of(steps((300, 30)), 6, TWELVE, downstream=steps((100, 0.04), (200, 0.11)))
    sizes = [advised(rows, with_surges(it))[-1].advice.consumers for it in (0.0, 60.0)]
    assert sizes == [4, 4]


def test_a_group_that_has_surges_keeps_time_to_spare_between_them():
    rows = rows_of(steps((300, 37)), 4, TWELVE)
    sizes = [advised(rows, with_surges(it), 120.0)[-1].advice.consumers for it in (0.0, 10.0)]
    assert sizes == [2, 3]
