import numpy as np
import pytest
from fakes import RAIL, FakeClock
from hypothesis import given
from hypothesis import strategies as st
from telemetry import LAG_ONLY, ListLog, make_advise, readings, recording

from aepo.application.rail.shadow import gap_filling
from aepo.application.rail.shadow import recording as recordings
from aepo.application.research.policies.base import FALLBACK, Choice
from aepo.application.research.policies.baselines import ConstantPolicy
from aepo.application.shadow.follow import Follower
from aepo.domain.environments.rail.decisions import ALL_DECISIONS
from aepo.domain.errors import InvalidInputError


def lags(advice):
    return [line["signals"]["kafka_lag"] for line in advice]


def test_advice_has_numbers_words_reasons_and_what_was_assumed():
    (line,) = make_advise()(readings(kafka_lag=[3200], risk_score=[95]), LAG_ONLY)
    assert (line["status"], line["time"]) == ("ok", "1970-01-01T00:00:00Z")
    assert list(line["action"].values()) == [1, 0, 1, 1, 0, 2]
    assert line["words"]["infra_routing"] == "Throttle"
    assert line["reasons"][1] == (
        "Throttle: lag 3,200 is 80% of the crash line;"
        " Normal would earn 0.19 more a step, with lag 300 higher after 3 steps"
    )
    assert line["signals"]["db_connection_pool"] == 50
    assert "risk_score" not in line["assumed"]
    assert "risk_decision" not in line["rests_on_assumed"]
    assert line["rests_on_assumed"]["app_priority"] == ["merchant_tier"]


def test_a_missing_value_is_held_until_it_is_stale_and_is_never_zero():
    advice = make_advise()(readings(kafka_lag=[None, 700, None, None, None, None, 5]), LAG_ONLY)
    assert lags(advice) == [None, 700, 700, 700, 700, None, 5]
    assert [line["action"] is None for line in advice] == [lag is None for lag in lags(advice)]
    assert advice[0]["reasons"] == ["kafka_lag is missing"]
    assert advice[2]["warnings"] == ["kafka_lag keeps its last value, from 30 s ago"]
    assert advice[5]["reasons"] == ["kafka_lag is 2 min old, and stale after 100 s"]


def test_a_value_that_was_sampled_long_ago_is_stale_though_present():
    batch = readings(times=[500], kafka_lag=[10])._replace(sampled=np.full((1, 10), 200.0))
    assert make_advise()(batch, LAG_ONLY)[0]["status"] == "abstain"


ROWS = st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.integers(0, 3000)), min_size=1)


@given(ROWS, st.integers(1, 5))
def test_neither_batching_nor_other_rails_change_a_rails_advice(rows, size):
    def advise_on(chosen, size):
        advise, lines = make_advise(), {}
        for part in (chosen[at : at + size] for at in range(0, len(chosen), size)):
            keys, values = zip(*(rows[row] for row in part), strict=True)
            batch = readings([30 * row for row in part], keys, kafka_lag=values)
            lines |= {line["time"]: {**line, "id": 0} for line in advise(batch, LAG_ONLY)}
        return lines

    apart = {}
    for key in "abc":
        apart |= advise_on([at for at, row in enumerate(rows) if row[0] == key], len(rows))
    assert advise_on(range(len(rows)), size) == apart


def test_too_many_systems_are_forgotten_rather_than_hoarded(monkeypatch):
    monkeypatch.setattr(gap_filling, "MAX_SYSTEMS", 2)
    advise = make_advise()
    advise(readings(keys="abc", kafka_lag=[1, 2, 3]), LAG_ONLY)
    assert lags(advise(readings(keys="a", kafka_lag=[None]), LAG_ONLY)) == [None]


def test_it_warns_outside_the_trained_range_and_of_late_rows():
    first, second = make_advise()(readings([60, 30], kafka_lag=[50_000, 10]), LAG_ONLY)
    assert first["signals"]["kafka_lag"] == 50_000
    assert "outside the range that the policy was trained on (0 to 4,000)" in first["warnings"][0]
    assert second["warnings"] == ["this reading is older than the one before it"]


def test_a_veto_is_flagged_and_explained():
    policy = ConstantPolicy(RAIL.codec, (0, 0, 0, 0, 0, 0))
    calm, doomed = make_advise(policy, drift=200)(readings(kafka_lag=[10, 3900]), LAG_ONLY)
    assert (calm["vetoed"], doomed["vetoed"]) == (False, True)
    assert doomed["predicted_lag"] < 4000
    assert doomed["reasons"][-1].endswith("after which the lag model expects 4,100")


def test_a_models_fallback_is_not_passed_off_as_advice():
    class Failing:
        name, lockstep = "llm", False

        def start(self, task, seed):
            return lambda seen: Choice(ALL_DECISIONS[0], (FALLBACK,))

    assert "random" in make_advise(Failing())(readings(kafka_lag=[1]), LAG_ONLY)[0]["warnings"][0]


def test_the_lag_model_is_scored_against_no_change_but_not_across_a_gap():
    advise = make_advise(drift=100, skip_verify=0)
    advise(readings([0, 30], kafka_lag=[0, 130]), LAG_ONLY)
    advise(readings([60, 9000], kafka_lag=[260, 3000]), LAG_ONLY)
    assert advise.errors.summary() == pytest.approx(
        {"predictions": 2, "model_rmse": 30, "no_change_rmse": 130}
    )


class ScriptedSource:
    expectations = LAG_ONLY._replace(live=True)

    def __init__(self, *batches):
        self._batches, self.events = batches, []

    def batches(self):
        return iter(self._batches)

    def acknowledge(self):
        self.events.append("acknowledged")

    def write(self, advice):
        if advice[0]["signals"]["kafka_lag"] == 13:
            raise OSError("disk full")
        self.events.append("written")


def test_nothing_is_acknowledged_before_it_is_written():
    source = ScriptedSource(readings(kafka_lag=[1]), readings(kafka_lag=[13]))
    with pytest.raises(OSError, match="disk full"):
        Follower(make_advise(), FakeClock(), ListLog()).run(source, source)
    assert source.events == ["written", "acknowledged"]


def test_a_silent_stream_is_reported_once_and_every_row_is_counted():
    first = readings(kafka_lag=[None, 1])._replace(skipped={"junk": 3})
    source = ScriptedSource(first, *[readings(kafka_lag=[])] * 300)
    follower = Follower(make_advise(), FakeClock(tick=1), log := ListLog())
    follower.run(source, source)
    assert [warning.split()[0] for warning in log] == ["abstaining:", "skipping", "no"]
    summary = follower.summary()
    assert (summary["advised"], summary["abstained"], summary["skipped"]) == (1, 1, {"junk": 3})


@pytest.mark.parametrize(("risk", "warnings"), [(0.9, 1), (9, 0), (None, 0)])
def test_a_risk_that_looks_like_a_probability_is_doubted_once(risk, warnings):
    source = ScriptedSource(*[readings(kafka_lag=[1] * 6, risk_score=[risk] * 6)] * 4)
    Follower(make_advise(), FakeClock(), log := ListLog()).run(source, source)
    assert ['unit = "fraction"' in each for each in log] == [True] * warnings


def test_a_recording_is_in_time_order_with_an_id_for_each_repeat():
    (batch,) = recording(times=[60, 30, 30, 0], kafka_lag=[4, 3, 2, 1]).batches()
    assert batch.values[:, 4].tolist() == [1, 2, 3, 4]
    assert [each[14:] for each in batch.ids] == ["00:00Z", "00:30Z", "00:30Z#2", "01:00Z"]


def test_an_empty_or_endless_recording_is_refused(monkeypatch):
    monkeypatch.setattr(recordings, "MAX_ROWS", 2)
    with pytest.raises(InvalidInputError, match="no readings"):
        recording(kafka_lag=[])
    with pytest.raises(InvalidInputError, match="more than 2 rows"):
        recording(kafka_lag=[1, 2, 3])
