"""Files and streams that hold many series, and files as other tools save them."""

import json
import tomllib

import numpy as np
import pytest

from aepo.adapters.environments.rail.telemetry import translator
from aepo.adapters.environments.rail.telemetry.mapping import mapping_from_document
from aepo.adapters.environments.rail.telemetry.mapping_draft import draft_mapping
from aepo.adapters.environments.rail.telemetry.tables import PipeSource, read_recording
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.sources.tables.records import Records
from aepo.adapters.sources.tables.rows import Rows
from aepo.domain.errors import InvalidInputError

LAG, P99 = 4, 6
T0, T1, T2 = "2026-03-01 10:00:00", "2026-03-01 10:00:30", "2026-03-01 10:01:00"
START = 1772359200
LONG = f"time,partition,lag\n{T0},0,3500\n{T0},1,20\n{T1},0,3600\n"


def mapping(lag="lag", p99=None, **settings):
    signals = {"kafka_lag": {"from": lag}} | ({"rolling_p99": {"from": p99}} if p99 else {})
    return mapping_from_document({"signals": signals, **settings}, VOCABULARY)


def encoded(content):
    return [content.encode() if isinstance(content, str) else content]


def read(content, *fields, **settings):
    return read_recording(encoded(content), "f", mapping(*fields, **settings))


def draft(content):
    return tomllib.loads(draft_mapping(encoded(content), "f"))


def read_as_drafted(content):
    return read_recording(encoded(content), "f", mapping_from_document(draft(content), VOCABULARY))


def lags(found):
    return [None if np.isnan(it) else it for it in found.values[:, LAG].tolist()]


def test_a_long_files_partitions_add_up_and_a_missing_one_keeps_its_value_and_its_age():
    found = read(LONG)
    assert lags(found) == [3520, 3620]
    assert found.sampled[:, LAG].tolist() == [START, START]
    assert "'partition=1'" in found.warnings[1][0]
    assert "'partition'" in found.notes[0]


def test_a_pipe_gives_the_totals_that_the_file_gives():
    batches = PipeSource(encoded(LONG), "stdin", mapping()).batches()
    assert [lag for batch in batches for lag in lags(batch)] == [3520, 3620]


def test_a_stream_keeps_consumer_groups_apart_and_gives_up_waiting_in_a_silence(monkeypatch):
    translate = translator.Translator(mapping(), live=True)
    records = [
        {"time": 5, "labels": {"group": group, "partition": part}, "lag": lag}
        for group, part, lag in [("a", 0, 1), ("b", 0, 100), ("a", 1, 2), ("b", 1, 200)]
    ]
    assert not translate(Rows("wxyz", Records(records), {})).ids
    monkeypatch.setattr(translator, "_QUIET_SECONDS", -1)
    found = translate(Rows([], Records([]), {}))
    assert (lags(found), found.keys) == ([3, 300], ["labels.group=a", "labels.group=b"])


@pytest.mark.parametrize(
    "content",
    [
        f"time,partition,lag\n{T0},0,10\n{T1},0,30\n{T0},1,5000\n{T1},1,40\n",
        f"time,partition,lag\n{T1},1,40\n{T1},0,30\n{T0},1,5000\n{T0},0,10\n{T0},Total,5010\n",
        f"time,topic,partition,lag\n{T0},a,0,10\n{T0},b,0,5000\n{T1},a,0,30\n{T1},b,0,40\n",
        "time,instance,partition,lag\n"
        + "".join(
            f"{T0},{it},0,10\n{T0},{it},1,5000\n{T1},{it},0,30\n{T1},{it},1,40\n" for it in "ab"
        ),
        f"Time,lag partition 0,lag partition 1\n{T0},10,5000\n{T1},30,40\n",
        f"Time,payments-0,payments-1\n{T0},10,5000\n{T1},30,40\n",
        f"Time,kafka_lag,kafka_lag\n{T0},10,5000\n{T1},30,40\n",
        f"Time,lag total,lag 0,lag 1,lag 1 seconds\n{T0},5010,10,5000,3\n{T1},70,30,40,3\n",
        'Time;lag{partition="0",pod="a"};lag{partition="0",pod="b"};lag{partition="1",pod="a"}\n'
        f"{T0};10;10;5000\n{T1};30;;40\n",
        'Time;lag{group="a",partition="0"};lag{group="a",partition="1"};'
        f'lag{{group="b",partition="0"}}\n{T0};10;5000;7\n{T1};30;40;7\n',
        f'{{"time": "{T0}", "lag": {{"0": 10, "1": 5000}}}}\n'
        f'{{"time": "{T1}", "lag": {{"0": 30, "1": 40}}}}\n',
        f"Time,consumer lag in time,consumer lag\n{T0},3,5010\n{T1},4,70\n",
        f"Zeit,lag alerts firing,consumer_lag_seconds,backlog\n{T0},1,3,5010\n{T1},0,4,70\n",
        f"Time,lag high,lag now\n{T0},1,5010\n{T1},0,70\n",
        "Id,m1\nStatusCode,Complete\nMessages,\nFull label,AWS/Kafka SumOffsetLag\n"
        "Label,SumOffsetLag\n2026/03/01 10:00:00,5010\n2026/03/01 10:00:30,70\n",
        f"{T0},5010\n{T1},70\n",
        f"{START};5010\n{START + 30};70\n",
        f"timestamp,value\n{T0},5010\n{T1},70\n",
        f"Time,lag,Time,p99\n{T0},5010,{T0},1\n{T1},70,{T1},2\n",
        f"Time,lag\n{T0},5010\nTime,lag\n{T1},70\n",
        f"Time;lag;p99\n{T0};5\xa0010;9 µs\n{T1};70;8 µs\n".encode("windows-1252"),
    ],
)
def test_a_draft_reads_one_incident_however_it_was_saved(content):
    found = read_as_drafted(content)
    assert (lags(found), found.times.tolist()) == ([5010, 70], [START, START + 30])


def test_a_total_is_unknown_until_every_series_has_reported():
    found = read(f"time,a-0,a-1\n{T0},10,\n{T1},10,5000\n{T2},20,-1\n", "a-*")
    assert lags(found) == [None, 5010, 5020]
    assert "total is unknown" in found.warnings[0][0]


def test_a_draft_does_not_drop_a_partition_that_never_reported():
    found = read_as_drafted(f"time,lag 0,lag 1,lag 2\n{T0},10,5000,\n")
    assert lags(found) == [None]
    assert "'lag 2'" in found.warnings[0][0]


def test_a_label_that_is_missing_makes_no_new_series():
    found = read(f"time,partition,lag\n{T0},0,1\n{T0},1,2\n{T1},0.0,3\n{T1},NaN,900\n")
    assert lags(found) == [3, 5]


def test_a_measure_that_does_not_add_up_takes_the_highest_series():
    found = read(f"time,partition,lag,p99\n{T0},0,1,900\n{T0},1,2,30\n", "lag", "p99")
    assert found.values[:, [LAG, P99]].tolist() == [[3, 900]]
    assert read("lag,p99,p99\n1,2,3\n", "lag", "p99").values[0, P99] == 3


@pytest.mark.parametrize("label", ["consumergroup", "region", "metric", "instance"])
def test_another_label_is_named_until_the_mapping_says_what_to_do(label):
    content = LONG.replace("partition", label)
    with pytest.raises(InvalidInputError, match=f"told apart by '{label}'"):
        read(content)
    assert lags(read(content, only={label: 0})) == [3500, 3600]
    assert lags(read(content, add_up=[label])) == [3520, 3620]
    assert lags(read(content, add_up=[])) == [3500, 20, 3600]
    batches = PipeSource(encoded(content), "stdin", mapping()).batches()
    assert [label in note for batch in batches for note in batch.notes] == [True]


def test_repeated_times_that_no_label_tells_apart_stay_as_they_are():
    content = f"time,id,cpu,topic,lag\n{T0},1,0.5,a,3500\n{T0},2,0.7,a,20\n{T1},3,0.1,a,3600\n"
    assert lags(read(content)) == [3500, 20, 3600]


def test_a_mapping_of_one_partition_keeps_its_meaning_and_is_told_of_the_others():
    found = read(f"time,lag 0,lag 1\n{T0},10,5000\n", "lag 0")
    assert lags(found) == [10]
    assert "'lag 1'" in found.notes[0]


@pytest.mark.parametrize("name", ["consumer lag in time", "kafka_lag_seconds", "EstimatedTimeLag"])
def test_a_lag_in_time_is_never_a_count(name):
    assert draft(f"Time,{name}\n{T0},3\n")["signals"] == {"kafka_lag": {}}
    with pytest.raises(InvalidInputError, match="length of time"):
        mapping(name)


def test_cloudwatch_keeps_its_times_under_any_of_its_names_and_says_when_it_is_partial():
    content = f"Id,m1\nStatusCode,PartialData\nMessages,\nFull label,AWS lag\nLabel,lag\n{T0},7\n"
    for name in ("lag", "AWS lag"):
        found = read(content, name)
        assert (lags(found), found.times.tolist(), found.skipped) == ([7], [START], {})
        assert "PartialData" in found.notes[0]


def test_times_that_were_not_read_are_pointed_out():
    assert "'Zeit'" in read(f"Zeit,lag\n{T0},1\n").notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{T0},5010\n", "no header"),
        (f"Time,lag\n{T0},5010\nTime,p99\n{T0},2\n", "f:3: a second table .* joined by time"),
        (f"Time,lag\n{T0},5010\nTime,lag\n{T0},2\n", "several tables .* joined by time"),
        (f"Time,lag,Time,p99\n{T0},5010,{T1},1\n", "times that differ"),
        ("lag\n9\n481\xa0532\n".encode("windows-1252"), 'f:3: .* encoding = "windows-1252"'),
        ("Rückstand\n9\n".encode("windows-1252"), 'encoding = "windows-1252"'),
    ],
)
def test_what_cannot_be_read_says_what_to_do(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_dashboard_holds_no_readings(indent):
    dashboard = json.dumps({"panels": [{"title": "lag"}], "time": {"to": "now"}}, indent=indent)
    for attempt in (read, draft):
        with pytest.raises(InvalidInputError, match="holds no readings"):
            attempt(dashboard)
