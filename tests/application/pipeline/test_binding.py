"""A manifest meets its group: pairing, binding, and the dry run."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from advising import FITTED, PlainModel
from manifests import (
    LAG,
    codes,
    cron,
    deployment,
    external,
    files_in,
    hpa,
    kafka,
    prometheus,
    resource,
    runbook_in,
    runbooks_in,
    scaled,
    trigger,
)
from pipelines import PLAIN, SITE, known, recording, steps

from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.group_advisor import GroupAdvisor
from aepo.application.pipeline.binding import LEFT_OUT, Binding, BoundFile
from aepo.application.pipeline.group_facts import GroupFacts, cpu_use, facts_of
from aepo.application.pipeline.pairing import only_one, paired, refuse_unpaired
from aepo.application.pipeline.simulation import Load
from aepo.application.recordings.stream.snapshot import PartitionReading, Snapshot
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.monitoring.waits import TopicPartition

TWO_TOPICS = [TopicPartition(topic, at) for topic in ("orders", "refunds") for at in range(2)]
UNNAMED = [TopicPartition(None, at) for at in range(4)]
FRIDAY = datetime(2026, 10, 23, tzinfo=UTC).timestamp()
CPU = trigger("cpu", metricType="AverageValue", value="500m")


def bound(text, partitions=TWO_TOPICS, name="k.yaml", hours=1):
    facts = GroupFacts("billing", partitions, [(FRIDAY, FRIDAY + 3600 * hours)])
    return Binding(runbook_in(text, name), facts).named


def seen(named):
    return [it.kafka.partitions for it in named.runbook.autoscaler.triggers]


def test_one_autoscaler_written_in_three_ways_gives_one_result():
    texts = (
        scaled(kafka(allowIdleConsumers="true"), most=4),
        scaled(prometheus(), most=4),
        hpa(external(labels={"consumergroup": "billing"}, averageValue=100), most=4),
    )
    rates = steps((60, 10.0), (120, 50.0), (420, 10.0))
    load = Load(rates, np.full(len(rates), SITE.downstream), 0.0)
    first, *others = (PLAIN.run(SITE, load, bound(it).runbook, 1).consumers for it in texts)
    assert first.max() == 4 > first[-1]
    assert all(np.array_equal(first, it) for it in others)


def test_a_trigger_sees_only_what_it_names():
    text = scaled(kafka(topic="refunds"), kafka(), kafka(topic="orders", partitionLimitation="1-7"))
    assert seen(bound(text)) == [(2, 3), (0, 1, 2, 3), (1,)]


def test_partitions_with_no_names_are_all_one_triggers_or_are_dealt_out_aloud():
    assert seen(bound(scaled(kafka(topic="a")), UNNAMED)) == [(0, 1, 2, 3)]
    named = bound(scaled(kafka(topic="a"), kafka(topic="b")), UNNAMED)
    assert (seen(named), codes(named)) == ([(0, 1), (2, 3)], ["topics-not-recorded"])


def test_a_manifest_that_the_user_paired_reads_this_group_whatever_it_names():
    text = scaled(kafka(consumerGroup="shipping", topic="parcels"))
    assert seen(bound(text, name="k.yaml@billing")) == [(0, 1, 2, 3)]


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (kafka(consumerGroup="shipping"), "reads another group, shipping"),
        (kafka(topic="parcels"), r"reads parcels, .* \(it has orders, refunds\)"),
        (prometheus(LAG.replace("billing", "shipping")), "reads shipping"),
        (CPU, "no cpu measure"),
    ],
)
def test_what_the_recording_lacks_is_left_out_or_refused_if_it_is_all(other, why):
    named = bound(scaled(kafka(), other))
    assert named.runbook.autoscaler.triggers[1] == LEFT_OUT
    assert codes(named) == ["trigger-not-simulated"]
    with pytest.raises(InvalidInputError, match=why):
        bound(scaled(other))


def test_a_query_is_said_to_select_too_little_or_too_much():
    half = f"{LAG} or {LAG.replace('billing', 'shipping')}"
    assert codes(bound(scaled(prometheus(half)))) == ["trigger-not-simulated"]
    named = bound(scaled(prometheus("kafka_consumergroup_lag")))
    assert codes(named) == ["query-gives-many-series"]
    assert np.isnan(named.runbook.autoscaler.triggers[0].if_empty)


def test_a_schedule_keeps_its_zones_hours_across_a_change_of_the_clocks():
    text = scaled(cron("0 22 * * ?", "0 6 * * *", timezone="Europe/London"))
    edges = bound(text, hours=96).runbook.autoscaler.triggers[0].schedule.edges
    assert [(it - FRIDAY) / 3600 for it in edges] == [0, 5, 21, 29, 45, 54, 70, 78, 94, 96]


@pytest.mark.parametrize(
    ("trigger", "least"), [(kafka(), 1), (prometheus(), 1), (kafka(activationLagThreshold=4), 0)]
)
def test_markers_keep_a_group_awake_unless_activation_needs_more(trigger, least):
    idle = recording(steps((60, 0.0)), [1])
    facts = facts_of([replace(idle, lag=idle.lag + 4)], FITTED)
    assert Binding(runbook_in(scaled(trigger, least=0)), facts).named.runbook.least == least


def test_tuning_keeps_the_binding():
    (file,) = files_in(scaled(kafka(topic="refunds"), trigger("memory")))
    tuned = BoundFile(file, Binding(file.named, GroupFacts("billing", TWO_TOPICS, [])))
    first, second = tuned.with_values([1, 12, 50]).autoscaler.triggers
    assert '"lagThreshold": 50' in tuned.rewritten([1, 12, 50])
    assert (first.target, first.kafka.partitions, second) == (50, (2, 3), LEFT_OUT)


def test_the_cpu_is_split_between_the_pods_and_the_messages():
    history = recording(steps((200, 10.0), (200, 30.0)), steps((100, 2), (200, 4), (100, 3)))
    handled = np.append(0, np.diff(history.consumed) / np.diff(history.times))

    def fitted(per_pod, per_message):
        return cpu_use([replace(history, cpu=per_pod * history.consumers + per_message * handled)])

    assert fitted(0.1, 0.02) == pytest.approx((0, 0.1, 0.02))
    assert fitted(-0.01, 0.02).per_pod == fitted(0.5, -0.001).per_message == 0
    assert cpu_use([history]) is None


def test_a_site_with_more_partitions_keeps_its_topics():
    history = replace(recording(steps((20, 1.0)), [1]), topic_partitions=tuple(TWO_TOPICS))
    assert facts_of([history], FITTED).partitions == history.topic_partitions
    grown = known(partitions=6, topics={"orders": 3, "refunds": 3})
    assert [it.topic for it in facts_of([history], grown).partitions].count("refunds") == 3


SEVERAL = (
    scaled(kafka())
    + scaled(prometheus(LAG.replace('="billing', '=~"ship.*')), name="b")
    + hpa(external(labels={"topic": "mail"}, value=1), name="c")
    + deployment("books")
    + scaled(kafka("many", consumerGroup="audit"), name="d")
)


def test_each_runbook_goes_to_the_group_that_it_names():
    groups = {"billing": (), "shipping": (), "post": {"mail"}, "books": (), "other": ()}
    found = [[it.name for it in paired(runbooks_in(SEVERAL), name, groups)] for name in groups]
    assert found == [["app"], ["b"], ["c"], ["books"], []]


@pytest.mark.parametrize(
    ("text", "name", "group", "cause"),
    [
        (scaled(kafka()), "k.yaml", "other", "is for billing, .* end its name in @other"),
        (scaled(kafka()), "k.yaml@third", "other", "is for third"),
        (SEVERAL, "k.yaml", None, "holds app, b and c: choose one"),
        (SEVERAL, "k.yaml@other", "other", "choose one"),
        (SEVERAL, "k.yaml", "audit", "lagThreshold must be"),
    ],
)
def test_a_file_with_nothing_for_the_group_is_refused(text, name, group, cause):
    with pytest.raises(InvalidInputError, match=cause):
        refuse_unpaired(runbooks_in(text, name), [group])


def test_two_for_one_group_need_a_choice_and_one_that_is_refused_is_named():
    runbooks = runbooks_in(scaled(kafka()) + scaled(kafka(), name="b") + scaled(kafka(0), name="c"))
    with pytest.raises(InvalidInputError, match="holds app and b"):
        only_one(runbooks, ["billing"])
    assert codes(paired(runbooks, "billing")[0]) == ["passed-over"]


def dry_run(text, lags, group="billing", **others):
    advisor = GroupAdvisor(None, Goal(60.0, runbook=runbook_in(text), group=group), PlainModel)
    for at, its in enumerate(lags):
        pairs = zip(TWO_TOPICS, its, strict=False)
        offsets = tuple(PartitionReading(name, 1e4 + at, 1e4 + at - it, 0) for name, it in pairs)
        row = Snapshot(FRIDAY + 15 * at, sum(its), 4.0 * at, consumers=1, by_partition=offsets)
        outlook = advisor.see(row._replace(**others))
    return outlook.advice.consumers if outlook.advice else outlook.abstentions[0]


def test_the_dry_run_reads_partitions_as_they_come_and_the_real_cpu():
    assert dry_run(scaled(kafka(topic="orders")), [[0, 0]] * 2 + [[90, 90, 900, 900]]) == 2
    cpu = hpa(resource(averageUtilization=50)) + deployment()
    assert dry_run(cpu, [[0]] * 2, cpu=0.75, replicas=1) == 3
    assert "no cpu measure" in dry_run(cpu, [[0]] * 2)
    assert dry_run(scaled(kafka()), [[0]] * 2, "other") == "Nothing in k.yaml is for this group."
