"""Each kind of object and trigger: what is read, what is left out, and what is refused."""

import json
import re

import pytest
from manifests import (
    LAG,
    codes,
    cron,
    deployment,
    document,
    external,
    files_in,
    hpa,
    kafka,
    prometheus,
    resource,
    runbook_in,
    scaled,
    trigger,
)

from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.hpa import Select
from aepo.domain.pipeline.scaling.triggers import Source

CPU = trigger("cpu", metricType="Utilization", value=60)
MEMORY = trigger("memory", metricType="Utilization", value=60)
FORMULA = {"scalingModifiers": {"formula": "a + b", "target": "2.5"}}
KEDA = "autoscaling.keda.sh/"


def targets(text):
    triggers = runbook_in(text).runbook.autoscaler.triggers
    return [(it.source, it.target, it.per_pod, it.cpu.request) for it in triggers]


def test_a_scaled_object_has_all_its_triggers_and_its_workloads_request():
    text = scaled(kafka(metricType="Value"), prometheus(threshold="0.5"), CPU) + deployment()
    assert targets(text) == [
        (Source.KAFKA, 100, False, 0),
        (Source.QUERY, 0.5, True, 0),
        (Source.CPU, 60, True, 0.5),
    ]


def test_every_version_of_a_plain_autoscaler_is_read():
    old = {"metricName": "kafka_consumergroup_lag", "targetAverageValue": "2k"}
    cpu = {"name": "cpu", "targetAverageUtilization": 70}
    beta = hpa({"type": "External", "external": old}, {"type": "Resource", "resource": cpu})
    new = hpa(external(averageValue=2000), resource(averageUtilization=70))
    assert targets(beta + deployment()) == targets(new + deployment())
    assert targets(hpa(targetCPUUtilizationPercentage=50) + deployment())[0][1] == 50
    assert targets(hpa() + deployment()) == [(Source.CPU, 80, True, 0.5)]
    assert targets(hpa(resource(averageValue="250m"))) == [(Source.CPU, 0.25, True, 0)]


@pytest.mark.parametrize(
    ("name", "guessed"),
    [
        ("prometheus.googleapis.com|kafka_consumergroup_lag|gauge", False),
        ("kafka.consumer_lag", False),
        ("orders_consumer_lag_total", True),
        ("SumOffsetLag", True),
        ("s0-kafka-orders", True),
    ],
)
def test_a_metric_is_known_by_its_name_or_taken_for_a_lag_aloud(name, guessed):
    labels = {"metric.labels.consumergroup": "billing", "topic": "orders", "app": "x"}
    named = runbook_in(hpa(external(name, labels=labels, value=9)))
    assert (named.origin.groups, named.origin.topics) == (("billing",), ("orders",))
    assert codes(named) == ["metric-guessed"] * guessed


def test_a_query_may_stand_in_an_annotation():
    annotations = {"metric-config.external.prometheus-query.prometheus/lag": LAG}
    metric = external("prometheus-query", labels={"query-name": "lag"}, averageValue=9)
    assert runbook_in(hpa(metric, annotations=annotations)).origin.groups == ("billing",)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (scaled(kafka(), MEMORY), "the memory trigger at line 5"),
        (scaled(kafka(), CPU), "give the Deployment too"),
        (scaled(kafka(), CPU) + deployment(cpu=None), "a container requests none"),
        (scaled(kafka(), prometheus("sum(rate(http_total[1m]))")), "'http_total'"),
        (scaled(kafka(), prometheus("pg_replication_lag")), "'pg_replication_lag'"),
        (hpa(external(value=9), resource("nvidia.com/gpu", averageUtilization=9)), "resource"),
    ],
)
def test_what_is_not_simulated_is_named_with_the_way_it_could_err(text, named):
    (warning,) = runbook_in(text).diagnostics
    assert named in warning.message
    assert warning.message.endswith("may cost more than this, and wait less.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (scaled(kafka(), trigger("rabbitmq")), "line 5: spec.triggers[1].type is 'rabbitmq'"),
        (scaled(trigger("aws-sqs-queue")), "only Kafka's queues"),
        (document("ScaledJob", "app", {"triggers": [kafka()]}), "line 2: a ScaledJob"),
        (scaled(MEMORY), "nothing that it scales on is simulated: the memory trigger"),
        (scaled(), "must hold from 1 to 100"),
        (scaled(prometheus("sum(")), "query can't be played: at column 4"),
        (scaled(prometheus(f"histogram_quantile(0.9, {LAG})")), "histogram_quantile"),
        (scaled(prometheus(threshold=0)), "threshold must be above 0"),
        (scaled(cron("0 25 * * *", "0 9 * * *")), "start must be a schedule"),
        (scaled(cron("0 8 * * *", "0 9 * * *", timezone="../x")), "time zone's name"),
        (scaled(kafka(topic="t", partitionLimitation="a")), "must list partitions"),
        (scaled(kafka(name="a"), {**MEMORY, "name": "b"}, advanced=FORMULA), "'b', which is no"),
        (scaled(kafka(name="a"), kafka(name="a")), "two of one name"),
        (hpa(external()), "target must have averageValue or value"),
        (hpa(external(value=1), least=13), "above maxReplicas"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_refusal_names_the_place(text, cause):
    with pytest.raises(InvalidInputError, match=re.escape(cause)):
        runbook_in(text)


def test_a_slip_is_pointed_out_and_an_old_key_is_not():
    named = runbook_in(scaled(kafka(lagTreshold=5, brokerList="k:9092", fullMetadata="false")))
    (warning,) = named.diagnostics
    assert "'lagTreshold' at line 5" in warning.message
    assert "did you mean lagThreshold?" in warning.message


def test_pauses_are_obeyed():
    def paused(name, value):
        return runbook_in(scaled(kafka(), least=0, annotations={KEDA + name: value})).runbook

    assert paused("paused-replicas", "4")[:2] == (4, 4)
    assert not paused("paused", "true").autoscaled
    assert paused("paused", "false").autoscaled
    held = paused("paused-scale-in", "true")
    assert (held.least, held.autoscaler.behavior.down.select) == (1, Select.DISABLED)


def test_a_group_and_a_topic_may_come_from_the_workloads_environment():
    by_env = trigger("kafka", consumerGroupFromEnv="G", topicFromEnv="T")
    origin = runbook_in(scaled(by_env) + deployment(G="billing", T="orders")).origin
    assert (origin.groups, origin.topics) == (("billing",), ("orders",))
    assert runbook_in(deployment(KAFKA_GROUP_ID="billing")).origin.groups == ("billing",)
    assert runbook_in(scaled(kafka(consumerGroup="${GROUP}"))).origin.groups == ()


@pytest.mark.parametrize(
    "write",
    [
        lambda n: hpa(external(averageValue=f"{n}k"), external(value=f"{n}m"), least=n, most=99),
        lambda n: hpa(resource(averageUtilization=n), least=n, most=99) + deployment(),
        lambda n: deployment(replicas=n),
        lambda n: scaled(
            prometheus(threshold=f"{n}.0"), cron("0 8 * * *", "0 9 * * *", n), least=n, most=99
        ),
    ],
)
def test_tuning_any_kind_changes_digits_alone(write):
    (file,) = files_in(write(20))
    values = [it.value if it.value == 99 else it.value * 2 for it in file.parameters]
    assert file.rewritten(values) == write(40)
    assert len({it.name for it in file.parameters}) == len(values)


def test_kubectls_json_is_read_too():
    spec = {"maxReplicas": 5, "metrics": [external(value=9)]}
    items = [{"kind": "HorizontalPodAutoscaler", "spec": spec, "status": {"currentReplicas": 2}}]
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=4)
    assert runbook_in(text, "all.json").runbook.most == 5
