"""What Kubernetes' autoscaler asks: metrics-server for CPU, and KEDA for external metrics."""

import json
import math
import time
from collections.abc import Callable
from urllib.parse import SplitResult, parse_qs

from lab.consumers.workload import Usage, Workload
from lab.stack.kubernetes import Json
from lab.stand_ins.kubelet import Kubelet, stamp

EXTERNAL, RESOURCE = "external.metrics.k8s.io", "metrics.k8s.io"
RESOLUTION_S = 15


class MetricsApi:
    def __init__(
        self, workload: Workload, kubelet: Kubelet, external: Callable[[str, str], float | None]
    ) -> None:
        self._workload, self._kubelet, self._external = workload, kubelet, external
        self._last: tuple[float, dict[str, Usage]] = (0, {})
        self._cpu: dict[str, Json] = {}

    def sample_cpu(self) -> None:
        then, before = self._last
        now, usage = self._last = time.time(), self._workload.usage()
        used = {pod: usage[pod].cpu_s - before[pod].cpu_s for pod in usage.keys() & before.keys()}
        self._cpu = {
            pod: {
                "metadata": {"name": pod},
                "timestamp": stamp(now),
                "window": f"{RESOLUTION_S}s",
                "containers": [{"name": "app", "usage": {"cpu": f"{cpu / (now - then):.9f}"}}],
            }
            for pod, cpu in used.items()
            if cpu >= 0  # Otherwise it has restarted.
        }

    def answer(self, url: SplitResult) -> tuple[int, str]:
        match url.path.strip("/").split("/"):
            case ["apis", api, "v1beta1"]:
                pods = {"name": "pods", "kind": "Metrics", "namespaced": True, "verbs": ["list"]}
                listing = {"groupVersion": f"{api}/v1beta1", "resources": [pods]}
                return 200, json.dumps({"kind": "APIResourceList", "apiVersion": "v1"} | listing)
            case ["apis", api, "v1beta1", "namespaces", _, metric] if "labelSelector" in url.query:
                name = parse_qs(url.query)["labelSelector"][0].rpartition("=")[2]
                body = self._pods(name) if api == RESOURCE else self._value(name, metric)
                return (200 if body else 500), json.dumps(body | {"apiVersion": f"{api}/v1beta1"})
        return 404, "{}"

    def _pods(self, group: str) -> Json:
        cpu, pods = self._cpu, list(self._kubelet.pods.items())
        items = [cpu[name] for name, pod in pods if pod.group == group and name in cpu]
        return {"kind": "PodMetricsList", "items": items}

    def _value(self, scaled_object: str, metric: str) -> Json:
        value = self._external(scaled_object, metric)
        if value is None or not math.isfinite(value):
            return {}
        item = {"metricName": metric, "timestamp": stamp(time.time())}
        item["value"] = f"{int(value * 1000)}m"
        return {"kind": "ExternalMetricValueList", "items": [item]}
