"""State, forecasts and incidents. A consumer of SITE handles about 20 messages a second."""

import itertools

import numpy as np
import pytest
from advising import advised, rows_of
from pipelines import SITE, known, steps

from aepo.application.diagnostics import messages
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.outlook import Condition
from aepo.application.pipeline.advise.smoothing import Smoother
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.errors import InvalidInputError

SURGE = steps((90, 20), (150, 60), (660, 15))


@pytest.fixture(scope="module")
def surge():
    return advised(rows_of(SURGE, 2))


def events(outlooks):
    return [it.incident.event for it in outlooks if it.incident and it.incident.event != "open"]


def stopping(at, until, rate=20.0, size=lambda time: 2, resumes=np.inf):
    """Rows 15 s apart of a group that commits nothing from `at` until it `resumes`."""
    return [
        Snapshot(
            time, 10 + rate * (time - at) * (at < time < resumes), rate * time, 0, size(time), 0.04
        )
        for time in range(0, until, 15)
    ]


def test_a_surge_is_steady_then_growing_then_draining(surge):
    states = [it.state for it in surge]
    changes = [now for before, now in itertools.pairwise(states) if now != before]
    assert changes == ["steady", "growing", "draining", "steady"]
    assert surge[0].abstentions == ("Rates need a second row.",)


def test_the_forecast_tells_the_lag_the_breach_and_the_drain(surge):
    growing, draining = surge[8], surge[19]
    for row in (8, 19):
        low, high = surge[row].forecast.interval
        assert low < surge[row + 4].lag < high
        assert surge[row].forecast.lag == pytest.approx(surge[row + 4].lag, rel=0.15)
    breach = next(it.time for it in surge[1:] if it.wait_s > 20)
    assert growing.time + growing.forecast.breach_in_s == pytest.approx(breach, abs=15)
    drained = next(it.time for it in surge[19:] if it.lag < 20)
    assert draining.time + draining.forecast.drained_in_s == pytest.approx(drained, abs=15)
    assert growing.forecast.drained_in_s is None


def test_times_beyond_the_played_minutes_are_carried_on():
    slowly = advised(rows_of(steps((300, 42)), 2), max_wait=100.0)[-1]
    assert 700 < slowly.forecast.breach_in_s < 1300
    long_drain = advised(rows_of(steps((120, 100), (150, 30)), 2))[-1]
    assert long_drain.forecast.drained_in_s == pytest.approx(long_drain.lag / 8.5, rel=0.15)


def test_it_scores_itself_against_two_guesses(surge):
    record = surge[-1].record
    assert record.forecasts == len(surge) - 6
    assert record.error < min(record.no_change_error, 1.1 * record.straight_line_error)
    assert surge[-1].site_fits


def test_a_forecast_that_a_resize_overtakes_is_not_scored():
    assert advised(rows_of(steps((300, 20)), steps((45, 2), (45, 3))))[-1].record is None


def test_one_incident_opens_before_the_breach_and_closes_after_calm(surge):
    assert events(surge)[0] == "opened"
    assert set(events(surge)[1:-1]) == {"updated"}
    assert events(surge)[-1] == "closed"
    assert all(it.incident for it in surge[1:] if it.wait_s > 20)
    assert next(it for it in surge if it.incident).wait_s < 20


def test_a_gap_is_not_calm_and_an_unread_row_keeps_the_incident():
    rows = rows_of(SURGE, 2)
    *_, unread, later = advised([*rows[:16], rows[16]._replace(lag=None), rows[-1]])
    assert unread.abstentions == ("The lag wasn't read.",)
    assert unread.incident.event == later.incident.event == "open"


@pytest.mark.parametrize(("spacing", "site"), [(15, known()), (2, None)])
def test_a_steady_hour_with_noise_opens_no_incident(spacing, site):
    chance = np.random.default_rng(0)
    rows = rows_of(chance.poisson(30, 3600), 2, spacing=spacing)
    noisy = [row._replace(lag=row.lag + chance.uniform(0, 60)) for row in rows]
    outlooks = advised(noisy if site else [row._replace(consumers=None) for row in noisy], site)
    assert not events(outlooks)
    assert Condition.STALLED not in {it.state for it in outlooks}


@pytest.mark.parametrize("site", [known(), None])
@pytest.mark.parametrize("stops", [120, 121, 134])
def test_a_stopped_consumer_is_stalled_within_a_minute(site, stops):
    outlooks = advised(stopping(stops, 300), site)
    first = next(it for it in outlooks if it.state is Condition.STALLED)
    assert first.time - stops <= 60
    assert first.advice is None
    assert "Nothing is being committed" in first.incident.why
    assert outlooks[-1].forecast.lag == pytest.approx(outlooks[-1].lag + 20 * 60)


@pytest.mark.parametrize(("lag", "partitions"), [(0, 4), (4, 4), (1, None), (9, None)])
def test_an_idle_group_is_never_stalled(lag, partitions):
    rows = [Snapshot(time, lag, 500, 0, 2, None, partitions) for time in range(0, 900, 15)]
    assert {it.state for it in advised(rows, None)[1:]} == {Condition.STEADY}


@pytest.mark.parametrize("site", [known(), None])
def test_a_long_rebalance_is_not_a_stall(site):
    rows = stopping(120, 400, size=lambda time: 2 + (time > 120), resumes=220)
    states = {it.state for it in advised(rows, site)}
    assert Condition.REBALANCING in states
    assert Condition.STALLED not in states


def test_it_says_when_consumers_are_slower_than_the_site():
    slower = SITE._replace(concurrency=0.5)
    last = advised(rows_of(steps((240, 30)), 2, slower))[-1]
    assert last.site_fits is False
    assert "worked at 50% of the speed" in last.diagnostics[0].message
    assert "of their usual speed" in " ".join(last.advice.reasons)


def test_it_says_when_a_guess_beats_it_or_the_partitions_changed():
    rows = [Snapshot(t, 3000, 20.0 * t, 0, 2, 0.01 + t % 120, 8) for t in range(0, 840, 60)]
    said = " ".join(messages(advised(rows)[-1].diagnostics))
    assert "a simple guess has lately beaten" in said
    assert "it has 4 partitions, and the pipeline 8" in said


def test_with_no_site_it_abstains_until_a_backlog_shows_the_speed():
    sizes = steps((180, 2), (240, 3))
    outlooks = advised(rows_of(steps((90, 20), (330, 60)), sizes, spacing=5), None)
    assert outlooks[10].abstentions == ("No backlog has shown yet how fast a consumer works.",)
    assert outlooks[32].advice.consumers == 4
    assert "learned from these rows" in outlooks[32].diagnostics[0].message
    assert outlooks[60].forecast.lag == pytest.approx(outlooks[72].lag, rel=0.15)


@pytest.mark.parametrize(
    ("unread", "goal", "words"),
    [
        ("consumers", {}, "size wasn't read"),
        ("partitions", {}, "give --max-consumers"),
        ("partitions", {"max_consumers": 4}, "taken to be --max-consumers"),
    ],
)
def test_with_no_site_it_names_what_was_not_read(unread, goal, words):
    rows = [row._replace(**{unread: None}) for row in rows_of(SURGE[:240], 2)]
    last = advised(rows, None, **goal)[-1]
    assert words in " ".join([*last.abstentions, *messages(last.diagnostics)])


def test_a_gauge_averages_noise_away_and_follows_a_ramp():
    chance, gauge = np.random.default_rng(1), Smoother(counted=True)
    for _ in range(200):
        gauge.add(0.5, chance.poisson(25) * 2.0)
    assert gauge.level().value == pytest.approx(50, rel=0.1)
    for second in range(20):
        gauge.add(1.0, 50.0 + 10 * second)
    assert gauge.level().value == pytest.approx(245, rel=0.05)
    assert 5 < gauge.level().trend <= 10


def test_a_gauge_does_not_carry_a_step_on():
    gauge = Smoother(counted=False)
    for value in [140.0] * 30 + [40.0] * 8:
        gauge.add(2.0, value)
    assert gauge.level()[:2] == pytest.approx((40, 0))


def test_the_forecast_keeps_the_share_that_is_being_shed():
    rows = [row._replace(shed=40.0 * row.time) for row in rows_of(steps((90, 20)), 2)]
    assert advised(rows)[-1].forecast.lag < 50


@pytest.mark.parametrize("goal", [{"max_wait": 0}, {"max_wait": 9, "max_consumers": 0}])
def test_an_impossible_goal_is_refused(goal):
    with pytest.raises(InvalidInputError):
        Goal(**goal)
