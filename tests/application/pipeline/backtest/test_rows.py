import json
from dataclasses import replace

import numpy as np
import pytest
from pipelines import PLAIN, SITE, known, recording, steps

from aepo.application.diagnostics import messages
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.fitted_site import Draw, Estimate, Origin
from aepo.application.pipeline.paging import Breach, judge_pages
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.trials import Trials
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook

RUSH = steps((20, 15), (40, 60), (60, 15))
STEADY = steps((160, 30))
SLOW_BANK = steps((30, 0.04), (60, 0.14), (70, 0.04))


def fixed(size):
    return NamedRunbook(f"fixed-{size}", Runbook(size, size))


def rows(history, site, *runbooks, **options):
    request = BacktestRequest([history], runbooks, sites=[site], **options)
    (group,) = Backtest(PLAIN, fit=None)(request).groups
    return {row.name: row for row in group.table.rows}


def said(row):
    return " ".join(messages(row.diagnostics))


def test_it_predicts_another_size_and_repeats_itself():
    found = rows(recording(RUSH, 2), known(), fixed(1), max_wait=35)
    assert list(found) == ["recorded", "replayed", "fixed-1"]
    assert found["replayed"].peak_lag == pytest.approx(found["recorded"].peak_lag, 0.02)
    assert found["replayed"].max_wait_s == pytest.approx(found["recorded"].max_wait_s, 0.05)
    row, real = found["fixed-1"], recording(RUSH, 1).lag.max()
    assert row.peak_lag == pytest.approx(real, 0.02)
    assert 0.7 * real < row.intervals["peak_lag"][0] < real < row.intervals["peak_lag"][1]
    assert (row.breach_chance, found["replayed"].breach_chance, row.diagnostics) == (1, 0, ())
    assert (row.series.lag_low <= row.series.lag).all()
    again = rows(recording(RUSH, 2), known(), fixed(1), max_wait=35)["fixed-1"]
    assert json.dumps(again.document()) == json.dumps(row.document())


def test_what_was_shed_is_offered_again_and_traffic_scales_it():
    history = recording(RUSH, 2)
    trials = Trials(replace(history, shed=history.produced), known(), PLAIN)
    half, whole = (trials.run(SITE, Runbook(2, 2), traffic).lag.max() for traffic in (0.5, 1.0))
    assert half == pytest.approx(history.lag.max())
    assert whole > 3 * half
    with pytest.raises(InvalidInputError, match="above 0"):
        trials.load(SITE, 0.0)


def test_it_says_what_a_result_leans_on():
    site = known(assumed=("crowding", "rebalance"))
    found = rows(recording(RUSH, steps((41, 2), (79, 3))), site, fixed(6), traffic=2)
    assert "cost of a rebalance" in said(found["replayed"])
    for words in ("slow each other", "only 6 consumers; the fit saw 1 to 4", "Traffic reaches 120"):
        assert words in said(found["fixed-6"])


def test_a_site_that_replays_badly_is_named_and_widens_the_intervals():
    history = recording(RUSH, 2, SITE._replace(own=0.06), wait=np.full(61, 90.0))
    found = rows(history, known(), fixed(2))
    assert "poorly" in said(found["fixed-2"])
    assert "measured wait reached 90 s" in said(found["replayed"])
    assert (
        found["fixed-2"].intervals["mean_lag"][1] > 1.5 * found["replayed"].intervals["mean_lag"][1]
    )


def test_without_sizes_there_is_no_replay_and_a_gap_is_named():
    history = recording(RUSH[:40], 2, consumers=..., partitions=6)
    history = replace(history, times=history.times + 70 * (np.arange(21) > 10))
    found = rows(history, known(), fixed(2))
    assert (list(found), found["recorded"].mean_consumers) == (["recorded", "fixed-2"], None)
    for words in ("no rows for 72 s", "group's size", "has 6 partitions"):
        assert words in said(found["fixed-2"])


def test_a_slowdown_is_inferred_from_the_backlog_alone():
    history = replace(recording(STEADY, 2, downstream=SLOW_BANK), downstream=np.full(81, np.nan))
    row = rows(history, known(), fixed(3))["fixed-3"]
    real = recording(STEADY, 3, downstream=SLOW_BANK).lag.max()
    assert row.peak_lag == pytest.approx(real, 0.15)
    assert "inferred" in said(row)


def test_a_slow_call_in_the_recording_settles_what_the_fit_had_to_assume():
    guessed = known(SITE._replace(concurrency=2.0, own=0.06, crowding=0.004), ("concurrency",))
    row = rows(recording(STEADY, 2, downstream=SLOW_BANK), guessed, fixed(4))["fixed-4"]
    assert row.peak_lag == pytest.approx(recording(STEADY, 4, downstream=SLOW_BANK).lag.max(), 0.1)
    assert "of a message's time" in said(row)


def test_an_edit_is_not_explained_away_as_a_slowdown():
    site = known()
    draw = Draw({name: estimate.value for name, estimate in site.estimates.items()})
    faster = {**site.estimates, "concurrency": Estimate(2.0, 1.0, 1.0, Origin.FITTED)}
    history = replace(recording(RUSH, 2), downstream=np.full(61, np.nan))
    found = rows(history, replace(site, draws=(draw,), estimates=faster))
    assert found["replayed"].peak_lag < found["recorded"].peak_lag / 10


def test_pages_are_early_late_false_or_missing():
    waits = steps((100, 0), (20, 9), (10, 0), (20, 9), (250, 0), (50, 9), (250, 0), (9, 9))
    paging = steps((70, 0), (40, 1), (90, 0), (10, 2), (200, 0), (10, 1), (289, 0))
    pages, breaches = judge_pages(("lag", "other"), paging, waits, 5.0)
    assert [(page.text, page.false) for page in pages] == [
        ("lag", False),
        ("other", True),
        ("lag", False),
    ]
    assert breaches == (Breach(100, 150, 30), Breach(400, 450, -10), Breach(700, 709, None))
    assert not any(page.false for page in judge_pages(("lag", "other"), paging, waits, None)[0])
