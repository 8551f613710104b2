"""Every series that Prometheus holds of a system, under the real exporters' names."""

from collections.abc import Iterator

from aepo.domain.environments.on_call.plant import records as at
from aepo.domain.environments.on_call.world.incident import first_columns
from aepo.domain.environments.on_call.world.system import EDGE, System
from aepo.domain.promql.syntax import NAME

Series = tuple[dict[str, str], int]
"""Its labels, and its column in a scrape."""

END = "kafka_topic_partition_current_offset"
COMMITTED = "kafka_consumergroup_current_offset"
LAG = "kafka_consumergroup_lag"
REQUESTS = "http_server_requests_seconds_count"

_STATUSES = {
    "200": at.SUCCEEDED,
    "402": at.DECLINED,
    "403": at.REFUSED,
    "429": at.TURNED_AWAY,
    "502": at.FAILED,
    "504": at.TIMED_OUT,
}
# Each stands for all of a service's pods, and has the service's name in this label.
_OF_A_SERVICE = (
    ("kafka_consumergroup_members", "consumergroup", at.MEMBERS),
    ("kafka_consumer_coordinator_rebalance_total", "application", at.REBALANCES),
    ("kube_deployment_spec_replicas", "deployment", at.REPLICAS),
    ("kube_deployment_status_replicas_ready", "deployment", at.READY),
    ("kube_pod_container_status_restarts_total", "container", at.RESTARTS),
    ("container_memory_working_set_bytes", "container", at.MEMORY),
    ("container_spec_memory_limit_bytes", "container", at.MEMORY_LIMIT),
)


def _timer(name: str, labels: dict[str, str], count: int, seconds: int) -> Iterator[Series]:
    yield {NAME: f"{name}_count", **labels}, count
    yield {NAME: f"{name}_sum", **labels}, seconds


def _of_service(system: System, place: int, first: int) -> Iterator[Series]:
    service = system.services[place]
    name, count = service.name, len(service.shares)
    for partition in range(count + (place == system.with_side_topic)):
        topic, number = (service.topic, partition) if partition < count else (system.side_topic, 0)
        column, where = first + at.OFFSETS + 3 * partition, str(number)
        yield {NAME: END, "topic": topic, "partition": where}, column
        for metric, offset in ((COMMITTED, 1), (LAG, 2)):
            labels = {NAME: metric, "consumergroup": name, "topic": topic, "partition": where}
            yield labels, column + offset
    for metric, label, column in _OF_A_SERVICE:
        yield {NAME: metric, label: name}, first + column
    if service.autoscaled:
        labels = {NAME: "kube_horizontalpodautoscaler_spec_max_replicas"}
        yield labels | {"horizontalpodautoscaler": f"keda-hpa-{name}"}, first + at.MOST_REPLICAS
    for result, column in (("success", first + at.HANDLED), ("failure", first + at.THROWN)):
        labels = {"application": name, "result": result}
        yield from _timer("spring_kafka_listener_seconds", labels, column, column + 1)
    if service.uses_database:
        labels, column = {"application": name, "pool": system.database}, first + at.QUERIES
        yield from _timer("hikaricp_connections_usage_seconds", labels, column, column + 1)


def series_of(system: System) -> Iterator[Series]:
    for place, first in enumerate(first_columns(system)[:-1]):
        yield from _of_service(system, place, first)
    caller = system.services[system.switch].name
    for rail, first in ((system.bank, at.BANK_CALLS), (system.backup_rail, at.BANK_CALLS + 4)):
        for column, outcome in enumerate(("SUCCESS", "SERVER_ERROR"), first):
            labels = {"application": caller, "client_name": rail, "outcome": outcome}
            yield from _timer("http_client_requests_seconds", labels, column, column + 2)
    for status, column in _STATUSES.items():
        yield {NAME: REQUESTS, "application": EDGE, "status": status}, column
    yield {NAME: "payment_attempts_total", "attempt": "first"}, at.FIRST_ATTEMPTS
    yield {NAME: "payment_attempts_total", "attempt": "retry"}, at.RETRIED
    yield {NAME: "checkout_sessions_total"}, at.SESSIONS
    yield {NAME: "up", "job": "kafka-exporter"}, at.EXPORTER_UP
