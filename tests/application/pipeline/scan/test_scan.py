"""Groups of four even partitions, whose members each handle 20 messages a second."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.pipeline.fit.use_case import Fit
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.runbooks import NamedRunbook, Origin
from aepo.application.pipeline.scan.results import Advice
from aepo.application.pipeline.scan.sizing import busiest_stretches
from aepo.application.pipeline.scan.use_case import Scan, ScanRequest
from aepo.application.recordings.history import History
from aepo.application.recordings.selection import GroupSelection
from aepo.domain.pipeline.monitoring.waits import TopicPartition
from aepo.domain.pipeline.scaling.runbook import Runbook

SIMULATOR, SPEED, STEP = PipelineSimulator(), 20.0, 15.0


def group(rate, pods=4, rows=60, name="a", timed=True, still=(0, 0), columns=slice(None), **more):
    """`still` are the rows in which the partitions of `columns` are not read."""
    rates, pods = np.resize(rate, rows) * 1.0, np.resize(pods, rows) * 1.0
    ends = np.tile((rates * STEP / 4).cumsum()[:, None], 4)
    commits = ends - rates[:, None] / 4
    for row in range(1, rows):
        work = np.full(4, SPEED * STEP * pods[row] / 4)
        work[columns] *= not still[0] <= row < still[1]
        commits[row] = np.minimum(commits[row], commits[row - 1] + work)
    history = History(
        name="fleet.csv",
        series={"group": name},
        times=1.7e9 + STEP * np.arange(rows),
        produced=ends.sum(axis=1) - ends[0].sum(),
        lag=(ends - commits).sum(axis=1),
        shed=np.zeros(rows),
        consumers=pods,
        downstream=np.full(rows, np.nan),
        wait=np.full(rows, np.nan),
        partitions=4,
        shares=np.full(4, 0.25),
        topic_partitions=tuple(TopicPartition("t", it) for it in range(4)),
        ends=ends,
        commits=commits,
        busy=np.minimum(rates / SPEED / pods, 1.0) if timed else None,
    )
    waits = history.partition_waits()
    return replace(
        history, oldest_wait=waits.max(axis=1), oldest_partition=waits.argmax(axis=1), **more
    )


def scan(*histories, limits=None, fit=None, tune=None, **request):
    asked = ScanRequest(histories, limits or WaitLimits(60.0), **request)
    return Scan(SIMULATOR, fit or Fit(SIMULATOR), tune)(asked)


def scanned(history, **request):
    (only,) = scan(history, **request).groups
    return only


def codes(found):
    return {it.code for it in found.diagnostics}


def test_a_fleet_comes_worst_first_with_its_spare_pods():
    result = scan(
        group(60, name="fine"),
        group(0, name="idle"),
        group(25, name="wasteful"),
        group(25, name="untimed", timed=False),
        group(37, pods=2, name="tight"),
        group(9, name="dead", inactive=True),
    )
    assert [(it.name, it.status, it.advice and it.advice.consumers) for it in result.groups] == [
        ("tight", "at-risk", 4),
        ("untimed", "unknown", None),
        ("wasteful", "over-provisioned", 2),
        ("fine", "ok", 4),
        ("dead", "inactive", None),
        ("idle", "inactive", None),
    ]
    document = result.document()
    assert (document["consumers_now"], document["consumers_advised"], result.spare) == (22, 22, 2)
    wasteful = document["groups"][2]
    assert (wasteful["consumer_speed"], wasteful["speed_from"]) == (pytest.approx(20, 0.01), "busy")
    assert wasteful["headroom"] == pytest.approx(80 / 25, rel=0.1)
    assert (
        wasteful["intervals"]["consumer_speed"][0]
        < 16
        < 20
        < wasteful["intervals"]["consumer_speed"][1]
    )
    assert "spring_kafka_listener_seconds_sum" in document["groups"][1]["warnings"][0]


def test_a_day_to_come_gets_pods_partitions_and_a_time_to_scale_up():
    found = scanned(group(40), traffic=3)
    assert (found.status, found.advice[:2]) == ("at-risk", (8, 8))
    assert 60 <= found.advice.scale_up_before_s <= 300
    assert "contention-unseen" in codes(found)
    assert scanned(group(20), traffic=3).status == "ok"
    assert "no-size-helps" in codes(scanned(group(40), traffic=900))


def test_markers_take_offsets_but_are_no_messages():
    found = scanned(group(40, handled_per_s=np.full(60, 20.0)))
    assert (found.consumer_speed, found.advice) == (pytest.approx(10, 0.01), Advice(4, 4))


def test_cpu_gives_a_speed_that_frees_no_pod_unless_it_is_too_little_to_tell():
    found = scanned(group(25, timed=False, cpu=np.full(60, 25 / SPEED)))
    assert (found.speed_from, found.status, found.advice.consumers) == ("cpu", "ok", 4)
    assert found.consumer_speed == pytest.approx(20, 0.01)
    assert scanned(group(25, timed=False, cpu=np.full(60, 0.1))).speed_from == "lower-bound"


def test_catching_up_after_a_pause_shows_the_speed():
    found = scanned(group(40, timed=False, still=(20, 22), pods=[4] * 20 + [3, 3] + [4] * 38))
    assert (found.speed_from, found.consumer_speed) == ("catch-up", pytest.approx(20, 0.05))


def test_without_a_speed_only_pods_that_own_nothing_are_spare():
    found = scanned(group(25, pods=6, timed=False))
    assert (found.status, found.advice, found.headroom) == ("over-provisioned", Advice(4, 4), None)


def test_a_stuck_partition_is_a_risk_that_gets_no_more_pods():
    found = scanned(group(25, still=(30, 45), columns=2))
    assert (found.status, found.consumers_advised) == ("at-risk", 4)
    assert "stuck partition, which more pods won't mend" in found.reason
    assert found.document()["incidents"][0]["cause"] == "stuck-partition"
    assert found.consumer_speed == pytest.approx(20, 0.02)
    assert "only-incidents" in codes(scanned(group(25, still=(3, 60), columns=2)))


def test_a_surge_is_sized_for_under_each_groups_own_limit():
    surge = group([20] * 15 + [60] * 15 + [20] * 30, pods=2, timed=False)
    found = scanned(surge)
    assert (found.status, found.speed_from, found.advice.consumers) == ("at-risk", "backlog", 4)
    assert found.headroom < 1
    patient = WaitLimits(60.0, [(GroupSelection.of("a"), 600.0)])
    assert scanned(surge, limits=patient).incidents == ()


def test_a_group_is_judged_under_its_own_manifest_and_tuned():
    def named(name, size):
        return NamedRunbook(
            name, Runbook(size, size), origin=Origin(f"{name}.yaml", groups=(name,))
        )

    def tune(request, _progress):
        best = SimpleNamespace(best=SimpleNamespace(mean_consumers=2.0))
        return SimpleNamespace(text="after" if request.traffic == 1 else None, groups=[best])

    runbooks = [named("other", 1), named("a", 2)]
    files = [
        SimpleNamespace(named=it, parameters=(), rewritten=lambda _: "before") for it in runbooks
    ]
    asked = {"runbooks": runbooks, "to_tune": files, "tune": tune}
    found = scanned(group(25), **asked)
    assert (found.runbook, found.tuned) == ("a.yaml", ("a.yaml", "before", "after", 2.0))
    assert found.headroom == pytest.approx(40 / 25, rel=0.1)
    assert "not-tuned" in codes(scanned(group(25), traffic=2, **asked))


def test_a_size_that_keeps_changing_is_judged_as_recorded():
    found = scanned(group(np.repeat([12, 50] * 2, 15), pods=np.repeat([2, 4] * 2, 15)))
    assert (found.consumers, found.status, found.consumers_advised) == (3, "ok", 3)
    assert "scaled-without-manifest" in codes(found)


def test_a_group_that_cannot_be_judged_stops_no_other():
    def fit(request, progress):
        return 1 / 0 if request.recordings[0].group == "odd" else Fit(SIMULATOR)(request, progress)

    sizeless = group(25, name="sizeless", timed=False, consumers=np.full(60, np.nan))
    result = scan(group(25, name="odd"), sizeless, group(25), fit=fit)
    assert [it.status for it in result.groups] == ["unknown", "unknown", "over-provisioned"]
    assert "ZeroDivisionError" in result.groups[0].reason


def test_a_long_recording_is_played_only_around_its_peaks():
    rates = np.full(2000, 20)
    rates[300:360], rates[1200:1204] = 40, 75
    stretches = busiest_stretches(group(rates, rows=2000, still=(1230, 1235)), 7.5)
    assert [np.diff(it.produced).max() / STEP for it in stretches] == [40, 75]
    assert sum(len(it.times) for it in stretches) < 420
