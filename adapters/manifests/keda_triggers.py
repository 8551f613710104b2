"""A ScaledObject's triggers, with KEDA's defaults and its refusals."""

import re
from math import nan

from aepo.adapters.manifests.cpu_metrics import add_cores, add_utilization
from aepo.adapters.manifests.lag_queries import add_query
from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import LARGE, Notes
from aepo.adapters.manifests.timetables import read_timetable
from aepo.adapters.manifests.workloads import Workload, plain_name
from aepo.adapters.manifests.yaml_documents import shown
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, Metric, ParameterKind
from aepo.domain.pipeline.scaling.kafka_lag import KafkaScaler
from aepo.domain.pipeline.scaling.triggers import Schedule, Source, Trigger

KAFKA = ("kafka", "apache-kafka")
_OTHER_BROKERS = re.compile(
    r"activemq|artemis-queue|aws-(sqs-queue|kinesis-stream|dynamodb-streams)|beanstalkd|ibmmq"
    r"|azure-(eventhub|queue|servicebus)|gcp-(pubsub|cloudtasks)|liiklus|nats-jetstream|stan|nsq"
    r"|pulsar|rabbitmq|redis(-cluster|-sentinel)?(-streams)?|solace-[a-z-]+"
)
_TRIGGER = "type name metadata authenticationRef metricType useCachedMetrics"
_KAFKA_KEYS = """lagThreshold activationLagThreshold allowIdleConsumers limitToPartitionsWithLag
ensureEvenDistributionOfPartitions excludePersistentLag partitionLimitation consumerGroup topic
offsetResetPolicy scaleToZeroOnInvalidOffset fullMetadata consumerGroupFromEnv topicFromEnv
bootstrapServers bootstrapServersFromEnv brokerList version tls unsafeSsl sasl saslTokenProvider
username password usernameFromEnv passwordFromEnv awsRegion awsEndpoint awsRoleArn awsAccessKeyID
awsSecretAccessKey awsAccessKeyIDFromEnv awsSecretAccessKeyFromEnv identityOwner"""
_PROMETHEUS_KEYS = """query threshold activationThreshold ignoreNullValues serverAddress metricName
queryParameters namespace customHeaders unsafeSsl awsRegion timeout identityOwner authModes
cortexOrgID cloud credentials credentialsFromEnv"""
_LIMIT, _EVEN = "limitToPartitionsWithLag", "ensureEvenDistributionOfPartitions"


def _named(metadata: Fields, key: str, workload: Workload) -> str:
    return metadata.text(key) or workload.environment.get(metadata.text(f"{key}FromEnv"), "")


def groups_named(trigger: Fields, workload: Workload) -> tuple[str, ...]:
    return plain_name(_named(trigger.table("metadata"), "consumerGroup", workload))


def _partitions(metadata: Fields) -> tuple[range, ...]:
    ranges = []
    for part in filter(None, metadata.text("partitionLimitation").split(",")):
        if not (ends := re.fullmatch(r"\s*([0-9]{1,9})(?:\s*-\s*([0-9]{1,9}))?\s*", part)):
            metadata.refuse("partitionLimitation", "must list partitions, such as 0,2,5-8")
        ranges.append(range(int(ends[1]), int(ends[2] or ends[1]) + 1))
    return tuple(ranges)


def _scaler(metadata: Fields, has_topic: bool) -> KafkaScaler:
    idle, limited, even = map(metadata.flag, ("allowIdleConsumers", _LIMIT, _EVEN))
    if limited and (idle or even):
        other = "allowIdleConsumers" if idle else _EVEN
        metadata.refuse(other, f"and {_LIMIT} can't both be true, so KEDA would reject it")
    if (limited or even) and not has_topic:
        metadata.refuse(_LIMIT if limited else _EVEN, "needs a topic, so KEDA would reject it")
    return KafkaScaler(
        allow_idle_consumers=idle,
        limit_to_partitions_with_lag=limited,
        even_distribution=even,
        exclude_persistent_lag=metadata.flag("excludePersistentLag"),
        from_earliest=metadata.choice("offsetResetPolicy", ("latest", "earliest"), "latest")
        == "earliest",
        zero_without_commit=metadata.flag("scaleToZeroOnInvalidOffset"),
    )


def _add_kafka(fields: Fields, base: Trigger, workload: Workload, place: str, notes: Notes) -> None:
    metadata = notes.known(fields.table("metadata"), _KAFKA_KEYS.split())
    has_topic = bool(metadata.text("topic") or metadata.text("topicFromEnv"))
    trigger = base._replace(
        target=float(notes.whole(metadata, "lagThreshold", ParameterKind.THRESHOLD, 10, 1)),
        activation=float(metadata.whole("activationLagThreshold", 0, 0, LARGE)),
        kafka=_scaler(metadata, has_topic),
    )
    listed = _named(metadata, "topic", workload).split(",")
    topics = tuple(name for it in listed for name in plain_name(it.strip()))
    partitions = _partitions(metadata) if has_topic else ()
    notes.add(
        trigger, Metric(place, groups_named(fields, workload), topics, partitions, about_kafka=True)
    )


def _add_prometheus(metadata: Fields, base: Trigger, place: str, notes: Notes) -> None:
    def trigger() -> Trigger:
        return base._replace(
            target=notes.target(metadata, "threshold"),
            activation=metadata.quantity("activationThreshold", "0", signed=True)[0],
            if_empty=0.0 if metadata.flag("ignoreNullValues", default=True) else nan,
        )

    notes.known(metadata, _PROMETHEUS_KEYS.split())
    add_query(metadata, "query", trigger, place, notes)


def _add_cron(metadata: Fields, base: Trigger, place: str, notes: Notes) -> None:
    notes.known(metadata, ("start", "end", "timezone", "desiredReplicas"))
    timetable = read_timetable(metadata)
    size = notes.whole(metadata, "desiredReplicas", ParameterKind.SIZE, None, 1, MAX_CONSUMERS)
    trigger = base._replace(source=Source.CRON, target=1.0, schedule=Schedule(size))
    notes.add(trigger, Metric(place, timetable=timetable))


def _add_cpu(fields: Fields, workload: Workload, place: str, notes: Notes) -> None:
    metadata = notes.known(fields.table("metadata"), ("type", "value", "containerName"))
    holder, key = (fields, "metricType") if "metricType" in fields.given else (metadata, "type")
    if holder.choice(key, ("Utilization", "AverageValue"), "") == "AverageValue":
        add_cores(metadata, "value", place, notes)
    else:
        add_utilization(metadata, "value", metadata.text("containerName"), workload, place, notes)


def add_trigger(fields: Fields, workload: Workload, notes: Notes) -> None:
    kind = notes.known(fields, _TRIGGER.split()).text("type")
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", kind):
        fields.refuse("type", "must name one of KEDA's scalers")
    if _OTHER_BROKERS.fullmatch(kind):
        fields.refuse("type", f"is {shown(kind)}: only Kafka's queues are simulated")
    place = f"the {kind} trigger at line {fields.line}"
    if kind == "cpu":
        return _add_cpu(fields, workload, place, notes)
    if kind not in (*KAFKA, "prometheus", "cron"):
        return notes.leave_out(place, "reads what is not simulated")
    base = Trigger(per_pod=is_per_pod(fields), cached=fields.flag("useCachedMetrics"))
    if kind in KAFKA:
        return _add_kafka(fields, base, workload, place, notes)
    add = _add_cron if kind == "cron" else _add_prometheus
    return add(fields.table("metadata"), base, place, notes)


def is_per_pod(fields: Fields) -> bool:
    return fields.choice("metricType", ("AverageValue", "Value"), "AverageValue") != "Value"
