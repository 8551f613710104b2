"""Each partition's offsets and wait. Every case is read as a file and as a stream, which agree."""

import random
from bisect import bisect_right
from dataclasses import replace

import numpy as np
import pytest

from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pairing import Pairing
from aepo.application.recordings.pipelines import Recorded, groups_in, histories_in
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.stream.assembler import Assembler, StreamSettings
from aepo.application.recordings.stream.samples import Ending, Samples
from aepo.application.recordings.time_series import Kind, TimeSeries
from aepo.domain.pipeline.monitoring.waits import TopicPartition

NAN, STEP = np.nan, 15.0
ROWS = np.arange(12)
ENDS = 9000 + 150 * ROWS
KINDS = {"produced": Kind.OFFSET, "consumed": Kind.OFFSET}


def series(measure, values, kind=None, group="a", **more):
    values = np.array(values, float)
    return TimeSeries(
        measure=measure,
        kind=kind or KINDS.get(measure, Kind.LEVEL),
        times=STEP * np.flatnonzero(np.isfinite(values)),
        values=values[np.isfinite(values)],
        series={"group": group} if group else {},
        **more,
    )


def queue(ends=ENDS, commits=ENDS - 20, partition=0, topic="t", pair="lag consumed", **more):
    values = {"produced": ends, "consumed": commits, "lag": np.subtract(ends, commits)}
    return [series(it, values[it], topic=topic, partition=partition, **more) for it in pair.split()]


def of_pods(measure, values, kind=None, workload="shop/a", **more):
    return series(measure, values, kind, None, workload=workload, **more)


def streams(time_series, pairing=None):
    values = [
        (it.key, *each) for it in time_series for each in zip(it.times, it.values, strict=True)
    ]
    assembler, found = Assembler(StreamSettings(pairing=pairing or Pairing())), {}
    samples = Samples(sorted(values, key=lambda it: it[1]), Ending.SETTLED)
    for labels, snapshot in assembler.take(samples, 0.0):
        found.setdefault(labels, []).append(snapshot)
    return found


def both(*time_series, alike="lag produced waits consumers", since=0, pairing=None):
    (history,) = histories_in(Recorded(Origin("rec"), time_series), None, pairing)
    (snapshots,) = streams(time_series, pairing).values()
    for name in alike.split():
        streamed = np.array([getattr(it, name.replace("waits", "wait")) for it in snapshots], float)
        assert streamed[since:] == pytest.approx(getattr(history, name)[since:], nan_ok=True), name
    return history, snapshots


def codes(found):
    return {it.code for it in found.diagnostics}


@pytest.mark.parametrize("seed", range(12))
def test_the_wait_is_within_a_scrape_of_the_oldest_whole_messages(seed):
    dice, time_series, truths = random.Random(seed), [], []
    times, pair = (
        STEP * np.arange(60),
        ("lag consumed", "produced consumed", "lag produced")[seed % 3],
    )
    for partition in range(dice.randint(1, 4)):
        came = sorted(dice.uniform(0, times[-1]) for _ in range(dice.choice([30, 3000])))
        ends, commits = [bisect_right(came, it) for it in times], [0]
        for end in ends[1:]:
            commits.append(
                dice.choice([commits[-1]] * 3 + [max(end - dice.choice([0, 2, 9]), commits[-1])])
            )
        if any(end - commit == 1 for end, commit in zip(ends, commits, strict=True)):
            ends, commits, came = (
                [2 * it for it in ends],
                [2 * it for it in commits],
                sorted(came * 2),
            )
        truths.append([max(t - [*came, t][it], 0) for t, it in zip(times, commits, strict=True)])
        time_series += queue(np.add(ends, 900), np.add(commits, 900), partition, pair=pair)
    history, snapshots = both(*time_series)
    assert pytest.approx(np.array(truths), abs=STEP) == history.partition_waits().T
    assert [it.slowest for it in snapshots] == list(map(history.slowest_at, range(60)))


def test_a_stuck_partition_is_named_and_a_part_of_the_rows_keeps_its_wait():
    history, snapshots = both(*queue(), *queue(commits=ENDS.clip(max=9300), partition=1), since=1)
    assert (history.waits[-1], str(snapshots[-1].slowest)) == (135, "partition 1 of t")
    assert (history.wait_is_estimate, history.wait_resolution, history.group) == (False, 15, "a")
    later = history.rows(10, 11)
    assert (later.waits.tolist(), later.produced.tolist()) == ([120, 135], [0, 300])
    assert later.slowest_at(0) == TopicPartition("t", 1)


def test_totals_give_an_estimate():
    history, _ = both(*queue(partition=None, topic=None), since=1)
    assert (history.wait_is_estimate, history.waits[-1], history.slowest_at(3)) == (True, 2, None)
    assert history.partition_waits() is None
    assert replace(history, oldest_wait=None).waits[-1] == 2


@pytest.mark.parametrize("partition", [0, None])
def test_a_marker_is_no_wait_and_a_message_after_it_is(partition):
    ends = [101, 201, 201, 201, 201, 203, 203, 203]
    history, _ = both(*queue(ends, [100, *[200] * 7], partition), since=1)
    assert history.waits[2:].tolist() == [0, 0, 0, 15, 30, 45]
    lone, _ = both(*queue([5, 5, 6, 6, 6], [5] * 5, partition))
    assert lone.waits[-1] == 45


def test_an_inherited_backlog_is_dated_by_the_first_traffic_but_a_burst_is_not():
    assert both(*queue(commits=ENDS - 3000), since=1)[0].waits.tolist() == [300] * 12
    assert both(*queue([40, 40, 41, 41], [0, 40, 41, 41]), since=1)[0].waits.max() == STEP


def test_a_measured_age_stands_in_for_the_estimate():
    age = series("age", [700, 715], topic="t", partition=0)
    assert both(*queue(), age)[0].waits[:3].tolist() == [700, 715, 2]


def test_rare_commits_set_the_resolution():
    history, snapshots = both(*queue(commits=ENDS[ROWS // 4 * 4] - 20), since=1)
    assert history.wait_resolution == snapshots[-1].commit_interval == 60
    assert snapshots[5].commit_interval is None


@pytest.mark.parametrize("pair", ["lag consumed", "produced consumed", "lag produced"])
@pytest.mark.parametrize("partition", [0, None])
def test_a_commit_taken_for_zero_is_dropped_with_its_lag(pair, partition):
    parts = queue(commits=np.where(ROWS == 5, 0, ENDS - 20), partition=partition, pair=pair)
    history, snapshots = both(*parts, alike="")
    assert {*history.lag} == {it.lag for it in snapshots} - {None} == {20}
    assert history.produced[-1] == snapshots[-1].produced == 1650


def test_zeros_between_two_commits_are_bad_scrapes_too():
    history, _ = both(*queue(commits=np.where(np.isin(ROWS, [4, 5, 6]), 0, ENDS - 20)), alike="")
    assert ({*history.lag}, codes(history)) == ({20}, {"bad-scrape"})


def test_a_topic_that_is_made_anew_keeps_its_traffic():
    ends = np.where(ROWS < 6, ENDS, ENDS - 9800)
    history, _ = both(*queue(ends, ends - 20), since=8)
    assert (history.produced[-1], history.waits[-1]) == (1650, 2)


def test_a_lag_of_minus_one_is_unknown_only_without_a_commit():
    history, _ = both(
        *queue(ENDS - 1, ENDS),
        series("lag", [-1] * 12, topic="t", partition=1),
        alike="lag",
        since=1,
    )
    assert ({*history.lag}, codes(history)) == ({0}, {"silent-parts"})


def test_partitions_come_and_go_and_the_rows_stay():
    late, gone = np.where(ROWS < 8, NAN, ENDS), np.where(ROWS < 4, ENDS, NAN)
    history, _ = both(*queue(), *queue(late, late - 7, 1), alike="lag produced")
    assert (history.lag[[0, -1]].tolist(), codes(history)) == ([20, 27], {"partitions-came"})
    history, snapshots = both(*queue(), *queue(gone, gone - 7, topic="old"), alike="")
    assert (len(history.times), history.skipped[-1], codes(history)) == (12, 7, {"partitions-went"})
    assert (np.diff(history.consumed)[3], snapshots[-1].silent_s) == (150, 120)


def test_a_long_hole_in_half_of_the_partitions_loses_its_rows():
    holed = np.where((ROWS > 3) & (ROWS < 8), NAN, ENDS)
    recorded = Recorded(Origin("rec", stale_after=30), [*queue(), *queue(holed, holed - 20, 1)])
    (history,) = histories_in(recorded)
    assert ({*history.lag}, history.produced[-1], len(history.times)) == ({40}, 3300, 8)


def test_offsets_that_stop_while_the_members_go_on_are_silence():
    ends = np.where(ROWS < 4, ENDS, NAN)
    history, snapshots = both(*queue(ends, ends - 20), series("consumers", [3] * 12), alike="")
    assert codes(history) == {"offsets-end"}
    assert (snapshots[-1].lag, snapshots[-1].silent_s, codes(snapshots[-1])) == (
        None,
        120,
        {"offsets-silent"},
    )


@pytest.mark.parametrize(
    ("ends", "is_abandoned"), [(ENDS + 99_000, True), ([9500] * 12, True), (ENDS + 50, False)]
)
def test_a_topic_with_no_commit_is_abandoned_if_its_backlog_is_old_or_idle(ends, is_abandoned):
    history, snapshots = both(*queue(), *queue(ends, [9000] * 12, topic="old"), since=1)
    assert (history.waits[-1] == 2) == is_abandoned
    assert (
        codes(history) == codes(snapshots[-1]) == ({"abandoned-topic"} if is_abandoned else set())
    )
    assert snapshots[-1].produced - snapshots[-1].lag - snapshots[-1].skipped == pytest.approx(
        1650 - snapshots[0].lag
    )


@pytest.mark.parametrize(
    ("commit", "sizes", "is_inactive"),
    [
        (100, [series("consumers", [0] * 12)], True),
        (9000, [series("consumers", [0] * 12)], False),
        (100, [series("consumers", [2] * 12)], False),
        (100, [series("consumers", [0] * 12), of_pods("desired_replicas", [2] * 12)], False),
        (100, [], False),
    ],
)
def test_a_group_that_was_left_behind_with_no_member_is_inactive(commit, sizes, is_inactive):
    history, snapshots = both(*queue(commits=[commit] * 12), *sizes, since=1)
    assert history.inactive == snapshots[-1].inactive == is_inactive


def test_repeated_readings_are_left_out():
    ends = ENDS[ROWS // 2 * 2]
    history, snapshots = both(*queue(ends, ends - 20), alike="")
    assert history.times.tolist() == [0, *(it.time for it in snapshots[2:])] == [*range(0, 180, 30)]


def test_the_living_reporter_counts():
    old = queue(ENDS.clip(max=9600), (ENDS - 500).clip(max=9100), reporter="consumer_id=old")
    ends = np.where(ROWS > 4, ENDS, NAN)
    history, _ = both(*old, *queue(ends, ends - 20, reporter="consumer_id=new"), since=1)
    assert history.lag.tolist() == [500] * 5 + [20] * 7


@pytest.mark.parametrize(
    ("label", "apart", "count"), [("namespace", 7, 2), ("job", 10**6, 2), ("job", 70, 1)]
)
def test_reporters_that_disagree_are_two_pipelines(label, apart, count):
    time_series = []
    for value, shift in ("x", 0), ("y", apart):
        own = {"reporter": f"{label}={value}, pod=exporter-{value}"}
        time_series += queue(commits=ENDS + shift - 20, pair="consumed", **own)
        time_series += queue(ENDS + shift, pair="produced", group=None, **own)
    histories, followed = histories_in(Recorded(Origin("rec"), time_series)), streams(time_series)
    assert [tuple(it.series.items()) for it in histories] == sorted(followed)
    assert (
        [it.lag[-1] for it in histories] == [it[-1].lag for it in followed.values()] == [20] * count
    )


def test_members_of_zero_are_unknown_while_commits_go_on():
    none = series("consumers", [0] * 12)
    history, _ = both(*queue(), none, since=1)
    assert (np.isnan(history.consumers).all(), codes(history)) == (True, {"members-uncounted"})
    history, _ = both(*queue(), none, of_pods("replicas", [3] * 12), since=1)
    assert ({*history.consumers}, history.members) == ({3}, None)
    asleep = series("consumers", [2, 2, 0, 0, 0, 2, *[2] * 6])
    assert both(*queue(), asleep, since=1)[0].consumers[3] == 0


def test_the_dead_are_members_but_no_consumers():
    history, snapshots = both(
        *queue(),
        series("consumers", [4] * 9 + [7] * 3, about=(("assignor", "range"),)),
        of_pods("replicas", [2] * 9 + [1] * 3),
        of_pods("desired_replicas", [2] * 12),
        alike="consumers members replicas desired_replicas",
    )
    assert (history.consumers[-1], history.members[-1], history.replicas[-1]) == (4, 7, 1)
    assert (history.assignor, snapshots[-1].assignor, history.protocol) == ("range", "range", None)


def test_pods_are_paired_by_name_or_as_the_user_says():
    def paired(*workloads, **pairing):
        pods = [of_pods("replicas", [at + 1] * 12, workload=it) for at, it in enumerate(workloads)]
        history, _ = both(*queue(), *pods, since=1, pairing=Pairing(**pairing))
        return (None if history.replicas is None else history.replicas[0]), *codes(history)

    assert paired("x/b", "x/a") == (2,)
    assert paired("x/b") == (None, "no-workload")
    assert (
        paired("x/b", chosen={"replicas"}) == paired("x/b", "x/a", workloads={"a": ["b"]}) == (1,)
    )
    assert paired("x/a", "y/a") == (None, "which-workload")
    assert paired("x/a", "y/a", workloads={"a": ["y/a"]}) == (2,)


def test_the_members_effort_is_their_mean_and_the_pods_cores_their_sum():
    def counters(measure, *rates):
        return [
            of_pods(measure, STEP * ROWS * it, Kind.COUNTER, reporter=f"pod={at}")
            for at, it in enumerate(rates)
        ]

    idle, cpu = (
        counters("idle", 0.1, 0.3),
        [of_pods("cpu", [it] * 12, reporter=str(it)) for it in (1, 2)],
    )
    effort = [*counters("busy", 0.2, 0.6), *idle, *cpu, *counters("handled", 2, 3)]
    history, _ = both(*queue(), *effort, alike="busy cpu handled_per_s")
    assert (history.busy[5], history.cpu[5], history.handled_per_s[5]) == pytest.approx((0.4, 3, 5))
    history, snapshots = both(*queue(), *idle, *counters("handled", 1), alike="busy")
    assert (history.busy[5], history.busy_is_upper_bound) == (pytest.approx(0.8), True)
    assert history.handled_per_s is snapshots[-1].handled_per_s is None


@pytest.mark.parametrize(
    ("how", "lost"), [("steadily", 117_000), ("by segment", 20_000), ("never", 0)]
)
def test_messages_that_expire_are_lost_and_not_handled(how, lost):
    seconds = STEP * np.arange(200)
    ends, commits = 100 * seconds, 40 * seconds
    if how == "steadily":
        commits = np.maximum(commits, 100 * (seconds - 620))
    commits += 20_000 * (seconds > 2000) * (how == "by segment")
    history, _ = both(*queue(ends, commits), series("consumers", [2] * 200), alike="lag")
    assert history.produced[-1] - history.lag[-1] - history.consumed[-1] == pytest.approx(
        lost, rel=0.01
    )
    assert np.diff(history.consumed) == pytest.approx(600)


def test_groups_are_chosen_by_pattern_and_one_that_cannot_be_read_stops_no_other():
    time_series = [it for group in ("pay.a", "payxa", "pay.b", "c") for it in queue(group=group)]
    recorded = Recorded(Origin("rec"), [*time_series, series("lag", ENDS, group="pay.c")])
    histories, ((_, why),) = groups_in(recorded, GroupSelection.of("pay.*", ["*b"]), Pairing())
    assert ([it.group for it in histories], why.code) == (["pay.a"], "too-few-measures")


def rewound(commits):
    return [it for at in range(2) for it in queue(commits=commits, partition=at)]


def test_partitions_that_go_back_together_are_believed_at_once():
    _, snapshots = both(*rewound(ENDS - np.where(ROWS < 8, 20, 900)), since=1)
    assert [it.wait for it in snapshots[7:9]] == [2, 90]


@pytest.mark.parametrize("commit", [0, ENDS[7] - 100], ids=["zero", "a little"])
def test_partitions_that_fall_together_as_in_a_bad_scrape_are_doubted(commit):
    _, snapshots = both(*rewound(np.where(ROWS == 8, commit, ENDS - 20)), alike="")
    assert max(it.wait or 0 for it in snapshots) == 2


def test_a_rewind_that_the_next_reading_undoes_is_no_work_done():
    _, snapshots = both(*rewound(ENDS - np.where(ROWS == 8, 900, 20)), alike="")
    consumed = [it.produced - it.lag - it.skipped for it in snapshots]
    assert ({*np.diff(consumed)}, snapshots[9].wait) == ({300}, 2)


def test_a_partition_with_nothing_but_a_lag_is_named():
    lone = queue(commits=ENDS - 5000, partition=2, pair="lag")
    history, _ = both(*queue(), *queue(partition=1), *lone, since=1)
    assert ({*history.lag}, codes(history)) == ({40}, {"lone-partitions"})
    assert str(TopicPartition("t", 2)) in history.diagnostics[0].message
