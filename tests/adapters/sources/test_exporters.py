"""Each exporter's series, with no mapping: in a file, and in a real Prometheus."""

import time
from contextlib import closing
from dataclasses import replace
from itertools import islice, takewhile
from unittest.mock import Mock

import pytest
from metrics_server import MetricsServer
from scrapes import COMMIT, LAG, START, listeners, named, pods, scrape_of, states, written

from aepo import pipeline
from aepo.adapters.sources.batches import batches_of, read_groups
from aepo.adapters.sources.opening import follow_samples, read_histories
from aepo.application.recordings.request import ReadRequest, Upload
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.monitoring.exporter_names import EXPORTERS, KAFKA_EXPORTER

BY_PARTITION = [it for it in EXPORTERS if it.lag or it.committed]
SCRAPED = [it for it in BY_PARTITION if it.name != "datadog"]
each_exporter = {"argnames": "exporter", "ids": lambda it: it.name}
BEGAN = int(time.time()) // 15 * 15 - 600


def scrapes(exporter, group="billing"):
    return [
        (it[0], scrape_of(exporter, it, group, group) | pods(1, 1, group) | listeners(it[0], group))
        for it in states()
    ]


def check(history, exporter):
    assert (history.lag.max(), len(history.topic_partitions)) == (3020, 4)
    assert history.waits.max() == pytest.approx(75, abs=2)
    assert (history.consumers[9], history.replicas[9]) == (2 if exporter.members else 1, 1)
    effort = history.busy[9], history.cpu[9], history.handled_per_s[9]
    assert (effort, history.diagnostics) == (pytest.approx((0.5, 0.5, 20)), ())


@pytest.mark.parametrize(argvalues=BY_PARTITION, **each_exporter)
def test_a_file_of_an_exporters_series_needs_no_mapping(exporter, tmp_path):
    path = written(tmp_path / "in.csv", scrapes(exporter))
    for mapping in (None, type(path)(exporter.name)):
        check(*read_histories(ReadRequest([path], mapping)), exporter)


def test_the_clients_idle_nanoseconds_serve_without_a_listeners_timer(tmp_path):
    rows = [
        (at, {k: v for k, v in row.items() if "spring" not in k})
        for at, row in scrapes(KAFKA_EXPORTER)
    ]
    (history,) = read_histories(ReadRequest([written(tmp_path / "in.csv", rows)]))
    assert (history.busy[9], history.busy_is_upper_bound) == (pytest.approx(0.75), True)


def test_confluent_clouds_records_are_those_of_a_minute(tmp_path):
    lag = named("confluent_kafka_server_consumer_lag_offsets", consumer_group_id="a", topic="t")
    row = {lag: 50, named("confluent_kafka_server_received_records", topic="t"): 600}
    (history,) = read_histories(ReadRequest([written(tmp_path / "in.csv", [(0, row), (60, row)])]))
    assert (history.group, history.produced[-1], history.waits[-1]) == ("a", 600, 5)


def test_a_mapping_or_a_manifest_pairs_a_group_with_pods_of_another_name(tmp_path):
    rows = [
        (it[0], scrape_of(KAFKA_EXPORTER, it) | pods(1, 1, "x") | pods(2, 2, "y"))
        for it in states(60)
    ]
    request = ReadRequest([written(tmp_path / "in.csv", rows)], workloads={"billing": ["shop/x"]})
    mapped = replace(request, mapping={"version": 3, "workloads": {"billing": "y"}})
    assert [read_histories(it)[0].replicas[0] for it in (request, mapped)] == [1, 2]


def test_plain_columns_of_pods_effort_and_protocol():
    rows = "".join(f"{START + it},'=a,5,{it * 20},4,2,50%,1500m,consumer\n" for it in (0, 15))
    header = "time,group,lag,end_offset,members,replicas,busy,cpu,protocol\n"
    (it,) = read_histories(ReadRequest([Upload("in.csv", (header + rows).encode())]))
    assert (it.group, it.consumers[1], it.replicas[1], it.protocol) == ("=a", 4, 2, "consumer")
    assert (it.busy[1], it.cpu[1]) == (0.5, 1.5)


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """Each exporter has a group of its own name. The last 15 minutes end five minutes from now."""
    groups = [(it, it.name) for it in SCRAPED] + [(KAFKA_EXPORTER, "pay.(1)")]
    samples = sorted(
        (name, second + BEGAN, value)
        for exporter, group in groups
        for second, values in scrapes(exporter, group)
        for name, value in values.items()
    )
    samples += [(named(it, dead="yes"), BEGAN + at, at) for it in "xy" for at in range(2, 90, 15)]
    work, loaded = tmp_path_factory.mktemp("tsdb"), [(it[0], it[2], it[1]) for it in samples]
    with closing(MetricsServer("prometheus", work, loaded, "--query.max-samples=150")) as server:
        yield ReadRequest([server.url], start=str(BEGAN + 5), end=str(BEGAN + 595))


@pytest.mark.slow
@pytest.mark.parametrize(argvalues=SCRAPED, **each_exporter)
def test_the_exporter_is_found_and_read_in_pages_that_the_server_will_load(prometheus, exporter):
    check(*read_histories(replace(prometheus, group=exporter.name)), exporter)


@pytest.mark.slow
def test_a_fleet_is_read_a_batch_at_a_time(prometheus, monkeypatch):
    monkeypatch.setattr(f"{batches_of.__module__}.VALUES_IN_A_BATCH", 200)
    batches = batches_of(prometheus)
    assert [it.groups for it in batches] == [("kafka-exporter",), ("pay.(1)",)]
    for batch in batches:
        (history,), left_out = read_groups(batch.request)
        assert ((history.group,), left_out) == (batch.groups, [])
        check(history, KAFKA_EXPORTER)
    assert [it.groups for it in batches_of(replace(prometheus, exclude_group="k*"))] == [
        ("pay.(1)",)
    ]


@pytest.mark.slow
def test_a_sum_ends_when_its_series_died(prometheus):
    measures = {"lag": {"query": "sum(x)"}, "produced": {"query": "sum(y)", "kind": "offset"}}
    (history,) = read_histories(replace(prometheus, mapping={"version": 3, "measures": measures}))
    assert history.lag.tolist() == [2, 17, 32, 47, 62, 77]


@pytest.mark.slow
def test_a_live_run_finds_the_exporter_and_its_pods_and_refuses_a_wrong_group(prometheus):
    def measures(group):
        with follow_samples(ReadRequest(prometheus.sources, group=group), Mock()) as source:
            values = next(it.values for it in islice(source.batches(), 30) if it.values)
        return {key.measure for key, _, _ in values}

    assert measures("redpanda") >= {"produced", "consumed", "consumers", "replicas", "busy", "cpu"}
    with pytest.raises(InvalidInputError, match="no group 'redpnada'"):
        measures("redpnada")


@pytest.mark.slow
def test_a_live_run_waits_for_an_exporter_that_is_down(tmp_path, monkeypatch):
    monkeypatch.setattr("aepo.adapters.sources.prometheus.polling._RETRY_SECONDS", 0.1)
    labels, log = {"consumergroup": "a", "partition": 0}, Mock()
    back = int(time.time()) + 4
    samples = [(named(it, **labels), 5, back + at) for it in (LAG, COMMIT) for at in range(60)]
    with (
        closing(MetricsServer("prometheus", tmp_path, samples)) as server,
        follow_samples(ReadRequest([server.url], step="1s"), log) as source,
    ):
        assert any(it.values for it in islice(source.batches(), 300))
    assert "waiting for Prometheus" in log.warning.call_args_list[0].args[0]


def test_labels_that_were_retyped_with_spaces_still_tell_groups_apart(tmp_path):
    names = [f'"{it}{{Group Id=""{group}""}}"' for group in "ab" for it in ("lag", "end_offset")]
    rows = [f"{1_790_000_000 + 15 * at},5,{100 * at},70,{300 * at}" for at in range(1, 9)]
    (path := tmp_path / "retyped.csv").write_text("\n".join([",".join(["time", *names]), *rows]))
    assert {it.group: it.lag.max() for it in pipeline.read(path)} == {"a": 5, "b": 70}


@pytest.mark.slow
def test_a_live_run_soon_finds_pods_whose_first_scrape_came_after_its_start(tmp_path):
    labels, began = {"consumergroup": "a", "partition": 0}, int(time.time()) - 60
    samples = [(named(it, **labels), 5, began + at) for it in (LAG, COMMIT) for at in range(120)]
    ready = named("kube_deployment_status_replicas_ready", deployment="a")
    samples += [(ready, 3, began + at) for at in range(64, 120)]
    with (
        closing(MetricsServer("prometheus", tmp_path, samples)) as server,
        follow_samples(ReadRequest([server.url], step="1s"), Mock()) as source,
    ):
        batches = takewhile(lambda _: time.time() < began + 110, source.batches())
        assert any(key.measure == "replicas" for it in batches for key, _, _ in it.values)
