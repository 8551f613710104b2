from bisect import bisect_left

import pytest
from fakes import FakeClock
from hypothesis import given
from hypothesis import strategies as st

from aepo.application.brokers.ages import SEARCH_SECONDS
from aepo.application.brokers.polling import BrokerPoller
from aepo.application.brokers.ports import BrokerReading, Group, Stamp
from aepo.application.brokers.record import record
from aepo.application.recordings.selection import GroupSelection
from aepo.domain.errors import AepoError, InvalidInputError

START, PART = 1_790_000_000.0, ("pay", 0)


class Cluster:
    """One group on one partition. It is the log and the files too."""

    def __init__(self, ages=(), commit=0, selection=None):
        self.sent, self.commit, self.expired = sorted(START - it for it in ages), commit, 0
        self.clock, self.lines, self.written, self.events = FakeClock(), [], [], {}
        self.reads = self.searches = self.search_seconds = 0
        self.gaps, self.is_empty, self.is_full, self.answers, self.disk = {}, False, False, True, []
        self.poller = BrokerPoller(self, selection or GroupSelection(), self.clock, self, self.wait)

    def wait(self, seconds):
        self.clock.now += seconds

    def read(self, selection):
        self.reads += 1
        now = START + self.clock.now
        if isinstance(event := self.events.get(self.reads, 0), BaseException):
            raise event
        self.wait(event)
        groups = [] if self.is_empty else [Group("g", {PART: self.commit})]
        return BrokerReading(now, {PART: len(self.sent)}, groups, self.gaps)

    def first_since(self, moments):
        self.searches += 1
        self.wait(self.search_seconds)
        found = {it: bisect_left(self.sent, it[1], self.expired) for it in moments if self.answers}
        return {
            it: Stamp(at, self.sent[at]) if at < len(self.sent) else None
            for it, at in found.items()
        }

    def age(self):
        return self.poller.read().groups[0].ages.get(PART)

    def warning(self, line):
        self.lines.append(line)

    info = warning

    def write(self, reading):
        if self.reads in self.disk:
            raise AepoError("the disk is full")
        self.written.append(reading)

    def record(self, seconds=60):
        return record(self.poller, self, self, 15, seconds)


@given(st.lists(st.floats(0, 3e7), min_size=2, max_size=40), st.data())
def test_the_age_is_right_wherever_the_commit_goes(ages, data):
    cluster = Cluster(ages)
    for commit in data.draw(st.lists(st.integers(0, len(ages) - 2), min_size=1, max_size=4)):
        cluster.commit, cluster.searches = commit, 0
        true = START + cluster.clock.now - cluster.sent[commit]
        assert cluster.age() == pytest.approx(true, rel=0.01, abs=0.501)
        assert cluster.searches <= 36
        cluster.wait(15)


def test_a_stuck_partition_ages_without_more_questions():
    cluster = Cluster([100, 50, 10])
    first, asked = cluster.age(), cluster.searches
    cluster.wait(15)
    assert (first, cluster.age(), cluster.searches) == (100, 115, asked)


@pytest.mark.parametrize("commit", [None, 2, 3])
def test_no_commit_a_marker_and_no_lag_have_no_age(commit):
    cluster = Cluster([9000, 8000, 7000], commit)
    assert (cluster.age(), cluster.searches) == (None, 0)


def test_what_came_after_the_first_reading_is_left_to_the_readings():
    cluster = Cluster([10], 1)
    cluster.age()
    cluster.sent += [START + 1, START + 2]
    cluster.wait(15)
    assert cluster.age() is None
    cluster.poller.ages.forget()
    assert cluster.age() == 14


@pytest.mark.parametrize(("expired", "age"), [(2, 30), (4, 0)])
def test_expired_messages_do_not_wait(expired, age):
    cluster = Cluster([9000, 8000, 30, 20])
    cluster.expired = expired
    assert cluster.age() == age


def test_a_producers_fast_clock_makes_no_age_negative():
    assert Cluster([-3600, -3601]).age() == 0


def test_a_search_that_is_slow_or_unanswered_goes_on_at_the_next_reading():
    cluster = Cluster([3, 2, 1])
    cluster.answers = False
    assert cluster.age() is None
    cluster = Cluster([20, 2, 1])
    cluster.search_seconds = SEARCH_SECONDS
    assert (cluster.age(), cluster.age()) == (None, 20 + SEARCH_SECONDS)


def test_readings_keep_their_pace_through_an_outage_a_slow_answer_and_a_full_disk():
    cluster = Cluster()
    cluster.events, cluster.disk = {2: AepoError("down"), 3: AepoError("down"), 4: 31}, [5]
    result = cluster.record(105)
    assert [it.time - START for it in cluster.written] == [0, 45, 90, 105]
    assert (result.readings, result.missed, result.groups) == (4, 4, {"g"})
    assert cluster.lines[1:] == [
        "waiting for Kafka: down",
        "no longer waiting for Kafka",
        "waiting for the disk: the disk is full",
        "no longer waiting for the disk",
    ]


def test_a_stop_keeps_what_was_read_and_each_full_file_has_its_ages():
    cluster = Cluster([], 0)
    cluster.events, cluster.is_full = {3: KeyboardInterrupt()}, True
    cluster.write = lambda it: (cluster.written.append(it), cluster.sent.extend([it.time + 1] * 2))
    assert cluster.record(float("inf")).readings == 2
    assert cluster.written[1].groups[0].ages == {PART: 14}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"events": {1: AepoError("down")}}, "down"),
        ({"disk": [1]}, "the disk is full"),
        ({"is_empty": True}, "lists no consumer group that was asked for: either"),
        (
            {"is_empty": True, "gaps": {"denied": "abcdefg"}},
            r"denied \(7 groups: 'a', .*'e', \.\.\.",
        ),
    ],
)
def test_whatever_spoils_the_first_reading_ends_the_run(changes, cause):
    vars(cluster := Cluster(selection=GroupSelection.of("g"))).update(changes)
    with pytest.raises(AepoError, match=cause):
        cluster.record()


def test_a_group_that_is_left_out_is_named_once():
    cluster = Cluster()
    for names in ("a", "a", "ab"):
        cluster.gaps = {"denied": names}
        cluster.poller.read()
    assert cluster.lines == ["denied (1 group: 'a')", "denied (1 group: 'b')"]


def test_the_brokers_are_not_asked_without_pause():
    with pytest.raises(InvalidInputError, match="at most every"):
        next(Cluster().poller.readings(0.01))
