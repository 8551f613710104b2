"""Mapping version 2 on real files, metrics servers and a broker."""

import csv
import json
from contextlib import closing
from pathlib import Path
from time import time as now

import pytest
from exporter import ROWS, assert_is_switch, exporter_samples, series_name
from metrics_server import KINDS, MetricsServer
from real_kafka import dead_address

from aepo import AepoError, InvalidInputError
from aepo.adapters.sources.opening import read_histories
from aepo.application.recordings.request import ReadRequest

STORED = Path(__file__).parents[2] / "stored"
PLAIN = "time,end_offset,lag,members\n1790000000,50,5,2\n1790000010,150,25,3\n"
MAPPED = 'version = 2\n[measures]\nproduced = {from = "in", kind = "rate"}\nlag = {from = "p*"}\n'


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*sources, mapping=None, **request):
    if mapping and "\n" in str(mapping):
        Path("mapping.toml").write_text(mapping)
        mapping = "mapping.toml"
    return read_histories(ReadRequest(sources, mapping and Path(mapping), **request))


def saved(text, name="rec.csv"):
    Path(name).write_text(text)
    return name


def table(name, rows):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(key for row in rows for key in row))
        writer.writeheader()
        writer.writerows(rows)
    return name


def wide(name, samples):
    rows = {}
    for metric, labels, value, time in samples:
        rows.setdefault(time, {"Time": time * 1000})[series_name(metric, labels)] = value
    return table(name, list(rows.values()))


def long_records():
    return [
        {"time": time, "__name__": metric, **labels, "value": value}
        for metric, labels, value, time in exporter_samples()
    ]


def twice_reported():
    return [
        (metric, {**labels, "instance": where, "namespace": where}, value, time)
        for metric, labels, value, time in exporter_samples()
        for where in "ab"
    ]


def a_panel_a_file():
    samples = list(exporter_samples())
    return [
        wide(f"{metric}.csv", [it for it in samples if it[0] == metric])
        for metric in {it[0] for it in samples}
    ]


def a_column_a_metric():
    return [
        {"time": time, **labels, metric: value}
        for metric, labels, value, time in exporter_samples()
    ]


EXPORTS = {
    "wide": lambda: [wide("rec.csv", exporter_samples())],
    "two exporters": lambda: [wide("rec.csv", twice_reported())],
    "a panel a file": a_panel_a_file,
    "long": lambda: [table("rec.csv", long_records()[::-1])],
    "a column a metric": lambda: [table("rec.csv", a_column_a_metric())],
    "JSON Lines": lambda: [saved("\n".join(map(json.dumps, long_records())), "rec.jsonl")],
}


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
@pytest.mark.parametrize("mapping", ["kafka-exporter", None])
def test_every_shape_of_the_exporters_metrics_gives_the_same(export, mapping):
    audit, switch = read(*export(), mapping=mapping)
    assert_is_switch(switch)
    assert (audit.produced[-1], audit.partitions) == (100 * (ROWS - 1), 1)
    assert_is_switch(*read(*export(), mapping=mapping, group="switch"))


def test_the_stored_mapping():
    text = "when;team;region;in;refused;payments-0;payments-1;bank\n" + "".join(
        f"01/02/2026 10:00:{second};pay;{region};1,5 req/s;{second};1;2;0,25\n"
        for second in ("00", "10")
        for region in "ew"
    )
    (found,) = read(saved(text), mapping=STORED / "mapping-v2.toml")
    assert (found.series, found.times[0], found.partitions) == ({"team": "pay"}, 1769920200, 2)
    last = [
        it[-1] for it in (found.produced, found.shed, found.lag, found.consumers, found.downstream)
    ]
    assert last == [30, 20, 6, 3, 0.25]


def test_plain_names_need_no_mapping_and_two_runs_stay_apart():
    first, second = read(saved(PLAIN), saved(PLAIN.replace("end_offset", "End Offset"), "b.csv"))
    assert first.produced.tolist() == second.produced.tolist() == [0, 100]


def test_totals_beside_their_parts_are_not_counted_twice_and_bad_cells_are_named():
    rows = [
        f"{1790000000 + at},{part},{at},{lag}"
        for at in range(3)
        for part, lag in ((0, 1), (1, 2), ("Total", 3))
    ]
    text = "\n".join(["time,partition,end_offset,lag", *rows, "soon,0,1,1", "1790000003,0,3,many"])
    (found,) = read(saved(text))
    assert found.lag.tolist() == [3, 3, 3]
    assert "1 with no readable time" in str(found.diagnostics[0])
    assert "'soon' in 'time' at rec.csv:11" in str(found.diagnostics[1])


@pytest.mark.parametrize(
    ("text", "mapping", "message"),
    [
        ("time,a,b\n1,2,3", None, "needs a --mapping: .*'a', 'b'"),
        ("time,lag\n1,2\n2,3", None, "has only lag, and any two of lag, produced and"),
        ("end_offset,lag\n1,2\n2,3", None, "no column 'time'"),
        ("time,end_offset,lag\n", None, "has no readings"),
        ("time,in,p\n01/02/2026 10:00,1,1", MAPPED, "day or the month first"),
        ("time,in\n1,1\n2,1", MAPPED, r"nothing for 'p\*', which the mapping gives for lag"),
        (
            "time,x,in,p\n1,a,1,1\n1,b,1,2\n2,a,1,1\n2,b,1,2",
            MAPPED,
            "several values of lag.*add_up",
        ),
        (
            "time,in,p\n1,1,1\n2,1,1",
            'series = ["team"]\n' + MAPPED,
            "no 'team', which series names",
        ),
        (
            PLAIN,
            MAPPED.replace("lag =", "lags ="),
            r"unknown key 'lags' in measures \(did you mean lag",
        ),
        (PLAIN, MAPPED.replace("kind", "knd"), "produced.knd: unknown key"),
        (PLAIN, MAPPED.replace(', kind = "rate"', ""), "produced needs kind"),
        (PLAIN, MAPPED.replace('"p*"', '"p*", kind = "rate"'), "lag takes no kind"),
        (PLAIN, MAPPED.replace('"p*"', '"p*", unit = "ms"'), "lag.unit must be one of"),
        (PLAIN, MAPPED.replace("2", "4"), "version: Input should be 2 or 3"),
        (PLAIN, STORED / "mapping-v1.toml", "is for the rail's shadow mode"),
    ],
)
def test_what_is_wrong_is_named(text, mapping, message):
    with pytest.raises(InvalidInputError, match=message):
        read(saved(text), mapping=mapping)


def test_the_rail_sends_a_pipelines_mapping_to_site(aepo_cli):
    run = aepo_cli("shadow", "example", "--mapping", STORED / "mapping-v2.toml")
    assert (run.code, "it needs --site" in run.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_range_of_a_metrics_server(kind, tmp_path, monkeypatch):
    # VictoriaMetrics keeps a month, so the samples move to the last hour.
    start = (int(now()) - 3600) // 15 * 15
    monkeypatch.setattr("exporter.START", start)
    samples = sorted(
        ((series_name(*it[:2]), *it[2:]) for it in twice_reported()), key=lambda it: it[0]
    )
    with closing(MetricsServer(kind, tmp_path, samples)) as server:
        # The range goes on past the last scrape, where a dead series repeats its last value.
        span = {"start": str(start), "end": str(start + 400)}
        assert_is_switch(read(server.url, mapping="kafka-exporter", **span)[1])
        assert_is_switch(*read(server.url, mapping="kafka-exporter", group="switch", **span))
        with pytest.raises(InvalidInputError, match="none of that group"):
            read(server.url, group='"} or up{a="', **span)
        own = """version = 2
        measures.lag.query = 'sum(kafka_consumergroup_lag{topic="payments", instance="a"})'
        measures.produced = {query = "vector(40)", kind = "rate"}"""
        (found,) = read(server.url, mapping=own, start=str(start), end=str(start + 60))
        assert (found.lag[-1], found.produced[-1]) == (120, 2400)


@pytest.mark.slow
def test_a_topic_is_read_to_its_end_each_time(kafka, monkeypatch):
    topic, config = kafka.topic("offsets"), Path(kafka.login("rail")[1])
    for number, record in enumerate(long_records()):
        sent = record.pop("time") * 1000
        kafka.producer.produce(topic, json.dumps(record), str(number), timestamp=sent)
    assert kafka.producer.flush(30) == 0
    for _ in range(2):
        assert_is_switch(*read(f"{kafka.url}/{topic}", group="switch", kafka_config=config))
    for login, cause in (
        (kafka.login("sre"), "(?i)authorization failed"),
        (kafka.login("rail", {"sasl.password": "wrong"}), "refused the login"),
        (kafka.login("rail", {"ssl.ca.location": None}), "certificate is not trusted"),
    ):
        with pytest.raises(AepoError, match=cause):
            read(f"{kafka.url}/{topic}", kafka_config=Path(login[1]))
    monkeypatch.setattr("aepo.adapters.sources.kafka.whole_topic.PATIENCE_SECONDS", 1.0)
    with dead_address() as address, pytest.raises(AepoError, match="no broker answers"):
        read(f"kafka://{address}/offsets")
