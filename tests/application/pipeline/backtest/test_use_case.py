from dataclasses import replace

import pytest
from advising import PlainModel, PlainSteppedRun
from pipelines import PLAIN, known, recording, steps

from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.fit.site_fit import FitOverrides
from aepo.application.pipeline.fit.use_case import Fit, FitRequest
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.trials import RUNS
from aepo.domain.errors import AepoError, InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook

HISTORY = recording(steps((10, 30), (15, 70), (15, 20)), steps((20, 2), (20, 3)))
BACKTEST = Backtest(PLAIN, Fit(PLAIN))


class CancelledError(Exception):
    pass


class Job(dict):
    recall = dict.get

    def __init__(self, cancel_after=float("inf")):
        self.pauses, self.shares, self._cancel_after = 0, [], cancel_after

    def remembered(self, key, make):
        if key not in self:
            self[key] = make()
        return self[key]

    def pause(self):
        self.pauses += 1
        if self.pauses > self._cancel_after:
            raise CancelledError

    def progress(self, doing, share=None):
        self.shares.append(share)


def asked(size=2, recordings=(HISTORY,), **changes):
    settings = {"sites": [known()], "max_wait": 5.0} | changes
    return BacktestRequest(recordings, [NamedRunbook("mine", Runbook(size, size))], **settings)


def named(*names):
    return [replace(HISTORY, series={"group": name}) for name in names]


@pytest.fixture
def fits(monkeypatch):
    """The overrides of each fit. The group `idle` is refused, and `odd` breaks the model."""
    made = []

    def fit(histories, overrides, _simulator, progress):
        if (name := histories[0].series.get("group")) in ("idle", "odd"):
            raise InvalidInputError("no traffic") if name == "idle" else ZeroDivisionError()
        made.append(overrides)
        progress(1.0)
        return known(series=histories[0].series)

    monkeypatch.setattr("aepo.application.pipeline.fit.use_case.fit", fit)
    return made


def test_a_first_look_is_one_run_and_leaves_the_figures_of_a_whole_backtest_as_they_are():
    job = Job()
    first = BACKTEST(asked(first_look=True), job, job)
    rows = first.groups[0].table.rows
    assert [(row.name, row.intervals) for row in rows] == [("recorded", {}), ("mine", {})]
    assert (first.complete, job) == (False, {})

    whole = BACKTEST(asked(), job, job)
    assert whole.document() == BACKTEST(asked()).document()
    low, high = whole.groups[0].runbook_rows[0].intervals["max_wait_s"]
    assert low < rows[-1].max_wait_s < high
    again = BACKTEST(asked(first_look=True), job, job)
    assert (again.complete, again.document()) == (True, whole.document())


def test_only_the_rows_that_a_change_touches_are_played_again():
    memory = Job()

    def rows_played(request):
        BACKTEST(request, job := Job(), memory)
        return len(job.shares) // (RUNS + 1)

    assert rows_played(asked()) == 2
    assert rows_played(asked(recordings=[replace(HISTORY, lag=HISTORY.lag.copy())])) == 0
    own = asked(3), asked(traffic=2.0), asked(start_consumers=1)
    assert list(map(rows_played, own)) == [1, 1, 1]
    other_lag, other_site = replace(HISTORY, lag=HISTORY.lag + 1), known(model_error=0.2)
    shared = asked(max_wait=9.0), asked(recordings=[other_lag]), asked(sites=[other_site])
    assert list(map(rows_played, shared)) == [2, 2, 2]


def test_progress_rises_over_all_the_groups():
    BACKTEST(asked(recordings=named("a", "b")), job := Job())
    assert job.shares == sorted(job.shares)
    assert (job.shares[0], job.shares[-1]) == (0, pytest.approx(1, abs=0.01))


def test_cancelling_ends_the_whole_job_even_between_a_policys_decisions():
    planner = NamedPolicy("planner", Goal(5.0), PlainModel, PlainSteppedRun)
    request = replace(asked(recordings=named("a", "b"), first_look=True), runbooks=[planner])
    BACKTEST(replace(request, runbooks=[], recordings=named("a")), before := Job())
    with pytest.raises(CancelledError):
        BACKTEST(request, job := Job(cancel_after=before.pauses + 5))
    assert job.pauses == before.pauses + 6


def test_with_no_site_it_fits_first_and_a_group_that_fails_stops_no_other(fits):
    overrides = FitOverrides(partitions=4, start_delay=3.0)
    groups = named("idle", "a", "odd", "b")
    result = BACKTEST(asked(recordings=groups, sites=None, overrides=overrides, first_look=True))
    assert fits == [overrides, overrides]
    assert [it.history.series["group"] for it in result.groups] == ["a", "b"]
    assert [(it.subject, it.code) for it in result.left_out] == [
        ("group=idle", "invalid-input"),
        ("group=odd", "model-failed"),
    ]


@pytest.mark.parametrize(("shown", "given"), [(None, 3), (4, None)])
def test_partitions_that_nothing_shows_are_the_most_consumers_seen_and_it_says_so(
    fits, shown, given
):
    history = replace(HISTORY, partitions=shown)
    result = BACKTEST(asked(recordings=[history], sites=None, first_look=True))
    assert fits[0].partitions == given
    assert ("partitions-assumed" in {it.code for it in result.diagnostics}) is (shown is None)


def test_a_fit_is_remembered(fits):
    job = Job()
    for partitions in (4, 4, 8):
        result = BACKTEST.fit(FitRequest([HISTORY], FitOverrides(partitions=partitions)), job, job)
    assert [it.partitions for it in fits] == [4, 8]
    assert result.document()["sites"][0]["recordings"] == [HISTORY.name]


@pytest.mark.usefixtures("fits")
@pytest.mark.parametrize(
    ("names", "kind", "words"),
    [
        (["idle"], InvalidInputError, "^no traffic"),
        (["odd"], AepoError, "the model failed on it: ZeroDivisionError"),
        (["idle", "odd"], InvalidInputError, "none of 2 series can be fitted"),
        ([], InvalidInputError, "no recording"),
    ],
)
def test_it_is_an_error_if_no_group_has_a_result(names, kind, words):
    with pytest.raises(kind, match=words):
        BACKTEST(asked(recordings=named(*names), sites=None))
