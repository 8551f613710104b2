"""The series of kafka_exporter, kube-state-metrics and cAdvisor."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from lab.consumers.workload import Usage
from lab.plan import Plan
from lab.stack.kubernetes import HPAS, Kubernetes
from lab.stand_ins.kubelet import Kubelet
from lab.stand_ins.offsets import OffsetReader

Samples = Iterator[tuple[str, float]]


def series(metric: str, /, **labels: object) -> str:
    pairs = ",".join(f'{key}="{value}"' for key, value in sorted(labels.items()))
    return f"{metric}{{{pairs}}}"


def exposition(samples: Iterable[tuple[str, float]]) -> str:
    return "".join(f"{name} {value}\n" for name, value in samples)


def kafka_series(reader: OffsetReader, groups: Sequence[str]) -> Samples:
    if not groups:
        return
    members = reader.members(groups)
    for group, offsets in reader.read(groups).items():
        yield series("kafka_consumergroup_members", consumergroup=group), members[group]
        for topic, ends in offsets.end.items():
            yield series("kafka_topic_partitions", topic=topic), len(ends)
            for p, end in enumerate(ends):
                yield series("kafka_topic_partition_current_offset", topic=topic, partition=p), end
            yield from _commits(ends, offsets.committed[topic], consumergroup=group, topic=topic)


def _commits(ends: Sequence[int], committed: Sequence[int | None], **labels: str) -> Samples:
    known = {p: offset for p, offset in enumerate(committed) if offset is not None}
    if not known:
        return
    lags = {p: ends[p] - offset for p, offset in known.items()}
    for metric, values in {"current_offset": known, "lag": lags}.items():
        for p in range(len(ends)):
            yield series(f"kafka_consumergroup_{metric}", partition=p, **labels), values.get(p, -1)
        yield series(f"kafka_consumergroup_{metric}_sum", **labels), sum(values.values())


def state_series(cluster: Kubernetes, kubelet: Kubelet, plan: Plan) -> Samples:
    for name, deployment in list(kubelet.deployments.items()):
        status = deployment["status"]
        for metric, value in {
            "spec_replicas": deployment["spec"]["replicas"],
            "status_replicas": status.get("replicas", 0),
            "status_replicas_ready": status.get("readyReplicas", 0),
            "status_replicas_available": status.get("availableReplicas", 0),
            "status_replicas_unavailable": status.get("unavailableReplicas", 0),
            "metadata_generation": deployment["metadata"]["generation"],
        }.items():
            yield series(f"kube_deployment_{metric}", deployment=name, namespace="default"), value
    for name, pod in list(kubelet.pods.items()):
        labels = {"container": "app", "namespace": "default", "pod": name}
        yield series("kube_pod_container_status_restarts_total", **labels), pod.restarts
        request = series("kube_pod_container_resource_requests", resource="cpu", **labels)
        yield request, plan.groups[pod.group].site.cpu_request_m / 1000
    for hpa in cluster.call("GET", HPAS)["items"]:
        labels = {"horizontalpodautoscaler": hpa["metadata"]["name"], "namespace": "default"}
        for metric, value in {
            "spec_min_replicas": hpa["spec"]["minReplicas"],
            "spec_max_replicas": hpa["spec"]["maxReplicas"],
            "status_current_replicas": hpa["status"].get("currentReplicas", 0),
            "status_desired_replicas": hpa["status"]["desiredReplicas"],
        }.items():
            yield series(f"kube_horizontalpodautoscaler_{metric}", **labels), value


def pod_series(usage: Mapping[str, Usage], kubelet: Kubelet, plan: Plan) -> Samples:
    """CPU, and for librdkafka's pods the timer that Micrometer serves for the Java ones."""
    for name, pod in list(kubelet.pods.items()):
        if not (used := usage.get(name)):
            continue
        labels = {"container": "app", "namespace": "default", "pod": name}
        yield series("container_cpu_usage_seconds_total", **labels), used.cpu_s
        if plan.groups[pod.group].site.client == "librdkafka":
            labels = {"application": pod.group, "name": name, "pod": name}
            yield series("spring_kafka_listener_seconds_count", **labels), used.handled
            yield series("spring_kafka_listener_seconds_sum", **labels), used.work_s
