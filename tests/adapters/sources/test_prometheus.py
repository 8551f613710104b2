import time
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from metrics_server import MetricsServer, Proxy

from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.adapters.sources.opening import read_histories
from aepo.adapters.sources.prometheus.client import PrometheusClient
from aepo.adapters.sources.prometheus.measures import read_range
from aepo.adapters.sources.prometheus.samples import PrometheusSamples
from aepo.application.recordings.request import ReadRequest
from aepo.domain.errors import AepoError

pytestmark = pytest.mark.slow

STEP = 15
FIRST = (int(time.time()) // STEP - 20) * STEP - 4
TIMES = range(FIRST, FIRST + 3600, STEP)
LIVES = {"lasting": TIMES, "gone": TIMES[:5], "late": TIMES[10:]}
METRICS = {"lag": "kafka_consumergroup_lag", "consumed": "kafka_consumergroup_current_offset"}
WRITTEN = [
    (measure, group, partition, when, when - FIRST + 10 * partition + len(measure + group))
    for measure in METRICS
    for group, times in LIVES.items()
    for partition in range(2)
    for when in times
]


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    samples = [
        (f'{METRICS[measure]}{{consumergroup="{group}",partition="{part}",topic="t"}}', value, when)
        for measure, group, part, when, value in WRITTEN
    ]
    with closing(MetricsServer("prometheus", tmp_path_factory.mktemp("tsdb"), samples)) as server:
        yield server


def test_each_value_keeps_its_series_and_its_own_time_as_groups_come_and_go(
    prometheus, monkeypatch
):
    monkeypatch.setattr(f"{PrometheusSamples.__module__}._VALUES_AT_ONCE", 40)
    read, last = set(), TIMES[15]
    with closing(PrometheusClient(prometheus.url, {}, {})) as client:
        source = PrometheusSamples(
            client, choose_mapping(Path("kafka-exporter")), STEP, Mock(), None
        )
        for samples in source.batches():
            for key, when, value in samples.values:
                group = dict(key.series)["consumergroup"]
                read.add((key.measure, group, key.partition, when, value))
            if any(when > last for _, when, _ in samples.values):
                break
    assert {it for it in read if it[3] <= last} == {it for it in WRITTEN if it[3] <= last}


def test_a_series_of_the_wrong_shape_is_the_servers_fault(prometheus):
    with closing(Proxy(prometheus.url)) as proxy:
        proxy.extra = {"data": {"result": [{"metric": {}, "values": 7}]}}
        with closing(PrometheusClient(proxy.url, {}, {})) as client:
            series, _, _ = client.points(METRICS["lag"], [FIRST], STEP)
    with pytest.raises(AepoError, match="a series that can't be read"):
        list(series)


def test_a_past_range_in_many_pages_gives_what_was_written(prometheus, monkeypatch):
    monkeypatch.setattr("aepo.adapters.sources.prometheus.queries.POINTS_PER_REQUEST", 4)
    times = TIMES[0] + 4.0 + STEP * np.arange(16)
    with closing(PrometheusClient(prometheus.url, {}, {})) as client:
        recorded = read_range(client, choose_mapping(Path("kafka-exporter")), times, STEP)
    read = {
        (it.measure, it.series["consumergroup"], it.partition, when, value)
        for it in recorded.time_series
        for when, value in zip(it.times, it.values, strict=True)
    }
    assert read == {it for it in WRITTEN if it[3] <= TIMES[15]}


def test_a_partial_reply_is_left_out_and_the_servers_warning_is_passed_on(prometheus):
    with closing(Proxy(prometheus.url)) as proxy:
        proxy.extra = {"isPartial": True, "warnings": ["a store is down"]}
        with closing(PrometheusClient(proxy.url, {}, {})) as client:
            mapping = choose_mapping(Path("kafka-exporter"))
            origin, found = read_range(client, mapping, np.array(TIMES[:3], float), STEP)
    assert {len(it.times) for it in found} == {0}
    about_lag = [(it.code, it.figures) for it in origin.diagnostics if it.subject == "lag"]
    assert about_lag == [("server-warned", {"warning": "a store is down"}), ("partial-reply", {})]


def test_a_total_beside_its_partitions_is_not_counted_twice(prometheus):
    lag = 'kafka_consumergroup_lag{consumergroup="lasting"}'
    measures = {
        "lag": {"query": f"{lag} or sum by (consumergroup) ({lag})"},
        "produced": {"constant": 1, "kind": "rate"},
    }
    span = {"start": str(TIMES[0]), "end": str(TIMES[1])}
    request = ReadRequest([prometheus.url], {"version": 2, "measures": measures}, **span)
    assert read_histories(request)[0].lag.tolist() == [30, 60]
