import math
import random

import pytest

from aepo.domain.pipeline.closed_loop import run
from aepo.domain.pipeline.group import state
from aepo.domain.pipeline.group.membership import Event, ask, happen
from aepo.domain.pipeline.group.state import new_group
from aepo.domain.pipeline.group.stepping import Inputs, Outputs, advance, start, tick
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.site import Site, sustainable_rate, throughput, useful_pods

SMOOTH = Site((0.25,) * 4, 1.0, 0.0, 0.1, start_delay=10.0, rebalance=2.0)
JAVA = SMOOTH._replace(prefetches=False, max_poll_records=100.0, fetch_records=math.inf)


def started(site, pods, backlog=0.0):
    lags = [backlog * share for share in site.shares]
    start(site, group := new_group(site), pods, lags, [0.0] * len(lags), 0.0)
    return group


def play(site, group, seconds, rate=0.0):
    waits = []
    for _ in range(seconds):
        tick(site, group, rate, site.shares, 0, 0.0)
        waits.append(state.wait(group))
    return waits


def first_commits(site, group, seconds=60):
    """For each partition, the seconds until it commits something handed out after now."""
    before, found = list(group.position), {}
    for second in range(seconds):
        play(site, group, 1)
        for partition, commit in enumerate(group.committed):
            if commit > before[partition]:
                found.setdefault(partition, second)
    return [found.get(partition) for partition in range(len(before))]


def test_a_java_member_takes_its_partitions_in_turns_of_at_most_a_fetch():
    for fetched, after_a_minute in ((math.inf, [600, 0, 0, 0]), (150.0, [150] * 4)):
        group = started(site := JAVA._replace(fetch_records=fetched), 1, 4000)
        play(site, group, 61)
        assert group.committed == pytest.approx(after_a_minute)


def test_turns_make_the_oldest_message_wait_longer_than_the_totals_say():
    smooth, java = (max(play(site, started(site, 1), 600, 13.0)) for site in (SMOOTH, JAVA))
    assert smooth == pytest.approx(600 * 3 / 13, abs=2)
    assert java > 1.3 * smooth


def test_librdkafka_takes_turns_only_over_what_waited_when_it_got_the_partitions():
    site = SMOOTH._replace(fetch_records=math.inf)
    group = started(site, 1, 400)
    happen(site, group, Event.FREE, 0)
    play(site, group, 16, 8.0)
    assert group.committed[0] > 99 > group.committed[1] > group.committed[2] == 0
    play(site, group, 60, 8.0)
    assert group.committed == pytest.approx([group.committed[0]] * 4)


@pytest.mark.parametrize(
    ("protocol", "kept", "moved"),
    [
        ({}, 21, 21),
        ({"cooperative": True}, 19, 46),
        ({"cooperative": True, "consumer_protocol": True}, 19, 30),
    ],
)
def test_a_rebalance_waits_for_batches(protocol, kept, moved):
    site = JAVA._replace(shares=(0.5, 0.5), even_assignor=True, **protocol)
    play(site, group := started(site, 1, 4000), 1)
    happen(site, group, Event.RESIZE, 2)
    assert first_commits(site, group) == pytest.approx([kept, moved], abs=1)


def test_range_deals_each_topic_by_itself_and_an_even_assignor_moves_little():
    site = SMOOTH._replace(shares=(1 / 6,) * 6, topics=(2, 2, 2))
    assert started(site, 6).owner == [0, 1] * 3
    assert (useful_pods(site), sustainable_rate(site, 6, 0)) == (2, pytest.approx(20))
    site = site._replace(even_assignor=True, members_per_pod=2)
    assert (useful_pods(site), sustainable_rate(site, 3, 0)) == (3, pytest.approx(60))
    before = list((group := started(site, 1)).owner)
    happen(site, group, Event.RESIZE, 2)
    play(site, group, 1)
    assert sorted(map(group.owner.count, range(4))) == [1, 1, 2, 2]
    assert sum(old != new for old, new in zip(before, group.owner, strict=True)) == 2


def test_a_polls_cost_is_shared_by_its_batch():
    site = JAVA._replace(poll=10.0)
    play(site, group := started(site, 1, 4000), 201)
    assert sum(group.committed) == pytest.approx(1000)
    assert throughput(site, 1, 0) == pytest.approx(5)


def test_pods_start_after_the_delay_unless_they_are_called_off():
    group, sizes = started(SMOOTH, 1), []
    for asked in (3, 4, 2, 2, 0):
        ask(SMOOTH, group, asked)
        play(SMOOTH, group, 4)
        sizes.append(state.pods(group))
    assert sizes == [1, 1, 2, 2, 0]


@pytest.mark.parametrize(("silent", "wait"), [(False, 2), (True, 47)])
def test_a_pod_that_leaves_in_silence_holds_its_partitions_for_the_session(silent, wait):
    site = SMOOTH._replace(leaves_silently=silent)
    play(site, group := started(site, 4), 5, 4.0)
    ask(site, group, 2)
    play(site, group, 1, 4.0)
    assert (state.pods(group), state.members(group)) == (2, 4 if silent else 2)
    assert max(play(site, group, 90, 4.0)) == pytest.approx(wait, abs=1)


def test_a_static_member_that_is_back_in_time_takes_its_old_place():
    site = SMOOTH._replace(leaves_silently=True, rebalance=30.0)
    happen(site, group := started(site, 2), Event.RESTART, 1)
    play(site, group, 10, 4.0)
    happen(site, group, Event.RESTART, 0)
    assert max(play(site, group, 60, 4.0)) < 12


def test_a_crash_loses_the_batch_and_the_dead_count_until_their_session_ends():
    play(JAVA, group := started(JAVA, 2, 4000), 5)
    happen(JAVA, group, Event.CRASH, 1)
    play(JAVA, group, 40)
    assert (state.pods(group), state.members(group), group.position[2]) == (1, 2, 0)
    play(JAVA, group, 10)
    assert (state.members(group), group.owner) == (1, [0] * 4)


def test_a_stuck_partition_waits_whatever_the_size_and_is_dated_by_its_own_traffic():
    happen(SMOOTH, group := started(SMOOTH, 4), Event.STICK, 1)
    play(SMOOTH, group, 500, 4.0)
    assert play(SMOOTH, group, 500, 20.0)[-1] == pytest.approx(1000, abs=1)
    assert state.partitions_with_lag(group) >= 1
    happen(SMOOTH, group, Event.FREE, 1)
    # 500 old messages, and then 500 that came at five a second.
    assert play(SMOOTH, group, 100)[-1] == pytest.approx(1100 - 600, abs=5)


def played(site, seed, long_steps, every=0):
    dice, seconds = random.Random(seed), 400
    offered = [rate for _ in range(8) for rate in [dice.choice((0, 2, 9, 15, 45))] * 50]
    shares = [share for _ in range(4) for share in dice.sample((0.1, 0.2, 0.3, 0.4), 4)]
    events = [90, Event.RESIZE, 3, 150, Event.CRASH, 1, 170, Event.CRASH, 0, 320, Event.RESIZE, 2]
    inputs = Inputs(offered, [0.0] * seconds, shares, [95, 200, 310, math.inf], events, long_steps)
    rows = (seconds // every + 1) * 4 if every else 0
    out = Outputs(*([0.0] * length for length in [seconds] * 6 + [rows] * 2), every)
    advance(site, group := started(site, 2), inputs, 0.9, seconds, out)
    assert state.produced(group) + state.shed(group) == pytest.approx(sum(offered))
    return out


@pytest.mark.parametrize("seed", range(8))
def test_long_steps_give_what_single_seconds_do_and_commits_follow_the_ends(seed):
    site = (JAVA, SMOOTH)[seed % 2]._replace(
        commit_interval=(5.0, 0.4)[seed // 4], cooperative=seed % 4 > 1, phase=seed / 9
    )
    long, short = played(site, seed, True, 20), played(site, seed, False, 20)
    assert long.lag == pytest.approx(short.lag, abs=1e-6)
    assert long.wait == pytest.approx(short.wait, abs=5.1)
    assert max(long.wait) == pytest.approx(max(short.wait), rel=0.03)
    assert all(it <= end + 1e-9 for it, end in zip(long.commits, long.ends, strict=True))
    assert all(
        it <= later + 1e-9 for it, later in zip(long.commits, long.commits[4:], strict=False)
    )
    assert 0 <= min(long.busy) <= max(long.busy) <= 1 + 1e-9


def test_a_runbook_that_holds_a_size_changes_nothing():
    inputs = Inputs([30.0] * 60, [0.0] * 60, SMOOTH.shares, [math.inf], [], True)
    out = Outputs(*([0.0] * 60 for _ in range(6)), [], [], 0)
    run(SMOOTH, Runbook(2, 2), started(SMOOTH, 2), inputs, 30.0, [], out, [0] * 60)
    assert (out.pods, out.lag[-1]) == ([2] * 60, pytest.approx(600, abs=25))


def test_a_cooperative_group_commits_nothing_while_it_joins_and_then_goes_on():
    site = JAVA._replace(shares=(0.25,) * 4, even_assignor=True, cooperative=True)
    commits = []
    for protocol in (site, site._replace(consumer_protocol=True)):
        play(protocol, group := started(protocol, 2, 8000), 1)
        happen(protocol, group, Event.RESIZE, 3)
        play(protocol, group, 15)
        commits.append(group.committed[0])
        play(protocol, group, 10)
        assert group.committed[0] == pytest.approx(200)
    assert commits == pytest.approx([0, 100])


@pytest.mark.parametrize(
    ("cooperative", "owners"), [(False, [0, 1, 2] * 2), (True, [0, 1, 0, 1, 2, 2])]
)
def test_an_even_assignor_deals_afresh_if_eager_and_is_sticky_if_not(cooperative, owners):
    site = SMOOTH._replace(shares=(1 / 6,) * 6, even_assignor=True, cooperative=cooperative)
    happen(site, group := started(site, 2), Event.RESIZE, 3)
    play(site, group, 1)
    assert group.owner == owners


def test_a_cooperative_group_that_commits_on_a_timer_commits_nothing_until_it_has_handed_over():
    site = JAVA._replace(even_assignor=True, cooperative=True, commit_interval=5.0)
    play(site, group := started(site, 2, 8000), 1)
    happen(site, group, Event.RESIZE, 3)
    play(site, group, 35)
    assert group.committed[0] < 1
    play(site, group, 10)
    assert group.committed[0] > 300
