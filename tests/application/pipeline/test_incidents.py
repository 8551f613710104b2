"""Causes, and what stands in a group's way, from a recording and from its stream."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from advising import advised
from pipelines import known
from whole_messages import Group, play

from aepo.application.pipeline.incidents import incident_document, incidents_in
from aepo.application.recordings.history import History
from aepo.application.recordings.stream.snapshot import PartitionReading, Snapshot
from aepo.application.recordings.waits import waits_of
from aepo.domain.pipeline.monitoring.waits import TopicPartition
from aepo.domain.pipeline.site import Site

SMALL = Group(50, 20, 4, 4, batch=100, commit_s=0, seconds=620, during=(200, 500), victim=1)
NAMES = tuple(TopicPartition("orders", number) for number in range(4))
SITE = known(Site((0.25,) * 4, 1.0, 0.0, 0.05, start_delay=20.0, rebalance=2.0))
FAULTS = {
    "traffic": (2.4, "came, against"),
    "slow-consumers": (2.6, "were committed"),
    "hot-partition": (0.6, "of the messages went to partition 1 of orders"),
    "stuck-partition": (0, "Nothing was committed in partition 1 of orders"),
    "consumers-lost": (0.5, "The ready pods fell from 4 to 2"),
    "rebalances": (2.0, "though no pod went"),
    "replay": (1.5, "went back by"),
}


@cache
def history_of(fault, **changes):
    run = play(replace(SMALL, fault=fault, strength=FAULTS.get(fault, [0])[0], **changes))
    ends, commits, members, ready, asked = (it[15::15] * 1.0 for it in run)
    times, none = 15.0 * np.arange(len(ends)), np.full(len(ends), np.nan)
    waits = waits_of(times, ends, commits)
    return History(
        name="made-up",
        times=times,
        produced=ends.sum(axis=1),
        lag=(ends - commits).sum(axis=1),
        shed=0 * times,
        consumers=members,
        downstream=none,
        wait=none,
        topic_partitions=NAMES,
        ends=ends,
        commits=commits,
        oldest_wait=waits.max(axis=1),
        oldest_partition=waits.argmax(axis=1),
        members=members,
        replicas=ready,
        desired_replicas=asked,
    )


def snapshots(it):
    waits = it.partition_waits()
    return [
        Snapshot(
            *(float(column[row]) for column in (it.times, it.lag, it.produced, it.shed)),
            consumers=int(it.members[row]),
            partitions=4,
            by_partition=tuple(
                map(PartitionReading, NAMES, it.ends[row], it.commits[row], waits[row])
            ),
            wait=it.waits[row],
            slowest=it.slowest_at(row),
            commit_interval=15.0,
            members=int(it.members[row]),
            replicas=int(it.replicas[row]),
            desired_replicas=int(it.desired_replicas[row]),
        )
        for row in range(len(it.times))
    ]


def in_totals(history):
    unread = dict.fromkeys(("ends", "commits", "oldest_wait", "oldest_partition"))
    produced = np.maximum.accumulate(history.consumed) + history.lag
    return replace(history, topic_partitions=(), produced=produced, **unread)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_recording_and_its_stream_tell_the_same_cause_with_its_evidence(fault):
    (incident,) = incidents_in(history := history_of(fault), 60.0)
    live = advised(snapshots(history), None, 60.0, policy=lambda _: Silent())[-1].incident
    assert incident.cause == live.cause == fault
    assert FAULTS[fault][1] in " ".join(incident.evidence)
    assert incident.longest_wait_s == live.longest_wait_s == history.waits.max()
    assert incident_document(incident)["closed"] is None


class Silent:
    def advise(self, view, *, worded):
        return "Not asked."


@pytest.mark.parametrize("fault", ["consumers-lost", "rebalances"])
def test_members_alone_tell_a_loss_from_rebalances(fault):
    history = replace(history_of(fault), replicas=None, desired_replicas=None)
    assert incidents_in(history, 60.0)[0].cause == fault


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("traffic", "traffic"), ("stuck-partition", "unknown"), ("replay", "unknown")],
)
def test_totals_give_no_cause_that_they_cannot_show(fault, cause):
    assert incidents_in(in_totals(history_of(fault)), 40.0)[0].cause == cause


def test_a_member_that_hung_was_stuck_though_its_last_partition_then_waits_its_turn():
    history = history_of("blocked", pods=2, speed=35, during=(200, 350))
    assert incidents_in(history, 60.0)[0].cause == "stuck-partition"


def test_a_slow_call_is_evidence():
    history = history_of("slow-consumers")
    calls = np.where(history.times > 190, 0.13, 0.05)
    (incident,) = incidents_in(replace(history, downstream=calls), 60.0)
    assert "The downstream call took" in incident.evidence[-1]


def test_turns_in_a_backlog_are_not_a_stuck_partition():
    history = history_of("traffic", pods=2, speed=35, batch=500)
    assert (np.diff(history.commits, 1, 0) == 0).sum() > 20
    assert "stalled" not in {
        it.state for it in advised(snapshots(history), None, 60.0, policy=lambda _: Silent())
    }


def test_an_incident_closes_after_calm_and_calm_has_none():
    history = history_of("stuck-partition", seconds=1100, during=(200, 300))
    (incident,) = incidents_in(history, 60.0)
    assert 300 < incident.closed - incident.opened < 600
    assert incidents_in(history, 600.0) == incidents_in(replace(history, inactive=True), 60.0) == []


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("stuck-partition", "Nothing has been committed in partition 1 of orders"),
        ("consumers-lost", "2 of its 4 pods went down"),
        ("rebalances", "keep leaving and joining"),
    ],
)
def test_no_size_is_advised_for_what_no_size_mends(fault, words):
    outlooks = advised(snapshots(history_of(fault))[:30], SITE, 60.0)[20:]
    assert any(words in " ".join(it.abstentions) for it in outlooks)
    assert all(it.advice is None or it.advice.consumers <= 4 for it in outlooks)


def test_a_hot_partition_is_beyond_any_size():
    last = advised(snapshots(history_of("hot-partition"))[:26], SITE, 60.0)[-1]
    assert "More can't help the busiest partition" in " ".join(last.advice.reasons)


def test_members_own_timers_show_a_slowdown_before_any_backlog():
    rows = snapshots(history_of(""))[:12]
    timed = [it._replace(busy=0.9, handled_per_s=50.0) for it in rows]
    assert "of their usual speed" in " ".join(advised(timed, SITE, 60.0)[-1].advice.reasons)


@pytest.mark.parametrize("lag", [None, 10.0])
def test_silence_is_not_health(lag):
    rows = snapshots(history_of(""))[:8]
    last = advised([*rows[:-1], rows[-1]._replace(lag=lag, silent_s=90.0)], SITE, 60.0)[-1]
    assert (last.state, last.advice) == (None, None)
    assert "no reading of its offsets for 90 s" in last.incident.why


def test_an_inactive_group_has_no_incident():
    rows = [it._replace(inactive=True) for it in snapshots(history_of("stuck-partition"))]
    last = advised(rows, None, 60.0)[-1]
    assert (last.state, last.incident, last.forecast) == ("inactive", None, None)
