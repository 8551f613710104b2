"""Every way to name a recording gives the same history."""

import csv
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from aepo import InvalidInputError
from aepo.adapters.sources.histories import EXAMPLE
from aepo.adapters.sources.opening import follow_samples, read_histories
from aepo.application.recordings.request import ReadRequest, Upload
from aepo.application.recordings.stream.assembler import Assembler, StreamSettings

TIMES = 1_790_000_000 + np.array([0, 10, 20])
COLUMNS = {"time": TIMES, "end_offset": [50, 150, 400], "lag": np.array([5.0, 25.0, 1.125])}
ARRAYS = ("times", "produced", "lag", "shed", "consumers", "downstream", "wait")


def read(*sources, **more):
    return read_histories(ReadRequest(sources, **more))


def example_columns():
    with EXAMPLE.open(newline="") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, zip(*rows, strict=True), strict=True))


@pytest.mark.parametrize(
    "source",
    [EXAMPLE, str(EXAMPLE), Upload("mine.csv", EXAMPLE.read_bytes()), example_columns()],
    ids=["a path", "a name", "an upload", "columns"],
)
def test_the_example_however_it_is_given(source):
    (expected,), (found,) = read("example"), read(source, source)
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize(
    "times",
    [
        TIMES * 1000,
        TIMES.astype(float),
        TIMES.astype("datetime64[s]"),
        TIMES.astype("datetime64[s]").astype("datetime64[ns]"),
        TIMES.astype("datetime64[s]").tolist(),
    ],
    ids=["milliseconds", "floats", "datetime64", "nanoseconds", "datetimes"],
)
def test_arrays_with_times_of_any_type(times):
    (found,) = read(COLUMNS | {"time": times})
    assert found.times.tolist() == TIMES.tolist()
    assert (found.produced.tolist(), found.lag.tolist()) == ([0, 100, 350], [5, 25, 1.125])
    assert found.diagnostics == ()


@pytest.mark.parametrize("nothing", [None, np.nan])
def test_a_missing_value_in_an_array_is_a_hole_and_no_zero(nothing):
    (found,) = read(COLUMNS | {"members": [2, nothing, 4]})
    assert (found.consumers.tolist(), found.diagnostics) == ([2, 3, 4], ())


def test_a_mappings_encoding_and_decimal_mark_do_not_change_an_arrays_numbers():
    mapping = {"version": 2, "decimal": ",", "encoding": "utf-16"}
    (found,) = read(COLUMNS, mapping=mapping)
    assert found.lag.tolist() == [5, 25, 1.125]


def test_a_mapping_may_be_given_as_what_its_file_would_hold():
    measures = {"lag": {"from": "b"}, "produced": {"from": "a", "kind": "rate"}}
    columns = {"time": TIMES, "a": [3, 3, 3], "b": [1, 2, 3]}
    (found,) = read(columns, mapping={"version": 2, "measures": measures})
    assert (found.produced.tolist(), found.lag.tolist()) == ([0, 30, 60], [1, 2, 3])


@pytest.mark.parametrize(
    ("sources", "more", "message"),
    [
        ([], {}, "give a recording"),
        ([{}], {}, "columns has no readings|columns is empty"),
        ([[1, 2]], {}, "and not a list"),
        ([COLUMNS | {"lag": [1]}], {}, "'lag' has 1 value, and 'time' has 3"),
        ([COLUMNS | {"lag": 1}], {}, "'lag' must be a flat array"),
        ([COLUMNS | {"lag": [[1], [2, 3], []]}], {}, "'lag' must be a flat array"),
        ([COLUMNS | {"wait": TIMES.astype("timedelta64[s]")}], {}, "not timedeltas"),
        ([Path("nowhere.csv")], {}, "cannot read nowhere.csv"),
        (["me:hunter2@broker"], {}, r"me:\*\*\*@broker is no file"),
        (["example"], {"start": "2h"}, "are for a Prometheus URL"),
        (["example"], {"kafka_config": Path("a")}, "is for a kafka:// address"),
    ],
)
def test_what_is_wrong_is_named(sources, more, message):
    with pytest.raises(InvalidInputError, match=message):
        read(*sources, **more)


def test_a_followed_file_gives_what_the_whole_of_it_does():
    (history,), assembler = read("example"), Assembler(StreamSettings())
    with follow_samples(ReadRequest(["example"]), Mock()) as source:
        snapshots = [it for batch in source.batches() for _, it in assembler.take(batch, 0.0)]
    assert [it.time for it in snapshots] == history.times.tolist()
    for name in ("produced", "lag", "shed", "consumers"):
        assert [getattr(it, name) for it in snapshots] == pytest.approx(getattr(history, name))


def test_reading_a_file_loads_no_servers_client():
    program = (
        "import sys; from aepo.adapters.sources.opening import ReadRequest, read_histories;"
        "read_histories(ReadRequest(['example']));"
        "print([it for it in ('httpx2', 'confluent_kafka', 'promql_parser') if it in sys.modules])"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert run.stdout.strip() == b"[]"
