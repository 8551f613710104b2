import random
from math import nan

import numpy as np
import pytest

from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pipelines import Recorded, histories_in
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.stream import assembler as module
from aepo.application.recordings.stream.assembler import LATE, TOO_MANY, Assembler, StreamSettings
from aepo.application.recordings.stream.samples import Ending, Samples
from aepo.application.recordings.time_series import Kind, SeriesKey, TimeSeries

GROUP = (("group", "a"),)


def lag(partition=None, series=GROUP, **more):
    return SeriesKey("lag", Kind.LEVEL, series, partition=partition, **more)


def ins(partition=None, kind=Kind.OFFSET, series=GROUP, **more):
    return SeriesKey("produced", kind, series, partition=partition, **more)


def outs(partition=None, kind=Kind.OFFSET, series=GROUP, **more):
    return SeriesKey("consumed", kind, series, partition=partition, **more)


def in_rows(columns, spacing=10):
    """None is a value that doesn't come."""
    return [
        (key, float(spacing * row), float(values[row]))
        for row in range(max(map(len, columns.values())))
        for key, values in columns.items()
        if row < len(values) and values[row] is not None
    ]


def streamed(columns, batch=1, spacing=10, **settings):
    assembler, values, readings = (
        Assembler(StreamSettings(**settings)),
        in_rows(columns, spacing),
        [],
    )
    for at in range(0, len(values), batch):
        readings += assembler.take(Samples(values[at : at + batch]), 0.0)
    readings += assembler.take(Samples((), Ending.SETTLED), 0.0)
    return [snapshot for labels, snapshot in readings if labels == GROUP]


def whole(columns):
    time_series = []
    for key in columns:
        own = np.array([it[1:] for it in in_rows(columns) if it[0] == key])
        fields = key._asdict() | {"series": dict(key.series)}
        del fields["rank"]
        time_series.append(TimeSeries(times=own[:, 0], values=own[:, 1], **fields))
    return histories_in(Recorded(Origin("rows"), time_series))[0]


def said(snapshots):
    return " ".join(it.message for each in snapshots for it in each.diagnostics)


RISING = [0, 100, 200, 300, 400, 500]
SAME_AS_A_RECORDING = {
    "two offsets": {ins(): [50, 160, 290, 300], outs(): [40, 100, 200, 300]},
    "lag and commits": {lag(): [5, 9, 30, 2], outs(): [0, 100, 200, 330]},
    "a reset": {lag(): [7] * 6, ins(kind=Kind.COUNTER): [500, 600, 700, 40, 140, 240]},
    "a bad scrape": {lag(): [7] * 6, ins(): [1000, 1100, 1200, 0, 1400, 1500]},
    "a topic made anew": {lag(): [7] * 6, ins(): [1000, 1100, 1200, 30, 130, 230]},
    "two rates": {ins(kind=Kind.RATE): [5, 5, 9, 9, 2], outs(kind=Kind.RATE): [5, 6, 6, 6, 6]},
    "a gap in a rate": {
        lag(): [1, 1, 1, *[None] * 4, 1],
        ins(kind=Kind.RATE): [4, 4, 4, *[None] * 4, 8],
    },
    "a partition that skips": {
        **{lag(0): [3] * 6, outs(0): RISING},
        **{lag(1): [4, 4, None, None, 4, 4], outs(1): [0, 100, None, None, 400, 500]},
    },
    "two exporters, of which one ends": {
        **{lag(0, reporter="x"): [3] * 3, outs(0, reporter="x"): RISING[:3]},
        **{lag(0, reporter="y"): [3] * 6, outs(0, reporter="y"): RISING},
    },
    "two exporters' counters": {
        lag(0): [3] * 6,
        ins(0, Kind.COUNTER, reporter="x"): [9000, 9100, 9200],
        ins(0, Kind.COUNTER, reporter="y"): RISING,
    },
    "pods that come and go": {
        lag(): [3] * 6,
        ins(kind=Kind.COUNTER, reporter="x"): RISING[:3],
        ins(kind=Kind.COUNTER, reporter="y"): [None, 0, 10, 20, 30, 40],
    },
    "end offsets that name no group": {
        lag(0, topic="t"): [1, 2, 3],
        ins(0, series=(), topic="t"): [0, 100, 200],
        ins(0, series=(), topic="other"): [0, 7000, 9000],
    },
    "end offsets that come first": {
        ins(0, series=(), topic="t"): [0, 100, 200],
        outs(0, topic="t"): [0, 90, 150],
    },
}


@pytest.mark.parametrize("batch", [1, 3, 1000])
@pytest.mark.parametrize("case", SAME_AS_A_RECORDING)
def test_a_stream_gives_what_the_whole_recording_does(case, batch):
    columns = SAME_AS_A_RECORDING[case]
    history, snapshots = whole(columns), streamed(columns, batch)
    assert [it.time for it in snapshots] == history.times.tolist()
    assert [it.lag for it in snapshots] == pytest.approx(history.lag)
    assert [it.produced for it in snapshots] == pytest.approx(history.produced)
    assert snapshots[-1].partitions == history.partitions


@pytest.mark.parametrize("seed", range(10))
def test_so_does_any_sound_stream_in_any_order_of_its_parts(seed):
    dice, columns = random.Random(seed), {}
    for partition in range(dice.randint(1, 5)):
        ends = np.cumsum([dice.randint(50, 99) for _ in range(12)])
        columns[ins(partition)] = list(ends)
        columns[outs(partition)] = [end - dice.randint(0, 49) for end in ends]
    columns[SeriesKey("consumers", series=GROUP)] = [dice.randint(1, 9) for _ in range(12)]
    columns[SeriesKey("shed", Kind.COUNTER, GROUP)] = list(range(5, 17))
    columns[SeriesKey("downstream", series=GROUP)] = [dice.random() for _ in range(12)]
    columns = dict(dice.sample(list(columns.items()), len(columns)))
    history, snapshots = whole(columns), streamed(columns, dice.choice([1, 2, 7, 500]))
    for name in ("lag", "produced", "consumers", "shed", "downstream"):
        assert [getattr(it, name) for it in snapshots] == pytest.approx(getattr(history, name))
    assert said(snapshots) == ""


@pytest.mark.parametrize("partition", [None, 0])
def test_a_stream_believes_a_rewind_one_reading_later(partition):
    columns = {ins(partition): RISING, outs(partition): [0, 100, 200, 50, 150, 250]}
    history, snapshots = whole(columns), streamed(columns)
    assert [it.lag for it in snapshots] == [0, 0, 0, 0, 250, 250]
    assert [it.produced for it in snapshots[4:]] == history.produced[4:].tolist() == [650, 750]
    assert "was rewound" in said(snapshots[4:5])


def test_a_reading_comes_out_with_its_last_part_and_a_first_one_when_the_source_is_quiet():
    assembler = Assembler(StreamSettings())
    values = in_rows({lag(0): [1, 2], lag(1): [10, 20], outs(0): [0, 5], outs(1): [0, 5]})
    assert assembler.take(Samples(values[:4]), 0.0) == assembler.take(Samples(), 1.0) == []
    assert assembler.take(Samples(), 2.0)[0][1].lag == 11
    assert assembler.take(Samples(values[4:7]), 3.0) == []
    assert assembler.take(Samples(values[7:]), 3.0)[0][1].lag == 22


def test_a_first_row_that_holds_everything_waits_for_nothing():
    row = Samples(in_rows({lag(): [4], ins(): [9]}), Ending.WHOLE_ROWS)
    assert Assembler(StreamSettings()).take(row, 0.0)[0][1].lag == 4


def test_parts_with_times_of_their_own_make_one_reading_a_round():
    keys = [lag(0), outs(0), lag(1), outs(1)]
    values = [(it, 10.0 * row + at, 5.0) for row in range(4) for at, it in enumerate(keys)]
    del values[8]  # The next round begins with a part that this one lacks.
    readings = Assembler(StreamSettings()).take(Samples(values, Ending.SETTLED), 0.0)
    assert [(it.time, it.lag) for _, it in readings] == [(3, 10), (13, 10), (23, 10), (33, 10)]


def test_a_partition_that_ends_is_carried_and_then_left_out():
    columns = {lag(0): [3] * 20, outs(0): range(20), lag(1): [40, 40], outs(1): [0, 1]}
    snapshots = streamed(columns, stale_after=30)
    lags = [it.lag for it in snapshots]
    assert (lags[:6], lags[-1]) == ([43] * 5 + [3], 3)
    assert [(it.silent_s, it.skipped) for it in snapshots[4:6]] == [(30, 0), (40, 40)]
    assert "partition 1 is missing for 10 s, and is carried" in said(snapshots[2:3])
    assert "is left out of the totals" in said(snapshots[5:6])
    assert "now leave out lag (partition 1)" in said(snapshots)
    produced = [it.produced for it in snapshots if it.produced is not None]
    assert produced == sorted(produced)


def test_a_partition_with_no_commit_is_left_out_until_it_has_one():
    columns = {
        outs(0): [0, 10, 20],
        ins(0): [5, 15, 25],
        outs(2): [nan, nan, 890],
        ins(2): [900] * 3,
    }
    snapshots = streamed(columns)
    assert [(it.lag, it.produced) for it in snapshots] == [(5, 0), (5, 10), (15, 30)]
    assert "has had no value" in said(snapshots[:1])
    assert "1 of the 3 partitions, such as 1, are in no row" in said(snapshots[2:])


def test_a_blank_lag_is_not_the_last_one():
    blank = streamed({lag(): [5, nan, 7], ins(): [0, 10, 20]})[1]
    assert (blank.lag, said([blank])) == (None, "This reading has no value of lag.")
    assert streamed({lag(): [5, nan], ins(): [5, 20], outs(): [0, 11]})[1].lag == 9
    assert streamed({lag(): [5, 6], ins(): [5, nan]})[1][1:3] == (6, None)
    assert "only lag" in said(streamed({lag(): [5]}))


def test_a_bad_scrape_of_the_commits_adds_no_traffic():
    columns = {ins(): RISING, outs(): [0, 100, 200, 0, 400, 500], lag(): [0] * 6}
    assert [it.produced for it in streamed(columns)] == RISING


def test_a_total_or_a_second_name_beside_the_partitions_is_not_added():
    columns = {lag(0): [1], lag(1): [2], lag(): [3], lag(0, rank=1): [50], outs(0): [0]}
    assert streamed(columns)[0].lag == 3


def test_of_two_values_of_one_time_the_highest_is_kept():
    values = [(lag(), 0.0, value) for value in (3.0, 9.0, 4.0)]
    assert Assembler(StreamSettings()).take(Samples(values, Ending.SETTLED), 0.0)[0][1].lag == 9


def test_constants_and_one_group():
    other = (("group", "b"),)
    assembler = Assembler(
        StreamSettings(constants={SeriesKey("consumers"): 6.0}, selection=GroupSelection.of("a"))
    )
    values = in_rows({lag(): [1], ins(): [1], lag(series=other): [1], ins(series=other): [1]})
    readings = assembler.take(Samples(values, Ending.SETTLED), 0.0)
    assert [(labels, it.consumers) for labels, it in readings] == [(GROUP, 6)]


def test_a_late_value_is_counted_and_a_row_from_the_future_does_no_lasting_harm():
    assembler, times = Assembler(StreamSettings()), []
    for time in (100, 110, 105, 120, 1e9, 130, 140, 150, 160, 170):
        row = Samples([(lag(), time, 1.0), (ins(), time, time)], Ending.WHOLE_ROWS)
        times += [it.time for _, it in assembler.take(row, 0.0)]
    assert (times[:4], times[-2:]) == ([100, 110, 120, 1e9], [160, 170])
    assert assembler.skipped[LATE] == 7


def test_series_over_the_limit_wait_until_silent_ones_are_forgotten(monkeypatch):
    monkeypatch.setattr(module, "MAX_PIPELINES", 2)
    assembler, last = Assembler(StreamSettings(stale_after=10, in_time_order=False)), []
    for wall, names in ((0, "abc"), (15, "a"), (25, "a"), (26, "ac")):
        values = [(lag(series=(("group", name),)), float(wall), 1.0) for name in names]
        last = assembler.take(Samples(values, Ending.SETTLED), wall)
    assert ([labels[0][1] for labels, _ in last], assembler.skipped) == (["a", "c"], {TOO_MANY: 1})


def test_a_series_that_its_source_says_has_gone_is_not_waited_for():
    assembler, keys = Assembler(StreamSettings()), [ins(0), outs(0), ins(1), outs(1)]
    for time, held, gone in ((0, keys, []), (10, keys, []), (20, keys[:2], [*keys[2:], lag(7)])):
        values = [(key, time, time + 5 * (key.measure == "produced")) for key in held]
        ((_, last),) = assembler.take(Samples(values, Ending.SETTLED, gone=gone), 0.0)
    assert (last.lag, last.silent_s) == (5, 0)
