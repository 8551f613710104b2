from math import inf

import pytest

from aepo.domain.pipeline.following import Interval, follow
from aepo.domain.pipeline.queues import cell_count
from aepo.domain.pipeline.scaling.planner import Limits, Plan, Standing, plan, settle
from aepo.domain.pipeline.scaling.projection import Situation, project
from aepo.domain.pipeline.site import Site

# A consumer handles 20 messages a second.
SITE = Site((1 / 12,) * 12, 1.0, 0.04, 0.01, start_delay=10.0, rebalance=3.0)
LIMITS = Limits(20.0, 1, 100)


def buffers(site, lag):
    return [lag * share for share in site.shares], [0.0] * cell_count(site)


def planned(offered, members, lag=0.0, site=SITE, limits=LIMITS):
    queues, cells = buffers(site, lag)
    return plan(site, Situation(lag, lag / offered, offered, 0.04, members), queues, limits, cells)


def projected(offered, members, size, lag=0.0):
    queues, cells = buffers(SITE, lag)
    now = Situation(lag, lag / offered, offered, 0.04, members)
    return project(SITE, now, queues, size, 1.0, 60, 20.0, cells)


def test_an_overload_is_projected_by_arithmetic():
    ahead = projected(80.0, 2, 2)
    assert (ahead.lag, ahead.wait) == pytest.approx((40 * 60, 30))
    assert (ahead.breach_in, ahead.drained_in) == pytest.approx((40, inf), abs=1)


def test_new_consumers_help_only_after_the_start_delay_and_the_rebalance():
    ahead = projected(40.0, 2, 4, lag=400.0)
    assert ahead.drained_in == pytest.approx(10 + 3 + (400 + 3 * 40) / 40, abs=1.5)
    assert ahead.longest_wait == pytest.approx(13, abs=1)


@pytest.mark.parametrize(("offered", "size"), [(10, 1), (50, 3), (100, 6), (160, 12)])
def test_it_takes_the_fewest_whose_busiest_keeps_up(offered, size):
    assert planned(offered, 12)[:2] == (size, 1.0)


def test_a_backlog_needs_more_than_the_traffic_does():
    assert planned(50.0, 2, lag=900.0).consumers > planned(50.0, 2).consumers


def test_a_deep_backlog_is_drained_and_not_merely_held():
    assert planned(55.0, 3, lag=100_000.0).consumers == 12
    assert planned(500.0, 3, lag=100_000.0).consumers == 12
    assert planned(500.0, 3, 100_000.0, limits=LIMITS._replace(may_shed=True)).admit == 0.4


def test_it_stops_where_more_consumers_are_slower():
    crowded = SITE._replace(coherence=0.003)
    assert planned(200.0, 2, lag=2000.0, site=crowded).consumers <= 4


def test_it_sheds_the_least_that_keeps_the_wait():
    assert planned(600.0, 12).admit == 1.0
    shedding = planned(600.0, 12, limits=LIMITS._replace(may_shed=True))
    assert 0.4 <= shedding.admit <= 0.6
    assert shedding.longest_wait <= 20


def test_among_hundreds_of_sizes_it_finds_one_that_keeps_the_wait():
    wide = SITE._replace(shares=(1 / 120,) * 120)
    found = planned(900.0, 30, lag=2000.0, site=wide, limits=LIMITS._replace(most=500))
    assert found.consumers == 60
    assert found.longest_wait < 20


def test_more_is_advised_at_once_and_less_after_patience():
    standing, history = Standing(2), []
    for size, admit in [(6, 0.5), *[(3, 1.0)] * 3]:
        standing = settle(standing, Plan(size, admit, 0.0, 0.0), 10.0, 30.0)
        history.append(standing[:2])
    assert history == [(6, 0.5), (6, 0.5), (6, 1.0), (3, 1.0)]


def test_following_ends_with_queues_that_match_the_real_lag():
    queues, after = buffers(SITE, 100.0)[0], [0.0] * 12
    followed = follow(
        SITE, Interval(10.0, 600.0, 0.04, 1.0, 100.0, 450.0, 2, 2, 0.0), queues, after
    )
    assert followed.lag == pytest.approx(300)
    assert sum(after) == pytest.approx(450)
