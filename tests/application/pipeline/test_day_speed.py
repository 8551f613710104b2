from dataclasses import replace

import numpy as np
import pytest
from pipelines import SITE, known, recording, steps

from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.diagnostics import messages
from aepo.application.pipeline.backtest.caveats import flaws
from aepo.application.pipeline.backtest.rows import RowMaker
from aepo.application.pipeline.fitted_site import Draw, Estimate, Origin
from aepo.application.pipeline.trials import Trials
from aepo.domain.pipeline.site import at_speed

RUSH = steps((40, 20), (200, 60), (200, 10))


def trials_at(speed, site=None, rates=RUSH):
    history = recording(rates, 2, at_speed(SITE, speed), spacing=10)
    return Trials(history, site or known(), PipelineSimulator())


def speeds(trials):
    return np.array([site.concurrency for site in trials.sites()])


def test_a_long_backlog_settles_the_days_speed_within_the_sites_doubt():
    trials = trials_at(1.05)
    assert 1.035 < np.median(speeds(trials)) < 1.05
    assert speeds(trials).std() < speeds(trials_at(1.05, rates=RUSH / 3)).std() / 2
    assert "faster than the site says" in messages(flaws(trials))[0]


def test_a_site_that_is_far_off_is_left_to_replay_badly():
    trials = trials_at(1.5, rates=1.3 * RUSH)
    assert np.median(speeds(trials)) == pytest.approx(1.0, abs=0.002)
    assert RowMaker(trials, 60).check().doubt


def test_an_edit_that_asks_what_if_is_not_undone():
    site = known()
    site = replace(site, draws=(Draw({name: it.value for name, it in site.estimates.items()}),))
    faster = Estimate(1.04, 1.04, 1.04, Origin.GIVEN)
    edited = replace(site, estimates={**site.estimates, "concurrency": faster})
    assert np.median(speeds(trials_at(1.0, edited))) == pytest.approx(1.04, abs=0.002)


def test_the_lag_of_a_calm_day_shows_members_far_slower_than_the_site():
    quick = at_speed(SITE, 5.0)._replace(commit_interval=0.0)
    history = recording(steps((400, 12)), 2, quick, spacing=10)
    in_hand = np.random.default_rng(0).poisson(6.0, len(history.lag)) * (history.lag > 0)
    doubts = [
        RowMaker(Trials(it, known(quick), PipelineSimulator()), 60).check().doubt
        for it in (history, replace(history, lag=history.lag + in_hand))
    ]
    assert doubts == [None, "the site replays this recording with too short a wait"]


def test_open_transactions_are_not_taken_for_slow_members():
    quick = at_speed(SITE, 5.0)._replace(commit_interval=0.0)
    history = recording(steps((100, 0), (300, 12)), 2, quick, spacing=10)
    history = replace(history, lag=4 + 6.0 * (history.lag > 0), partitions=4)
    assert RowMaker(Trials(history, known(quick), PipelineSimulator()), 60).check().doubt is None
