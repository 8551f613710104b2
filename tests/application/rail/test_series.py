import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aepo.application.rail.shadow import recording, series
from aepo.application.rail.shadow.series import SeriesCombiner, SeriesRows
from aepo.application.recordings.readings.ports import Expectations, Readings
from aepo.application.recordings.readings.vocabulary import Measure
from aepo.domain.errors import InvalidInputError

MEASURES = [Measure("lag", required=True, adds_up=True), Measure("wait")]
NAN = float("nan")


def long(rows):
    """Each row is a time, a series, a lag and perhaps a wait."""
    table = np.array([(time, *values, NAN)[:3] for time, _, *values in rows], float).reshape(-1, 3)
    ids = [str(at) for at in range(len(rows))]
    readings = Readings(ids, table[:, 0], table[:, 1:], np.full((len(rows), 1), -1))
    return SeriesRows(readings, [row[1] for row in rows])


def whole(*batches):
    combiner = SeriesCombiner(MEASURES, 100)
    return recording.collect_series("f", Expectations(frozenset()), batches, combiner)


def streamed(rows, size=1):
    combiner = SeriesCombiner(MEASURES, 100)
    found = [combiner.stream(long(rows[at : at + size])) for at in range(0, len(rows), size)]
    return [*found, combiner.stream(long([]), flush=True)]


def totals(batches):
    return [lag for batch in batches for lag in batch.values[:, 0].tolist()]


@given(
    st.lists(st.tuples(*[st.integers(0, 10**6)] * 3), min_size=1), st.integers(1, 7), st.randoms()
)
def test_long_wide_shuffled_doubled_and_streamed_rows_give_the_same_totals(table, size, random):
    rows = [(t, f"p{p}", lag) for t, lags in enumerate(table) for p, lag in enumerate(lags)]
    blank = long([(t, "", NAN) for t in range(len(table))]).readings
    columns = {
        (0, f"p{p}"): np.array(lags, float) for p, lags in enumerate(zip(*table, strict=True))
    }
    doubled = [row for row in rows for _ in range(2)]
    expected = list(map(sum, table))
    assert totals(streamed(rows, size)) == totals(streamed(doubled, size)) == expected
    random.shuffle(doubled)
    assert totals([whole(long(doubled))]) == expected
    assert totals([whole(SeriesRows(blank, None, columns))]) == expected


def test_a_series_that_stops_ages_the_total_and_leaves_the_highest_once_stale():
    found = whole(long([(0, "a", 1, 5), (0, "b", 900, 70), (50, "a", 2, 5), (500, "a", 3, 6)]))
    assert found.values.tolist() == [[901, 70], [902, 70], [903, 6]]
    assert found.sampled[:, 0].tolist() == [0, 0, 0]


def test_without_times_a_reading_ends_when_a_series_repeats_and_nothing_stands_in():
    found = whole(long([(NAN, "a", 1), (NAN, "b", 2), (NAN, "a", 3)]))
    np.testing.assert_array_equal(found.values[:, 0], [3, NAN])


def test_a_stream_warns_of_a_new_series_and_leaves_out_a_row_of_none():
    found = streamed([(0, "", 9), (1, "a", 1), (2, "a", 1), (3, "b", 5), (3, "", 6), (3, "a", 1)])
    assert totals(found) == [9, 1, 1, 6]
    new, unlabelled = found[-2].warnings[0]
    assert ("new series" in new, "left out" in unlabelled) == (True, True)


def test_a_stream_with_no_series_passes_untouched():
    rows = long([(0, "", 1)])._replace(series=None)
    assert SeriesCombiner(MEASURES, 100).stream(rows) is rows.readings


def test_too_many_series_give_no_total(monkeypatch):
    rows = [(0, name, 1) for name in "abc"]
    for module in (series, recording):
        monkeypatch.setattr(module, "MAX_SERIES", 2)
    with pytest.raises(InvalidInputError, match="over 2 series"):
        whole(long(rows))
    assert np.isnan(totals(streamed(rows))).tolist() == [True]


def test_a_silent_system_stops_waiting_once_it_is_stale():
    def of(system, time):
        rows = long([(time, "p0", 1)])
        return rows._replace(readings=rows.readings._replace(keys=[system], ids=[system]))

    combiner = SeriesCombiner(MEASURES, 100)
    combiner.stream(of("a", 0))
    assert (combiner.stream(of("b", 50)).ids, [*combiner.waiting_ids()]) == ([], ["a", "b"])
    assert (combiner.stream(of("c", 101)).ids, [*combiner.waiting_ids()]) == (["a"], ["b", "c"])
