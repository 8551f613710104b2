import random

import pytest

from aepo.domain.environments.switch.queues import (
    MAX_BATCHES,
    cell_count,
    lag,
    start,
    tick,
    wait_seconds,
)
from aepo.domain.pipeline.control import Orders
from aepo.domain.pipeline.site import Site, message_seconds, sustainable_rate, throughput

TEN_A_SECOND = Site((1 / 12,) * 12, 1.0, 0.08, 0.02)


def play(site, members, asks, offered=0.0, first_lag=0.0, admit=1.0):
    cells = [0.0] * cell_count(site)
    states = [start(site, members, first_lag, 0.0, cells)]
    for asked in asks:
        states.append(tick(states[-1], Orders(asked, admit), offered, site.downstream, site, cells))
    return states[1:], cells


def test_seven_members_drain_twelve_partitions_no_sooner_than_six():
    def seconds(members):
        states, _ = play(TEN_A_SECOND, members, [members] * 30, first_lag=1200.0)
        return next(state.time for state in states if lag(state) < 1e-6)

    assert [seconds(members) for members in (6, 7, 12, 20)] == [20, 20, 10, 10]
    rates = [sustainable_rate(TEN_A_SECOND, members, 0.08) for members in (0, 6, 7, 12)]
    assert rates == pytest.approx([0, 60, 60, 120])


def test_past_some_size_more_members_are_slower_unless_they_mostly_wait():
    site = TEN_A_SECOND._replace(crowding=0.001, coherence=0.003)
    assert message_seconds(site, 4, 0.08) == pytest.approx(0.1 + 0.003 + 0.036)
    assert throughput(site, 12, 0.08) < throughput(site, 6, 0.08)
    assert throughput(site, 12, 1.0) > throughput(site, 6, 1.0)


def test_members_join_after_the_delay_in_the_order_asked_and_leave_at_once():
    states, _ = play(TEN_A_SECOND._replace(start_delay=3.0), 2, [4, 6, 6, 6, 6, 9, 5, 5, 5, 5])
    assert [state.group.members for state in states] == [2, 2, 2, 4, 6, 6, 5, 5, 5, 5]


def test_more_requests_than_there_is_room_for_all_come_and_none_early():
    asks = [*range(2, MAX_BATCHES + 6), *[MAX_BATCHES + 5] * 21]
    states, _ = play(TEN_A_SECOND._replace(start_delay=20.0), 1, asks)
    assert states[-1].group.members == MAX_BATCHES + 5
    assert all(state.group.members <= max(1, state.time - 19) for state in states)


@pytest.mark.parametrize(("cooperative", "consumed"), [(False, 120), (True, 120 + 2 * 30)])
def test_a_rebalance_stops_everyone_or_only_what_moves(cooperative, consumed):
    site = TEN_A_SECOND._replace(rebalance=2.0, cooperative=cooperative)
    states, _ = play(site, 3, [4] * 5, first_lag=1200.0)
    assert 1200 - lag(states[-1]) == pytest.approx(consumed)


def test_a_larger_jump_pauses_for_longer():
    site = TEN_A_SECOND._replace(rebalance=2.0, stagger=0.5)
    assert [play(site, 2, [size])[0][0].group.paused_until for size in (3, 6)] == [2, 4]


def test_a_group_that_keeps_up_shows_half_a_commit_interval_and_an_idle_one_nothing():
    site = TEN_A_SECOND._replace(commit_interval=4.0)
    states, cells = play(site, 6, [6] * 60, offered=50.0, admit=0.4)
    state = states[-1]
    assert (lag(state), state.produced, state.shed) == pytest.approx((40, 1200, 1800))
    for _ in range(4):
        state = tick(state, Orders(6), 0.0, 0.08, site, cells)
    assert lag(state) == 0


def test_a_hot_partition_is_later_than_the_group():
    site = TEN_A_SECOND._replace(shares=(0.75, 0.25, 0.0))
    states, _ = play(site, 3, [3] * 10, offered=20.0)
    assert lag(states[-1]) == pytest.approx(50)


@pytest.mark.parametrize("seed", range(10))
def test_no_message_is_lost_or_uncommitted_again_and_scale_changes_nothing(seed):
    draw = random.Random(seed)
    site = Site((0.5, 0.2, 0.2, 0.1), 1.0, 0.05, 0.01, 0.004, 0.001, 2.0, 1.7, 0.3, 3.0, seed < 5)
    asks = [size for _ in range(20) for size in [draw.randrange(7)] * draw.randrange(1, 9)]
    states, cells = play(site, 2, asks, offered=30.0)
    committed = [state.produced - lag(state) for state in states]
    assert committed == pytest.approx(sorted(committed))
    assert states[-1].queued == pytest.approx(sum(cells[:4]))
    larger, _ = play(site._replace(concurrency=1000.0), 2, asks, offered=30_000.0)
    assert [lag(state) / 1000 for state in larger] == pytest.approx(list(map(lag, states)))


def test_the_wait_is_how_long_ago_produced_stood_where_consumed_does():
    produced = [0.0, 10.0, 10.0, 30.0, 40.0]
    waits = [wait_seconds(produced, 4, behind, 5.0) for behind in (0, 5, 20, 35, 50)]
    assert waits == [0, 0.5, 1.5, 3.5, 6]
