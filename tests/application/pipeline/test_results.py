"""What the results say of themselves, for one group and for several."""

import json
from dataclasses import replace

import pytest
from pipelines import PLAIN, known, recording, steps

from aepo.application.diagnostics import DiagnosedError, FrontEnd, Severity
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.fit import blind_spots
from aepo.application.pipeline.fit.results import FitResult, GroupFit
from aepo.application.pipeline.fit.use_case import Fit, FitRequest
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.domain.pipeline.scaling.runbook import Runbook

RUSH = steps((20, 15), (40, 60), (60, 15))
FIT = Fit(PLAIN)


def group(name, **changes):
    return recording(RUSH, 2, series={"group": name}, **changes)


def backtested(recordings, sites):
    runbooks = [NamedRunbook(name, Runbook(9, 9)) for name in ("one", "two")]
    return Backtest(PLAIN, FIT)(BacktestRequest(recordings, runbooks, sites=sites))


def test_what_several_rows_say_is_said_once_with_its_figures():
    document = json.loads(json.dumps(backtested([recording(RUSH, 2)], [known()]).document()))
    (found,) = (it for it in document["diagnostics"] if it["code"] == "sizes-beyond-fit")
    assert found["message"] == "one and two: It runs only 9 consumers; the fit saw 1 to 4."
    assert found["figures"] == {"consumers": [9, 9], "fitted": [1, 4]}
    assert found["subject"] == "made-up.csv"
    for each in (document, *document["results"]):
        assert each["warnings"] == [it["message"] for it in each["diagnostics"]]
    assert {it["subject"] for it in document["results"][-1]["diagnostics"]} == {"two"}


def test_a_poor_replay_is_an_error():
    history = recording(RUSH, 2)
    found = backtested([replace(history, lag=history.lag / 10)], [known()]).diagnostics
    (poor,) = (it for it in found if it.code == "poor-replay")
    assert poor.severity is Severity.ERROR
    assert poor.figures["recorded_peak"] == history.lag.max() / 10


def test_among_several_groups_each_diagnostic_names_its_own_and_so_does_one_left_out():
    sites = [known(series={"group": name}) for name in "ab"]
    *said, left_out = backtested([group(name) for name in "abc"], sites).diagnostics
    assert {it.subject for it in said} == {"made-up.csv (group=a)", "made-up.csv (group=b)"}
    assert all(it.message.startswith(f"{it.subject}: ") for it in said)
    assert (left_out.code, left_out.severity) == ("no-site", Severity.ERROR)
    assert left_out.message.startswith("Left out group=c: the site file has no site")


def test_a_backtest_that_fitted_first_says_so_and_what_the_fit_could_not_see():
    site, history = known(diagnostics=(blind_spots.NO_RESCALE(),)), recording(RUSH, 2)
    fit = FitResult((GroupFit([history], site),), ())
    document = replace(backtested([history], [site]), fit=fit).document()
    assert [it["code"] for it in document["diagnostics"][:2]] == ["fitted-first", "no-rescale"]
    assert document["sites"][0]["warnings"] == [blind_spots.NO_RESCALE.text]


def test_when_no_group_can_be_fitted_the_error_still_points_at_its_control():
    with pytest.raises(DiagnosedError, match=r"none of 2 series .* with --partitions") as raised:
        FIT(FitRequest([group("a"), group("b")]))
    assert raised.value.diagnostic.control == "partitions"
    assert raised.value.diagnostic.worded(FrontEnd.CONSOLE).endswith("say how many")
