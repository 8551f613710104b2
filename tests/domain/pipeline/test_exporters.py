from math import isnan

import pytest

from aepo.adapters.promql import parse
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.exporters import GroupCatalog, GroupNames, named_by
from aepo.domain.pipeline.scaling import queries

NAMES = GroupNames("risk", [("pay", 0), ("pay", 1), ("refund", 0)], {"namespace": "prod"})
TOTALS = Reading(0.0, 60.0, 7.0, 30.0, 30.0, 4, 0.0, 3, 3, ready=2)
READING = TOTALS._replace(ends=(100.0, 200.0, 300.0), commits=(90.0, 180.0, 270.0))


def value(text, readings=(READING,), names=NAMES):
    query = queries.lower_query(parse(text), names)
    memory = [0.0] * (2 + queries.query_cells(query))
    for reading in readings:
        queries.scrape(query, reading, memory, 2)
    assert memory[:2] == [0.0, 0.0]
    return queries.value(query, readings[-1].time, memory, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('kafka_consumergroup_lag{consumergroup="risk", topic="pay"}', 30),
        ('kafka_consumergroup_lag_sum{topic=~"ref.*"}', 30),
        ('kafka_consumergroup_group_max_lag{group="risk"}', 30),
        ("kafka_consumergroup_group_max_lag_seconds", 7),
        ('kminion_kafka_consumer_group_topic_partition_lag{partition_id="1"}', 20),
        ('burrow_kafka_consumer_lag_total{consumer_group="risk"}', 60),
        ('kafka_consumer_group_ConsumerLagMetrics_Value{name="MaxOffsetLag"}', 50),
        (
            "sum(redpanda_kafka_max_offset) - sum(redpanda_kafka_consumer_group_committed_offset)",
            60,
        ),
        ("kafka_consumergroup_members * on() kube_deployment_spec_replicas", 8),
        ("kafka_topic_partitions", 3),
        ("sum(rate(kafka_topic_partition_current_offset[5m]))", 30),
    ],
)
def test_each_exporters_names_give_the_groups_figures(text, expected):
    assert value(text) == pytest.approx(expected)


def test_totals_are_spread_and_counted_up_between_scrapes():
    readings = [
        TOTALS._replace(time=float(it), produced=90.0 if it else 30.0) for it in range(0, 35, 5)
    ]
    assert value("max(kafka_consumergroup_lag)", readings) == pytest.approx(20)
    assert value("sum(irate(kafka_consumergroup_current_offset[1m]))", readings) == pytest.approx(
        90
    )


@pytest.mark.parametrize(
    ("matchers", "assumed"),
    [
        ('job="kafka"', True),
        ('namespace="prod"', False),
        ('group="risk"', True),
        ('group=""', False),
    ],
)
def test_a_label_that_we_cannot_know_does_not_empty_the_result(matchers, assumed):
    catalog = GroupCatalog(NAMES)
    assert value(f"kafka_consumergroup_lag{{{matchers}}}", names=catalog) == 60
    assert list(catalog.assumed) == [matchers] * assumed


@pytest.mark.parametrize(
    "matchers", ['consumergroup="other"', 'group="other"', 'namespace="test"', 'partition="0"']
)
def test_a_label_that_we_know_does(matchers):
    catalog = GroupCatalog(NAMES)
    assert isnan(value(f"kafka_consumergroup_lag_sum{{{matchers}}}", names=catalog))
    assert catalog.unmatched


def test_a_recording_without_names_is_any_group():
    text = 'kafka_consumergroup_lag{consumergroup="a", topic="b"}'
    assert value(text, [TOTALS], GroupNames(None, [("", 0)])) == 60


def test_a_query_says_what_it_is_about():
    named = named_by(parse('kafka_consumergroup_lag{consumergroup="a", topic!="b", job="c"} * up'))
    assert (named.metrics, named.other_metrics) == (("kafka_consumergroup_lag",), ("up",))
    assert [*map(str, named.groups + named.topics)] == ['consumergroup="a"', 'topic!="b"']


def test_a_range_too_long_to_hold_is_refused():
    with pytest.raises(InvalidInputError, match="Shorten"):
        value("kafka_consumergroup_lag offset 5y")
