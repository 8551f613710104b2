import io
import re
import tomllib
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from telemetry import interpreted_what_if

from aepo.adapters.environments.rail.compiled_what_if import CompiledWhatIf
from aepo.adapters.environments.rail.telemetry.mapping import (
    TelemetryMapping,
    mapping_from_document,
    read_mapping,
)
from aepo.adapters.environments.rail.telemetry.mapping_draft import draft_mapping
from aepo.adapters.environments.rail.telemetry.tables import PipeSource, read_recording
from aepo.adapters.environments.rail.telemetry.translator import Translator
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.sources.kafka.client import parse_address
from aepo.adapters.sources.kafka.properties import read_properties
from aepo.adapters.sources.tables.records import Records
from aepo.adapters.sources.tables.rows import Rows
from aepo.adapters.storage.advice_file import appending_to
from aepo.domain.environments.rail.decisions import ALL_DECISIONS
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.errors import InvalidInputError

SIGNALS = {"kafka_lag": {"from": "queue.lag", "critical": 80_000}, "rolling_p99": {"from": "p99"}}
NOON = datetime.fromisoformat("2026-05-20T12:00:00Z").timestamp()


def read(content, signals=SIGNALS, **settings):
    content = content.encode() if isinstance(content, str) else content
    chunks = [content[at : at + 7] for at in range(0, len(content), 7)]
    return read_recording(
        chunks, "f", mapping_from_document({"signals": signals, **settings}, VOCABULARY)
    )


@pytest.mark.parametrize(
    "content",
    [
        "time,queue.lag,p99\n2026-05-20T12:00:00Z,2000,7.5\n2026-05-20T12:01:00Z,30000,1500",
        "\ufeffsep=;\r\nTime;queue.lag;p99\r\n1779278400000;2.000;7,5\r\n1779278460000;30000;1500\r\n",
        '"time"\t"queue.lag "\tp99\n2026-05-20 12:00\t2000\t7.5\n1779278460\t3e4\t1500'.encode(
            "utf-16"
        ),
        "time;queue.lag;p99\n46162,5;2000;7,5\n46162,5006944;30000;1500",
        "time,queue.lag,p99\n202605201200,2000,7.5\n20260520120100,30000,1500",
        "time,queue.lag,p99\nWed May 20 2026 17:30:00 GMT+0530 (India Standard Time),2000,7.5\n"
        "2026-05-20 07:01 UTC-05:00,30000,1500",
        "time,queue.lag,p99\n2026-05-20 17:30 +0530 IST,2e3,7.5\n20 May 2026 15:01 GMT+3,3e4,1500",
        'g": 1}, "p99": 2}\n{"ts": 1779278400, "queue.lag": 2000, "p99": 7.5}\n'
        '{"time": 1779278460, "queue.lag": 30000, "p99": 1500}',
        "ts,queue.lag,p99\r5/20/2026 12:00 PM,2 K,7.5 ms\r5/20/2026 12:01 PM,30k,1.5 s\r",
        'queue.lag\n\nP99, Queue.Lag, TIME\nms,,\n"1,500.0","30,000",20.05.2026 12:01\n,,\n'
        "7.5,2000,20 May 2026 17:30 +0530\n9,9,Total\n",
        '{"time": 1779278400, "queue": {"lag": 2000}, "p99": 7.5}\n\n[1]\n{"other": 1}\n'
        '{"Time": "2026-05-20T12:01:00+00:00", "queue": {"Lag": "30000"}, "P99": "1.5s"}\n{"ti',
    ],
)
def test_one_recording_saved_in_many_ways(content):
    found = read(content)
    assert found.times.tolist() == [NOON, NOON + 60]
    assert found.values[:, [4, 6]].tolist() == [[100, 7.5], [1500, 1500]]


@pytest.mark.parametrize("cell", ["", "NaN", "null", "undefined", "+Inf", "-1", "-1001", "1e999"])
def test_a_missing_value_is_not_a_number(cell):
    found = read(f"queue.lag,p99\n{cell},1\n")
    assert np.isnan(found.values[0, 4])
    assert not found.warnings


@pytest.mark.parametrize("cell", ['"#DIV/0!"', '"about 5"', '"5 ms"', "true", "[1]", '"."'])
def test_an_unreadable_cell_is_missing_and_named(cell):
    found = read(f'{{"queue.lag": {cell}, "p99": 1}}')
    assert np.isnan(found.values[0, 4])
    assert re.fullmatch("cannot read .* in 'queue.lag'", found.warnings[0][0])


def test_broken_rows_are_counted():
    found = read("queue.lag,p99\n1,2\n3\n1,2,5\n9")
    assert found.skipped == {"more cells than the header has": 1, "the end cut off": 1}
    assert len(found.times) == 2


@pytest.mark.parametrize(
    ("row", "setting", "lag", "time"),
    [
        ("1779278400;1,200;1", {"decimal": "."}, 60, NOON),
        ("1779278400;1.200;1", {"decimal": ","}, 60, NOON),
        ("05/06/2026 12:00;20;1", {"day_first": True}, 1, NOON + 16 * 86_400),
        ("2026-05-20 17:30 IST;20;1", {"timezone": "Asia/Kolkata"}, 1, NOON),
    ],
)
def test_an_ambiguous_cell_stops_until_the_mapping_settles_it(row, setting, lag, time):
    content = f"time;queue.lag;p99\n{row}\n"
    with pytest.raises(InvalidInputError, match=f"f:2: .*{next(iter(setting))} = "):
        read(content)
    found = read(content, **setting)
    assert (found.values[0, 4], found.times[0]) == (lag, time)


def test_the_hour_that_comes_twice_stays_in_order():
    rows = (f"2026-11-01 {time},0,1" for time in ("01:10", "01:30", "01:50", "01:10", "01:30"))
    found = read("\n".join(["time,queue.lag,p99", *rows]), timezone="America/New_York")
    assert set(np.diff(found.times)) == {1200}


def test_units_scales_constants_words_and_logged_actions():
    signals = {
        "kafka_lag": {"from": "a"},
        "rolling_p99": {"from": "b", "unit": "s", "critical": 2},
        "risk_score": {"from": "c", "unit": "fraction"},
        "db_connection_pool": {"from": "a", "scale": 2},
        "bank_api_status": {"from": "d"},
        "merchant_tier": {"constant": 1},
    }
    content = "a,b,c,d,e\n10,1,0.4,Down,circuit_breaker\n10,500 ms,40%,1,7\n"
    found = read(content, signals, actions={"infra_routing": {"from": "e"}})
    assert found.values[:, [1, 6, 7, 8, 9]].tolist() == [[40, 400, 20, 2, 1], [40, 200, 20, 1, 1]]
    assert found.actions[:, 2].tolist() == [2, -1]
    assert list(found.warnings) == [1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("queue.lag,p99\n", "no readings"),
        ("time,queue.lag,p98\n1,2,3\n", "no field 'p99', only 'time', 'queue.lag', 'p98'"),
        ('{"queue": {"lag": 1}}', "no field 'p99', only 'queue.lag'"),
        ('queue.lag,p99\n1,"2\n3,4\n', "f:2: .* stray quotation mark"),
        ('[\n{"p99": 1}]', "JSON array"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"PK\x03\x04\0\0", "not text"),
    ],
)
def test_a_bad_file_gets_its_cause(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({}, "empty"),
        ({"signals": {"rolling_p99": {"from": "x"}}}, "kafka_lag is required"),
        ({"signals": {"kafka_lags": {}}}, "did you mean kafka_lag"),
        ({"signals": {"kafka_lag": {"form": "x"}}}, "kafka_lag.form: unknown key"),
        ({"signals": {"kafka_lag": {"from": "x", "critical": 0}}}, "critical"),
        ({"signals": {"kafka_lag": {"from": "x", "constant": 1}}}, "either a constant"),
        ({"signals": SIGNALS | {"rolling_p99": {"from": "x", "unit": "kg"}}}, "one of ns, us, ms"),
        ({"signals": SIGNALS | {"risk_score": {"from": "x", "critical": 1}}}, "use scale"),
        ({"actions": {"infra_routing": {}}}, "from or query"),
        ({"stale_after": 15}, 'stale_after: .* "15m"'),
        ({"timezone": "../Mars"}, "timezone: give a name"),
        ({"encoding": "runes"}, "encoding: give a name"),
        ({"version": 2}, "version"),
    ],
)
def test_a_bad_mapping_gets_its_key(document, cause):
    with pytest.raises(InvalidInputError, match=cause):
        mapping_from_document(document, VOCABULARY)


def test_a_stored_mapping_still_opens():
    mapping = read_mapping(Path(__file__).parents[2] / "stored/mapping-v1.toml", VOCABULARY)
    assert (mapping.stale_after, mapping.source("kafka_lag").scale) == (90, 0.02)


def test_a_draft_is_a_mapping_that_reads_its_file():
    content = b'Lag report\nTimestamp;consumerLag;"p99 ""latency"" (s)";x\n1779278400;5;0,25;1\n'
    document = tomllib.loads(draft_mapping([content], "f"))
    found = read_recording([content], "f", mapping_from_document(document, VOCABULARY))
    assert (found.times[0], *found.values[0, [4, 6]]) == (NOON, 5, 250)


def test_a_draft_avoids_the_usual_traps():
    content = b'Date,Timestamp,lag a,lag b,risk,up{job="bank"}\n2026-05-20,1779278400,1,2,0.9,1\n'
    text = draft_mapping([content], "f")
    document = tomllib.loads(text)
    assert document["time"] == "Timestamp"
    assert document["signals"] == {
        "kafka_lag": {"from": "lag a"},
        "risk_score": {"from": "risk", "unit": "fraction"},
    }
    assert "not added to it: 'lag b'" in text


def test_one_odd_message_does_not_change_how_a_stream_is_read():
    translate = Translator(TelemetryMapping(vocabulary=VOCABULARY), live=True)

    def one(time, lag):
        found = translate(Rows(["id"], Records([{"time": time, "kafka_lag": lag}]), {}))
        return [*found.times, *found.values[:, 4]]

    assert one(46162.5, "1,5") == [NOON, 1.5]
    assert one(NOON, "1.250") == [NOON, 1.25]
    assert one("20/05/2026 12:00", 1) == one("05/20/2026 12:00", 1) == [NOON, 1]


def test_a_pipe_survives_a_stray_quotation_mark_and_an_endless_line():
    chunks = [b'time,kafka_lag\n1,"2\n3,4\n', *[b"x" * 2**16] * 40, b"\n5,6\n"]
    batches = list(PipeSource(chunks, "stdin", TelemetryMapping(vocabulary=VOCABULARY)).batches())
    assert [each for batch in batches for each in batch.ids] == ["stdin:3", "stdin:5"]
    assert sum(batch.skipped["no valid CSV"] for batch in batches) == 2


def test_a_pipe_keeps_its_order_and_survives_an_ambiguous_cell():
    lines = io.BytesIO(b'time,kafka_lag\n60,1\n30,"1,000"\n1/2/2026,3\n')
    batches = list(PipeSource(lines, "stdin", TelemetryMapping(vocabulary=VOCABULARY)).batches())
    assert [each for batch in batches for each in batch.ids] == ["stdin:2", "stdin:3"]
    assert sum(sum(batch.skipped.values()) for batch in batches) == 1


@pytest.mark.parametrize(
    ("before", "kept"),
    [(b'{"id":1}\n{"id":"to', b'{"id":1}\n'), (b'{"i', b""), (b"my notes", b"my notes\n")],
)
def test_appending_cuts_only_our_own_torn_line(tmp_path, before, kept):
    (path := tmp_path / "advice.jsonl").write_bytes(before)
    with appending_to(path) as sink:
        sink.write([{"id": 2}])
    assert path.read_bytes() == kept + b'{"id":2}\n'


def test_kafka_addresses_and_settings_never_echo_a_secret(tmp_path):
    assert parse_address("kafka://a:1,b:2/lag?group=g") == ("a:1,b:2", "lag", "g")
    (path := tmp_path / "kafka.properties").write_text("# SASL\n sasl.password = 5%=x#\n")
    assert read_properties(path) == {"sasl.password": "5%=x#"}
    path.write_text("sasl.password hunter2\n")
    for attempt in (lambda: read_properties(path), lambda: parse_address("kafka://u:hunter2@h/t")):
        with pytest.raises(InvalidInputError) as error:
            attempt()
        assert "hunter2" not in str(error.value)


def test_compiled_what_ifs_equal_interpreted_ones():
    generator = np.random.default_rng(0)
    signals = generator.random((50, 10)) * np.array(FULL_SCALE._replace(kafka_lag=4500))
    actions = np.array(ALL_DECISIONS)[generator.integers(216, size=(50, 4))]
    compiled = CompiledWhatIf(PRICED_RULES)(signals, actions)
    np.testing.assert_array_equal(compiled, interpreted_what_if(signals, actions))
