"""What each exporter calls a consumer group's figures, and their labels."""

from typing import NamedTuple


class Exporter(NamedTuple):
    """A metric that it lacks is an empty name."""

    name: str
    """As `--mapping` takes it."""
    group_label: str
    topic_label: str = "topic"
    partition_label: str = "partition"
    lag: str = ""
    """By group, topic and partition. So is `committed`."""
    committed: str = ""
    end: str = ""
    """By topic and partition."""
    members: str = ""
    """By group."""
    topic_lag: str = ""
    """By group and topic. So is `topic_committed`."""
    topic_committed: str = ""
    topic_end: str = ""
    """By topic."""
    group_lag: str = ""
    """By group."""
    received: str = ""
    """By topic, the messages of the last minute."""


KAFKA_EXPORTER = Exporter(
    "kafka-exporter",
    "consumergroup",
    lag="kafka_consumergroup_lag",
    committed="kafka_consumergroup_current_offset",
    end="kafka_topic_partition_current_offset",
    members="kafka_consumergroup_members",
    topic_lag="kafka_consumergroup_lag_sum",
    topic_committed="kafka_consumergroup_current_offset_sum",
)
"""Strimzi runs it too, and Amazon MSK's managed collector uses its names."""

EXPORTERS = (
    KAFKA_EXPORTER,
    Exporter(
        "kafka-lag-exporter",
        "group",
        lag="kafka_consumergroup_group_lag",
        committed="kafka_consumergroup_group_offset",
        end="kafka_partition_latest_offset",
        topic_lag="kafka_consumergroup_group_topic_sum_lag",
        group_lag="kafka_consumergroup_group_sum_lag",
    ),
    Exporter(
        "kminion",
        "group_id",
        "topic_name",
        "partition_id",
        lag="kminion_kafka_consumer_group_topic_partition_lag",
        end="kminion_kafka_topic_partition_high_water_mark",
        members="kminion_kafka_consumer_group_members",
        topic_lag="kminion_kafka_consumer_group_topic_lag",
        topic_committed="kminion_kafka_consumer_group_topic_offset_sum",
        topic_end="kminion_kafka_topic_high_water_mark_sum",
    ),
    Exporter(
        "burrow",
        "consumer_group",
        lag="burrow_kafka_consumer_partition_lag",
        committed="burrow_kafka_consumer_current_offset",
        end="burrow_kafka_topic_partition_offset",
        group_lag="burrow_kafka_consumer_lag_total",
    ),
    Exporter(
        "redpanda",
        "redpanda_group",
        "redpanda_topic",
        "redpanda_partition",
        committed="redpanda_kafka_consumer_group_committed_offset",
        end="redpanda_kafka_max_offset",
        members="redpanda_kafka_consumer_group_consumers",
        group_lag="redpanda_kafka_consumer_group_lag_sum",
    ),
    Exporter(
        "confluent-cloud",
        "consumer_group_id",
        topic_lag="confluent_kafka_server_consumer_lag_offsets",
        received="confluent_kafka_server_received_records",
    ),
    Exporter(
        "datadog",
        "consumer_group",
        lag="kafka.consumer_lag",
        committed="kafka.consumer_offset",
        end="kafka.broker_offset",
        members="kafka.consumer_group.members",
    ),
)

# kube-state-metrics', by `deployment` and `namespace`.
DESIRED_PODS = "kube_deployment_spec_replicas"
PODS = "kube_deployment_status_replicas"
READY_PODS = "kube_deployment_status_replicas_ready"
AVAILABLE_PODS = "kube_deployment_status_replicas_available"
# The same by `statefulset`.
DESIRED_STATEFUL_PODS = "kube_statefulset_replicas"
READY_STATEFUL_PODS = "kube_statefulset_status_replicas_ready"
# The kubelet's, by `pod` and `container`.
CONTAINER_CPU_SECONDS = "container_cpu_usage_seconds_total"
# Micrometer's, by `application`, `pod`, and the member's `name` or `client_id`.
LISTENER_SECONDS = "spring_kafka_listener_seconds_sum"
LISTENER_CALLS = "spring_kafka_listener_seconds_count"
RECORDS_CONSUMED = "kafka_consumer_fetch_manager_records_consumed_total"
IO_WAIT_NANOSECONDS = "kafka_consumer_io_wait_time_ns_total"
PROCESS_CPU_NANOSECONDS = "process_cpu_time_ns_total"
