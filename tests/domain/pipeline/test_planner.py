from functools import partial
from math import inf

import pytest

from aepo.domain.pipeline.following import Interval, follow
from aepo.domain.pipeline.group.state import new_group
from aepo.domain.pipeline.scaling.planner import (
    Limits,
    Plan,
    Standing,
    fewest_that_keep_up,
    headroom,
    plan,
    settle,
)
from aepo.domain.pipeline.scaling.projection import Projection, Situation, Trial, project
from aepo.domain.pipeline.site import Site

# A consumer handles 20 messages a second.
SITE = Site((1 / 12,) * 12, 1.0, 0.04, 0.01, start_delay=10.0, rebalance=3.0)
JAVA = SITE._replace(prefetches=False, max_poll_records=500.0, fetch_records=inf)
LIMITS = Limits(20.0, 1, 100)


def ahead_of(site, now, trial):
    lags = [now.lag * share for share in site.shares]
    return project(site, new_group(site), now, lags, [now.wait] * len(lags), trial)


def planned(offered, pods, lag=0.0, site=SITE, limits=LIMITS):
    now = Situation(lag, lag / offered, offered, 0.04, pods)
    return plan(site, now, fewest_that_keep_up(site, now, limits), limits, partial(ahead_of, site))


def projected(offered, pods, size, lag=0.0, site=SITE):
    return ahead_of(site, Situation(lag, lag / offered, offered, 0.04, pods), Trial(size, 60, 20.0))


def ready(surge, site=SITE, max_wait=45.0, every=15.0):
    now, limits = Situation(0.0, 0.0, 35.0, 0.04, 2), Limits(max_wait, 1, 100, every=every)
    return headroom(site, now, surge, limits, partial(ahead_of, site))


def test_headroom_grows_with_the_surge_the_scrape_the_start_delay_and_the_batches():
    assert ready(45.0) == ready(100.0) == (2, True)
    assert ready(220.0, max_wait=20.0)[0] > 2
    assert ready(100.0, every=60.0)[0] > 2
    assert ready(100.0, SITE._replace(start_delay=120.0))[0] > 2
    assert ready(100.0, JAVA, 25.0)[0] > ready(100.0, max_wait=25.0)[0]


def test_a_surge_that_no_size_keeps_up_with_cannot_be_held():
    size, can_be_held = ready(1000.0, max_wait=60.0)
    assert (size < 12, can_be_held) == (True, False)


def test_scaling_up_in_a_backlog_waits_for_the_batches():
    smooth, java = (projected(40.0, 2, 12, 1200.0, site) for site in (SITE, JAVA))
    assert java.longest_wait > smooth.longest_wait + 10


def test_an_overload_is_projected_by_arithmetic():
    ahead = projected(80.0, 2, 2)
    assert (ahead.lag, ahead.wait) == pytest.approx((40 * 60, 30), rel=0.02)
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


@pytest.mark.parametrize("total", [450.0, -1.0], ids=["in total", "by partition"])
def test_following_holds_what_was_done_against_the_site(total):
    after, past = [37.5] * 12, Interval(10.0, 0.04, 1.0, 2, 2.0, 1.0, total)
    followed = follow(SITE, new_group(SITE), past, [200 / 12] * 12, [50.0] * 12, after)
    assert followed == pytest.approx((400, 350, 2))
    assert sum(after) == pytest.approx(450)


def test_only_the_members_that_are_behind_show_a_speed():
    before, past = [500.0] + [0.0] * 11, Interval(10.0, 0.04, 1.0, 12, 2.0, 1.0, -1.0)
    followed = follow(SITE, new_group(SITE), past, before, [50.0] * 12, [400.0] + [0.0] * 11)
    assert followed[:2] == pytest.approx((200, 150))


@pytest.mark.parametrize(("with_more", "expected"), [(21.0, 6), (17.0, 6), (15.0, 7)])
def test_a_size_that_just_keeps_the_limit_is_left_only_for_one_clearly_better(with_more, expected):
    def ahead(_now, trial):
        longest, overdue = (19.0, 500.0) if trial.size == 6 else (with_more, 50.0)
        return Projection(0.0, 0.0, 200.0, longest, overdue, inf, 30.0)

    now = Situation(500.0, 5.0, 110.0, 0.04, 3, asked=6)
    assert plan(SITE, now, 6, LIMITS, ahead).consumers == expected
