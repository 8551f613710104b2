from dataclasses import replace

import numpy as np
import pytest
from pipelines import JAVA, PLAIN, by_partition, known, steps

from aepo.application.diagnostics import messages
from aepo.application.pipeline.backtest.caveats import flaws, members_that_would_fit
from aepo.application.pipeline.mishaps import mishaps
from aepo.application.pipeline.timeline import Timeline
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.waits import waits_of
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


def test_a_rewind_brings_back_messages_of_their_own_age_at_any_size():
    history = by_partition(CALM, 2)
    commits = history.commits.copy()
    commits[30:] = np.minimum(commits[30:], commits[10] + 100 * np.arange(11)[:, None])
    again = (history.commits[30] - commits[30]).sum() * (np.arange(41) >= 30)
    history = replace(
        history,
        commits=commits,
        produced=history.produced + again,
        lag=(history.ends - commits).sum(axis=1),
        oldest_wait=waits_of(history.times, history.ends, commits).max(axis=1),
    )
    assert found(history) == pytest.approx(np.array([[300, Event.REWIND, 200]]), abs=2)
    trials = Trials(history, known(JAVA), PLAIN)
    assert trials.run(JAVA, Runbook(4, 4), 1.0).wait.max() == pytest.approx(200, abs=10)
    assert "1 rewind of offsets" in messages(flaws(trials))[0]


@pytest.mark.parametrize("late_rows", [-1, 0, 2])
def test_pods_count_from_when_their_members_joined_and_not_from_when_they_were_ready(late_rows):
    history = by_partition(CALM, steps((95, 2), (100, 3), (205, 4)))
    ready = history.replicas[(np.arange(41) - late_rows).clip(0, 40)]
    timeline = Timeline(replace(history, replicas=ready))
    assert (np.flatnonzero(np.diff(timeline.sizes)) + 1).tolist() == [95, 195]
