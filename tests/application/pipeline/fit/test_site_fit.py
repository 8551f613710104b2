from dataclasses import replace

import numpy as np
import pytest
from pipelines import SITE, known, recording, steps

from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.diagnostics import messages
from aepo.application.pipeline.findings import findings
from aepo.application.pipeline.fit.charts import throughput_curve
from aepo.application.pipeline.fit.site_fit import FitOverrides, by_series, fit
from aepo.application.pipeline.fitted_site import Origin, site_for
from aepo.application.pipeline.stretches import stretches
from aepo.application.pipeline.timeline import Timeline
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.site import sustainable_rate, throughput

RUSHES = steps((30, 12), (90, 60), (80, 12), (70, 70), (90, 12))
SIZES = steps((59, 1), (40, 2), (80, 4), (60, 2), (40, 3), (81, 4))


def fitted(*histories, partitions=4, draws=6, **given):
    given = FitOverrides(partitions=partitions, **given)
    return fit(histories, given, PipelineSimulator(), draws=draws)


def told(site):
    return " ".join((*findings(site), *messages(site.diagnostics)))


@pytest.fixture(scope="module")
def site():
    return fitted(recording(RUSHES, SIZES), start_delay=5.0)


def test_it_finds_the_numbers_that_made_the_recording(site):
    for size in (1, 2, 4):
        assert throughput(site.best(), size, 0.04) == pytest.approx(
            throughput(SITE, size, 0.04), 0.07
        )
    assert site.estimates["rebalance"].value == pytest.approx(4, abs=0.7)
    sources = [site.estimates[name].source for name in ("crowding", "start_delay", "concurrency")]
    assert sources == [Origin.FITTED, Origin.GIVEN, Origin.ASSUMED]
    assert site.held_out.error < site.held_out.no_change_error / 5
    assert "One consumer handles 20 messages a second" in told(site)
    assert "stops every consumer" in told(site)
    assert "about evenly" in told(site)


def test_the_recorded_speeds_lie_on_or_under_the_curve(site):
    curve = throughput_curve(site, [recording(RUSHES, SIZES), recording(RUSHES, 2, consumers=...)])
    ratios = curve.recorded_rates / curve.flat_out[curve.recorded_sizes - 1]
    assert np.median(ratios) == pytest.approx(1, abs=0.03)
    assert ratios.max() < 1.08


def test_a_thousand_times_the_messages_make_a_thousand_times_the_speed():
    """For a client with no batches, since those are counted in messages."""
    history, steady = recording(RUSHES, SIZES), {"settings": (("client", "other"),), "draws": 2}
    site = fitted(history, **steady)
    larger = replace(history, produced=history.produced * 1000, lag=history.lag * 1000)
    larger = fitted(larger, **steady)
    assert throughput(larger.best(), 4, 0.1) == pytest.approx(
        1000 * throughput(site.best(), 4, 0.1), 0.03
    )


def test_it_finds_a_hot_partition_from_totals_or_takes_the_recorded_shares():
    keyed = SITE._replace(shares=(0.15, 0.15, 0.55, 0.15))
    history = recording(RUSHES, SIZES, keyed, downstream=None)
    found = fitted(history)
    assert sustainable_rate(found.best(), 4, 0.04) == pytest.approx(
        sustainable_rate(keyed, 4, 0.04), 0.1
    )
    assert "The busiest partition gets 2." in told(found)
    shown = replace(history, partitions=4, shares=np.array(keyed.shares))
    assert fitted(shown, partitions=None, concurrency=1.0).shares == keyed.shares


def test_it_tells_a_cooperative_rebalance():
    history = recording(RUSHES, SIZES, SITE._replace(cooperative=True, rebalance=10.0))
    assert "the partitions that move" in told(fitted(history, draws=3))


def test_without_a_backlog_speed_has_only_a_lower_bound():
    site = fitted(recording(steps((100, 15), (100, 25)), 3), draws=12)
    speeds = [throughput(each, 1, 0.04) for each in site.plausible()]
    assert min(speeds) < 20 < max(speeds)
    assert max(speeds) > 5 * min(speeds)
    assert all(map(site.assumes, ("own", "crowding", "rebalance")))
    assert "handles at least" in told(site)
    assert "never a backlog" in told(site)


def test_one_size_says_nothing_of_crowding_or_the_rebalance():
    site = fitted(replace(recording(RUSHES, 2), downstream=np.full(181, np.nan)), draws=12)
    for name in ("crowding", "rebalance"):
        assert site.assumes(name)
        assert site.estimates[name].high > 8 * site.estimates[name].low
    for words in ("Only a group of 2", "never changed", "No downstream time", "--start-delay"):
        assert words in told(site)


def test_gaps_and_unknown_sizes_are_left_out_and_named():
    whole = recording(RUSHES, SIZES, partitions=8)
    gapped = replace(whole, times=whole.times + 900 * (np.arange(181) > 95))
    site = fitted(gapped, recording(RUSHES, 2, consumers=..., name="blind.csv"), draws=3)
    assert throughput(site.best(), 2, 0.04) == pytest.approx(throughput(SITE, 2, 0.04), 0.05)
    for words in ("1 gap in made-up.csv", "blind.csv doesn't show", "shows 8 partitions"):
        assert words in told(site)


def test_of_a_long_recording_the_backlogs_are_kept():
    calm = recording(steps((2000, 10)), 2, spacing=20)
    rows = np.arange(20_000)
    lag = np.where(abs(rows - 15_000) < 30, 5000.0, 5.0)
    flat = {
        name: np.resize(getattr(calm, name), len(rows))
        for name in ("shed", "consumers", "downstream", "wait")
    }
    long = replace(calm, times=rows * 20.0, produced=rows * 200.0, lag=lag, **flat)
    parts = stretches([Timeline(long)], 12)
    assert sum(part.rows[-1] for part in parts) < 45_000
    assert sum((part.history.lag == 5000).sum() for part in parts) >= 59


@pytest.mark.parametrize(
    ("history", "partitions", "message"),
    [
        (recording(RUSHES, 2), None, "--partitions"),
        (recording(RUSHES, 2), 0, "from 1 to"),
        (recording(RUSHES, 2, consumers=...), 4, "number of consumers"),
        (recording(RUSHES[:6], 2), 4, "too short"),
        (recording(RUSHES[:1], 2), 4, "two rows"),
        (recording(RUSHES * 0, 2), 4, "no message"),
        (recording(RUSHES, 2, times=np.arange(181) * 86_400.0), 4, "62 days"),
    ],
)
def test_what_cannot_be_fitted_is_named(history, partitions, message):
    with pytest.raises(InvalidInputError, match=message):
        fitted(history, partitions=partitions)


def test_each_series_has_its_own_site():
    one, other = ({"group": name} for name in "ab")
    histories = [recording(RUSHES[:9], 2, series=series) for series in (one, other, one)]
    assert list(map(len, by_series(histories))) == [2, 1]
    sites = [known(series=one), known(series=other)]
    assert site_for(sites, other) is sites[1]
    assert site_for(sites[:1], {}) is sites[0]
    with pytest.raises(InvalidInputError, match="no site for group=b; it has: group=a"):
        site_for(sites[:1], other)


def test_no_draw_of_a_calm_day_is_too_slow_for_what_the_group_kept_up_with():
    site = fitted(recording(steps((100, 15), (100, 25)), 3), partitions=6, draws=24)
    assert min(sustainable_rate(it, 3, 0.04) for it in site.plausible()) > 24.9
