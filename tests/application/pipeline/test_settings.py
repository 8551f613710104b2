import pytest
from pipelines import SITE, known

from aepo.application.pipeline.fitted_site import Origin
from aepo.application.pipeline.layout import respread, with_partitions
from aepo.application.pipeline.settings import read_settings
from aepo.domain.errors import InvalidInputError


def test_a_consumers_own_properties_make_a_site():
    properties = {
        "client": "Java",
        "partition.assignment.strategy": "org.apache.kafka.CooperativeStickyAssignor",
        "max.poll.records": "100",
        "message_bytes": 4096,
        "group.instance.id": "payments-0",
        "session.timeout.ms": 10_000,
        "auto.commit.interval.ms": "500",
        "poll_cost_ms": "2.5",
    }
    site = known().with_settings(read_settings(properties)).best()
    assert (site.cooperative, site.consumer_protocol, site.even_assignor) == (True, False, True)
    assert (site.prefetches, site.max_poll_records, site.fetch_records) == (False, 100, 256)
    assert (site.leaves_silently, site.session_timeout) == (True, 10)
    assert (site.commit_interval, site.poll) == (0.5, 0.0025)
    assert read_settings({"group.protocol": "consumer"}) == {"protocol": "consumer"}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("max.poll.record", 1, "did you mean max.poll.records"),
        ("x", 1, "there are client"),
        ("max.poll.records", "many", "whole number from 1"),
        ("members_per_pod", 1.5, "whole number"),
        ("poll_cost_ms", "nan", "a number from 0"),
        ("client", "go", "java, librdkafka or other"),
        ("partition.assignment.strategy", "mine", "must be range"),
    ],
)
def test_a_mistake_is_named(name, value, message):
    with pytest.raises(InvalidInputError, match=message):
        read_settings({name: value})


def test_the_draws_of_an_assumed_client_have_both_kinds():
    for source, kinds in ((Origin.ASSUMED, 2), (Origin.FITTED, 1)):
        sites = known().with_settings({"client": "java"}, source).plausible()
        assert (sites[0].prefetches, len({site.prefetches for site in sites})) == (False, kinds)


def test_more_partitions_keep_a_busy_key_together_and_each_topics_traffic():
    keyed = with_partitions(SITE._replace(shares=(0.1, 0.7, 0.1, 0.1)), 8)
    assert keyed.shares == pytest.approx([0.65] + [0.05] * 7)
    shares, topics = respread((0.4, 0.4, 0.1, 0.1), (2, 2), 8)
    assert (shares, topics) == (pytest.approx([0.2] * 4 + [0.05] * 4), (4, 4))
    assert respread((0.5, 0.5), (1, 1), 1) == ((1.0,), ())
