from dataclasses import replace

import numpy as np
import pytest
from pipelines import known, recording, steps

from aepo.application.pipeline.fitted_site import HeldOut
from aepo.application.pipeline.trust import trust
from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.preview import history_preview, time_series_preview
from aepo.application.recordings.time_series import Kind, TimeSeries

HISTORY = recording(steps((10, 30), (15, 70), (15, 20)), [2])


def held_out(error, no_change_error=100.0):
    peaks = {"recorded_peak_lag": 1.0, "replayed_peak_lag": 1.0}
    return HeldOut(
        seconds=1.0, horizon_s=1.0, error=error, no_change_error=no_change_error, **peaks
    )


@pytest.mark.parametrize(
    ("changes", "severity", "words"),
    [
        ({"held_out": held_out(10.0)}, "info", "was 10% of"),
        ({"held_out": held_out(90.0)}, "warning", "only roughly"),
        ({"held_out": held_out(100.0)}, "error", "Don't rely"),
        ({"held_out": held_out(0.0, 0.0)}, "warning", "not been tested"),
        ({}, "warning", "not been tested"),
        (
            {
                "held_out": held_out(1.0),
                "recorded": replace(known().recorded, backlogged_consumers=None),
                "speed_from": "lower-bound",
            },
            "warning",
            "always kept up",
        ),
    ],
)
def test_a_site_is_trusted_only_if_it_clearly_beat_a_guess_on_unseen_rows(changes, severity, words):
    found = trust(known(**changes))
    assert found.severity == severity
    assert words in found.message


def test_a_preview_shows_counts_as_rates_and_leaves_out_what_was_never_counted():
    times, measures = history_preview(HISTORY)
    assert measures["produced"][[1, 8, -1]].tolist() == [30, 70, 20]
    assert "shed" not in measures
    assert times is HISTORY.times


def test_tracks_that_make_no_history_are_still_previewed_with_their_parts_added_up():
    def track(measure, values, **more):
        times = 10.0 * np.arange(len(values))
        return TimeSeries(measure=measure, times=times, values=np.array(values, float), **more)

    lags = [track("lag", [1, 2, 3], partition=0), track("lag", [10, 20, 30], partition=1)]
    others = [track("shed", [0, 50, 150], kind=Kind.COUNTER), track("consumers", [2, 2, 4])]
    _, measures = time_series_preview([*lags, *others], Origin("a.csv"))
    assert measures["lag"].tolist() == [11, 22, 33]
    assert measures["shed"][1:].tolist() == [5, 10]
    assert measures["consumers"].tolist() == [2, 2, 4]
    assert time_series_preview([track("lag", [])], Origin("a.csv")) is None
