from dataclasses import replace

import numpy as np
import pytest
from pipelines import JAVA, PLAIN, by_partition, known, steps

from aepo.application.diagnostics import messages
from aepo.application.pipeline.backtest.caveats import flaws, members_that_would_fit
from aepo.application.pipeline.mishaps import mishaps
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import Trials
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.scaling.runbook import Runbook

CALM = steps((400, 12))


def found(history):
    return mishaps(Timeline(history), 5.0)


def test_a_stuck_partition_is_met_again_at_any_size_and_traffic():
    events = [(100, Event.STICK, 2), (250, Event.FREE, 2)]
    history = by_partition(CALM, 2, events=events)
    assert found(history) == pytest.approx(np.array(events), abs=6)
    trials = Trials(history, known(JAVA), PLAIN)
    assert trials.run(JAVA, Runbook(4, 4), 0.5).wait.max() == pytest.approx(152, abs=8)
    assert "1 stuck partition" in messages(flaws(trials))[0]


def test_turns_a_rebalance_and_a_group_with_no_pods_are_not_stuck():
    surge = by_partition(steps((400, 40), (200, 0)), 1)
    assert surge.waits.max() > 200
    paused = by_partition(CALM, steps((100, 2), (300, 3)), JAVA._replace(rebalance=60.0))
    asleep = by_partition(CALM, steps((100, 1), (200, 0), (100, 1)))
    assert [len(found(history)) for history in (surge, paused, asleep)] == [0, 0, 0]


@pytest.mark.parametrize("event", [Event.CRASH, Event.RESTART])
@pytest.mark.parametrize("counted", [True, False])
def test_pods_that_were_wanted_and_not_ready_crashed_or_were_deployed(event, counted):
    history = by_partition(CALM, 4, events=[(101, event, 1), (201, Event.RESTART, 0)])
    history = history if counted else replace(history, members=None)
    assert found(history).tolist() == [[105, event, 1], [205, Event.RESTART, 0]]
    assert Timeline(history).ready.mean() == pytest.approx(3.75)


def test_pods_are_told_from_members_by_the_replicas_or_else_may_be_either():
    history = by_partition(CALM, 2, JAVA._replace(members_per_pod=2))
    manifest = Runbook(2, 2, autoscaled=True)
    trials = Trials(history, known(), PLAIN)
    assert (trials.sites()[0].members_per_pod, trials.start_consumers) == (2, 2)
    assert members_that_would_fit(trials, manifest) is None
    trials = Trials(replace(history, replicas=None, desired_replicas=None), known(), PLAIN)
    assert (trials.start_consumers, members_that_would_fit(trials, manifest)) == (4, 2)
