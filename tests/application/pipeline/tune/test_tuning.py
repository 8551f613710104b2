"""On a fake simulator whose group is one queue, read every ten seconds."""

from dataclasses import replace
from itertools import combinations_with_replacement, product
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from aepo.application.diagnostics import messages
from aepo.application.pipeline.fitted_site import UNITS, Estimate, FittedSite, Origin
from aepo.application.pipeline.ports import UNATTENDED
from aepo.application.pipeline.runbooks import NamedRunbook, ParameterKind, TunableParameter
from aepo.application.pipeline.simulation import Trace
from aepo.application.pipeline.trials import Trials
from aepo.application.pipeline.tune.candidate_values import CandidateValues, sizes_up_to
from aepo.application.pipeline.tune.cases import SITES, TRAFFICS
from aepo.application.pipeline.tune.use_case import Tune, TuneRequest
from aepo.application.recordings.history import History
from aepo.application.recordings.waits import waits_of_totals
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling.conditions import ABOVE, BELOW, Comparison, Measure
from aepo.domain.pipeline.scaling.runbook import (
    Action,
    Rule,
    Runbook,
    first_orders,
    memory_cells,
    next_orders,
)

STEP = 10


class OneQueue:
    """A consumer handles `concurrency` messages a second."""

    each = map

    def run(self, site, load, runbook, consumers, every=0):
        memory = [0.0] * memory_cells(runbook)
        orders, lag, rows = first_orders(runbook, consumers, memory), load.first_lag, []
        for at, rate in enumerate(load.offered[::STEP].tolist()):
            reading = Reading(at * STEP, lag, lag / rate, rate, rate, 0, 0, 0, 0)
            orders = next_orders(runbook, reading, orders, memory)
            speed = min(orders.consumers, len(site.shares)) * site.concurrency
            lag = max(0.0, lag + STEP * (rate * orders.admit - speed))
            rows.append((rate * orders.admit, lag, orders.consumers))
        produced, lags, sizes = np.repeat(rows, STEP, axis=0).T
        shed = float((load.offered - produced).sum().round(6))
        return Trace(
            produced=produced.cumsum(),
            lag=lags,
            wait=waits_of_totals(np.arange(len(lags)) + 1.0, produced.cumsum(), lags, 1),
            members=sizes,
            busy=lags * 0,
            consumers=sizes,
            paging=sizes * 0,
            shed=shed,
        )


class File:
    """Grows, or else sheds, above one lag, and undoes that below another."""

    def __init__(self, least, most, high=400, low=100, *, admit=None, written=range(5)):
        self._values = [least, most, high, low, most if admit is None else admit]
        self._sheds, self._written = admit is not None, list(written)
        parameters = [
            TunableParameter("min", ParameterKind.LEAST, least),
            TunableParameter("max", ParameterKind.MOST, most),
            TunableParameter("high", ParameterKind.THRESHOLD, high, compared_with="lag"),
            TunableParameter("low", ParameterKind.THRESHOLD, low, compared_with="lag"),
            TunableParameter("admit", ParameterKind.ADMIT, admit, 0.1)
            if admit
            else TunableParameter("to", ParameterKind.SIZE, most),
        ]
        self.parameters = [parameters[at] for at in self._written]
        self.named = NamedRunbook(
            "mine", self.with_values([parameter.value for parameter in self.parameters])
        )

    def with_values(self, values):
        given = dict(enumerate(self._values)) | dict(zip(self._written, values, strict=True))
        least, most, high, low, amount = given.values()
        action, undone = (Action.ADMIT, 1) if self._sheds else (Action.CONSUMERS, least)
        lags = Comparison(Measure.LAG, ABOVE, high), Comparison(Measure.LAG, BELOW, low)
        return Runbook(least, most, STEP, (Rule(0, action, amount), Rule(1, action, undone)), lags)


def site(partitions=12):
    values = dict.fromkeys(UNITS, 0.0) | {"own": 1.0, "skew": 1.0, "start_delay": 10.0}
    estimates = {name: Estimate(it, it, it, Origin.GIVEN) for name, it in values.items()}
    estimates["concurrency"] = Estimate(10, 9.5, 10.5, Origin.FITTED)
    return FittedSite(partitions=partitions, estimates=estimates)


def sale(peak=70, first_lag=0.0):
    rates = np.repeat([15, peak, 15], [4, 8, 8])
    unknown = np.full(len(rates) + 1, np.nan)
    return History(
        name="sale",
        times=np.arange(len(unknown)) * float(STEP),
        produced=np.append(0.0, rates.cumsum() * STEP),
        lag=np.full(len(unknown), first_lag),
        shed=np.zeros(len(unknown)),
        consumers=unknown,
        downstream=unknown,
        wait=unknown,
    )


def tuned(file, limit, *histories, partitions=12, progress=UNATTENDED, **options):
    histories, options = histories or [sale()], {"start_consumers": 0} | options
    request = TuneRequest(
        histories, file, sites=[site(partitions)], max_wait=limit, runs=150, **options
    )
    (tuning,) = Tune(OneQueue())(request, progress).groups
    return tuning


def every_case(runbook, history):
    trials = Trials(history, site(), OneQueue())
    for each, traffic in product(trials.sites(SITES), sorted(TRAFFICS, reverse=True)):
        trace = trials.run(each, runbook, traffic)
        yield trace.wait.max(), trace.shed


def test_the_result_is_cheaper_and_holds_in_every_case_of_every_recording():
    file, histories, shares = File(8, 12), (sale(40), sale(80)), []
    progress = SimpleNamespace(pause=lambda: None, progress=lambda _, share: shares.append(share))
    result = tuned(file, 25, *histories, progress=progress)
    runbook = file.with_values(result.best.values)
    waits = [wait for history in histories for wait, _ in every_case(runbook, history)]
    assert result.met
    assert result.best.worst_wait_s == max(waits) <= 25
    assert result.best.mean_consumers < 0.8 * result.present.mean_consumers
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert all(each.complete for each in result.frontier)
    waits = [each.worst_wait_s for each in result.frontier]
    assert waits == sorted(waits, reverse=True)


def test_it_finds_what_trying_every_pair_of_limits_finds():
    file = File(8, 12, written=(0, 1))
    trials, best = Trials(sale(), site(), OneQueue()), site().best()
    runbooks = map(file.with_values, combinations_with_replacement(range(1, 13), 2))
    cheapest = next(
        cost
        for cost, runbook in sorted(
            (trials.run(best, it, 1).consumers.mean(), it) for it in runbooks
        )
        if all(wait <= 25 for wait, _ in every_case(runbook, sale()))
    )
    assert tuned(file, 25).best.mean_consumers == pytest.approx(cheapest, rel=0.01)


def test_numbers_that_save_nothing_stay_as_they_are():
    result = tuned(File(7, 12, 437, 113), 5, sale(15))
    assert result.document()["tuned"]["changes"] == [{"name": "min", "from": 7, "to": 2}]


def test_it_sheds_no_more_than_the_present_numbers_in_any_case():
    file = File(5, 5, admit=0.5)
    result = tuned(file, 60)
    before, after = (
        [shed for _, shed in every_case(runbook, sale())]
        for runbook in (file.named.runbook, file.with_values(result.best.values))
    )
    assert any(each.sheds_more for each in result.tried)
    assert result.met
    assert all(new <= old + 1e-3 for old, new in zip(before, after, strict=True))


def test_the_maximum_rises_only_when_allowed_and_the_remedy_says_how_far():
    result = tuned(File(2, 4), 30)
    document = result.document()
    assert (document["met"], document["tuned"]) == (False, None)
    assert max(each.values[1] for each in result.tried) == 4
    assert [remedy.kind for remedy in result.remedies] == ["maximum", "speed", "shedding"]
    assert all(remedy.worst_wait_s <= 30 for remedy in result.remedies)
    assert [remedy.shed_share > 0 for remedy in result.remedies] == [False, False, True]
    needed = round(result.remedies[0].mean_consumers)
    assert tuned(File(2, 4), 30, max_consumers=needed).met
    assert not tuned(File(2, 4), 30, max_consumers=needed - 1).met


def test_more_partitions_are_offered_when_more_consumers_would_idle():
    assert "from 6 partitions to 12" in tuned(File(2, 9), 10, partitions=6).remedies[0].text


def test_a_minimum_that_the_file_leaves_out_is_offered():
    assert tuned(File(1, 12, written=()), 3).remedies[0].kind == "minimum"


def test_a_backlog_at_the_start_is_named():
    result = tuned(File(2, 4), 5, sale(first_lag=9000.0))
    assert not result.met
    # The first minute's 2,000 messages give the rate at which the 9,000 came.
    assert any("starts with a wait of 270 s" in warning for warning in messages(result.diagnostics))


@pytest.mark.parametrize(("file", "most"), [(File(2, 4), 3), (File(2, 4, written=[0]), 8)])
def test_max_consumers_only_raises_a_written_maximum(file, most):
    with pytest.raises(InvalidInputError, match="--max-consumers"):
        tuned(file, 10, max_consumers=most)


def test_recordings_of_different_groups_are_refused():
    one, other = (replace(sale(), series={"group": name}) for name in "ab")
    with pytest.raises(InvalidInputError, match="group=a; group=b"):
        tuned(File(2, 4), 10, one, other)


def test_every_setting_is_round_and_keeps_its_sense():
    file = File(3, 9, 437, 113)
    parameters = [
        *file.parameters,
        TunableParameter("step", ParameterKind.STEP, -3),
        TunableParameter("for", ParameterKind.SECONDS, 120, grain=15, highest=600),
        TunableParameter("resume", ParameterKind.ADMIT, 1.0, 0.1),
    ]
    candidates, draw = CandidateValues(parameters, file.named.runbook, 12, 9), Random(0)
    values, seen = candidates.present, set()
    for _ in range(500):
        seen.add(values := next(candidates.around(values, draw), values))
        least, most, high, low, size, step, seconds, resume = values
        assert 1 <= least <= size <= most <= 9
        assert low < high
        assert high == 437 or high == float(f"{high:.2g}")
        assert (step < 0, seconds % 15, seconds <= 600, resume) == (True, 0, True, 1)
    assert len(seen) > 200


def test_large_groups_try_only_the_sizes_that_lighten_the_busiest_consumer():
    assert sizes_up_to(70, 120)[23:] == [24, 30, 40, 60, 70]


def test_a_recording_with_no_size_is_not_tuned():
    result = tuned(File(8, 12), 25, start_consumers=None)
    assert (result.met, result.verdict, result.best) == (False, "cannot-tell", result.present)
