"""From time_series to histories: what is repaired, and what is named."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aepo.application.recordings.assemble import Origin
from aepo.application.recordings.pipelines import Recorded, histories_in, joined
from aepo.application.recordings.selection import GroupSelection
from aepo.application.recordings.time_series import Kind, TimeSeries, in_time_order
from aepo.domain.errors import InvalidInputError

NAN = np.nan
STEADY = [0, 100, 200, 300, 400, 500]


def recorded(measure, values, kind="level", times=None, **labels):
    times = np.array(times or 10.0 * np.arange(len(values)), float)
    times, values, _ = in_time_order(times, np.array(values, float))
    return TimeSeries(measure=measure, kind=Kind(kind), times=times, values=values, **labels)


def histories(*time_series, group=None, **origin):
    return histories_in(Recorded(Origin("rec", **origin), time_series), GroupSelection.of(group))


def history(*time_series, **settings):
    (only,) = histories(*time_series, **settings)
    return only


def said(found):
    return " ".join(map(str, found.diagnostics))


@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 999)), min_size=2, max_size=20))
def test_any_two_measures_give_the_third(steps):
    produced, consumed = [5000], [4990]
    for came, went in steps:
        produced.append(produced[-1] + came)
        consumed.append(min(produced[-1], consumed[-1] + went))
    lag = np.subtract(produced, consumed)
    time_series = [
        recorded("produced", produced, "offset"),
        recorded("consumed", consumed, "offset"),
        recorded("lag", lag),
    ]
    for left_out in range(4):
        found = history(*time_series[:left_out], *time_series[left_out + 1 :])
        assert (found.lag == lag).all()
        assert (found.produced + 5000 == produced).all()


def test_two_rates_start_from_no_lag_and_never_go_below_it():
    found = history(
        recorded("produced", [9, 1, 5, 5], "rate"), recorded("consumed", [9, 3, 3, 3], "rate")
    )
    assert (found.produced.tolist(), found.lag.tolist()) == ([0, 10, 60, 110], [0, 0, 20, 40])
    assert "first lag is taken as zero" in said(found)


@pytest.mark.parametrize(
    ("values", "kind", "words"),
    [
        ([700, 800, 900, 30, 130, 230], "counter", "produced was reset at 1970-01-01 05:30:30 IST"),
        ([700, 800, 900, 30, 130, 230], "offset", "produced was rewound"),
        ([700, 800, 900, 0, 1100, 1200], "counter", ""),
    ],
)
def test_a_fall_is_no_traffic(values, kind, words):
    found = history(
        recorded("produced", values, kind), recorded("lag", [0] * 6), timezone="Asia/Kolkata"
    )
    assert found.produced.tolist() == STEADY
    assert words in said(found)


@pytest.mark.parametrize("measures", ["produced consumed", "consumed lag", "produced consumed lag"])
def test_messages_that_a_rewind_brings_back_are_work_to_do_again(measures):
    time_series = {
        "produced": recorded("produced", np.add(STEADY, 1000), "offset"),
        "consumed": recorded("consumed", [1000, 1100, 1200, 300, 400, 500], "offset"),
        "lag": recorded("lag", [0, 0, 0, 1000, 1000, 1000]),
    }
    found = history(*map(time_series.get, measures.split()))
    assert (found.lag[-1], found.consumed.tolist()) == (1000, STEADY)
    assert "consumed was rewound" in said(found)


def test_a_missing_partition_is_never_zero():
    came, first = recorded("produced", STEADY, "offset"), recorded("lag", [1] * 6, partition=0)
    hole = recorded("lag", [10, 20, NAN, 40, 50, 60], partition=1)
    bridged = history(came, first, hole)
    assert bridged.lag.tolist() == [11, 21, 31, 41, 51, 61]
    assert "lag (partition 1) skips some rows" in said(bridged)
    assert history(came, first, hole, stale_after=15).lag.tolist() == [11, 21, 41, 51, 61]
    ended = history(came, first, recorded("lag", [10, 20, 30], partition=1))
    assert ended.lag.tolist() == [11, 21, 31, 1, 1, 1]
    assert "nothing of lag (partition 1) after 1970-01-01 00:00:20" in said(ended)
    absent = history(came, first, recorded("lag", [1] * 6, partition=2))
    assert (absent.partitions, "such as 1, are in no row" in said(absent)) == (3, True)
    assert "hardly any row" in said(history(came, first, recorded("lag", [NAN] * 6, partition=1)))
    with pytest.raises(InvalidInputError, match=r"no two times.*produced is missing"):
        history(recorded("produced", STEADY[:3], "offset"), recorded("lag", [NAN] * 3 + [1] * 3))
    stray = history(came, first, recorded("lag", [7], topic="paymnets", partition=0))
    assert (set(stray.lag), "paymnets" in said(stray)) == ({1}, True)


def test_two_exporters_count_once_and_two_pods_add_up():
    def twice(*described, **labels):
        return [recorded(*described, reporter=name, **labels) for name in "ab"]

    found = history(
        *twice("lag", [7] * 6, partition=0),
        *twice("produced", STEADY, "offset", partition=0),
        *twice("consumers", [4] * 6),
        *twice("downstream", [0.1] * 6),
        recorded("shed", [0, 1, 2], "counter", reporter="old pod"),
        recorded("shed", [NAN, NAN, 0, 5, 10, 15], "counter", reporter="new pod"),
    )
    assert (set(found.lag), set(found.consumers), set(found.downstream)) == ({7}, {4}, {0.1})
    assert (found.produced.tolist(), found.shed.tolist()) == (STEADY, [0, 1, 2, 7, 12, 17])
    assert found.diagnostics == ()


def test_one_exporter_may_take_over_from_another():
    offsets = [[0, 100, 200], [NAN, NAN, NAN, 300, 400, 500]]
    reports = [
        recorded("produced", it, "offset", reporter=str(at)) for at, it in enumerate(offsets)
    ]
    assert history(*reports, recorded("lag", [0] * 6)).produced.tolist() == STEADY


def test_reporters_that_disagree_and_gaps_are_named():
    times = [0, 10, 20, 30, 500, 510]
    lags = [recorded("lag", [size] * 6, times=times, reporter=str(size)) for size in (1, 9)]
    found = history(
        recorded("produced", [1] * 6, "rate", times), *lags, recorded("shed", [0, 5], "counter")
    )
    assert (found.produced[-1], found.shed[-1]) == (510, 5)
    for words in ("report lag differently", "1 gap. The longest lasts 470 s", "rows lack shed"):
        assert words in said(found)


def test_partitions_that_are_read_a_moment_apart_share_a_row():
    lags = [
        recorded("lag", [5] * 6, times=[10 * row + at / 10 for row in range(6)], partition=at)
        for at in range(4)
    ]
    assert history(recorded("produced", STEADY, "offset"), *lags).lag.tolist() == [20] * 6


def test_shares_come_from_what_each_partition_was_sent():
    found = history(
        *(recorded("consumed", STEADY, "offset", partition=at) for at in (0, 1)),
        recorded("lag", [0] * 6, partition=0),
        recorded("lag", np.multiply(STEADY, 2), partition=1),
    )
    assert found.shares.tolist() == [0.25, 0.75]


def test_each_group_takes_the_end_offsets_of_its_own_topics():
    ends = [
        recorded("produced", np.multiply(STEADY, size), "offset", topic=topic)
        for size, topic in ((1, "x"), (3, "y"))
    ]

    def of(group, measure="lag", kind="level", **labels):
        return recorded(measure, [0] * 6, kind, series={"group": group}, **labels)

    time_series = [
        *ends,
        of("a", topic="x"),
        of("b", topic="y"),
        of("c"),
        of("d"),
        of("d", "consumed", "offset"),
        of("e", topic="z"),
    ]
    found = histories(*time_series)
    assert [each.produced[-1] for each in found] == [500, 1500, 2000, 0]
    assert "all are added up" in said(found[2])
    assert "1 of the 5 series can't be used: rec group=e has only lag" in said(found[0])
    assert history(*time_series, group="b").series == {"group": "b"}
    with pytest.raises(InvalidInputError, match="no group 'f', only 'a', 'b'"):
        histories(*time_series, group="f")


def test_files_join_only_when_they_hold_other_things_about_the_same_time():
    def file(name, measure, start=0):
        return Recorded(Origin(name), [recorded(measure, [1, 2], times=[start, start + 10])])

    files = [
        file("a", "lag"),
        file("b", "lag"),
        file("c", "produced", 99),
        file("d", "produced", 5),
    ]
    assert [each.origin.name for each in joined(files)] == ["a + d", "b", "c"]
