"""KEDA's operator: it makes the autoscaler, and moves a group to and from its idle size."""

import math
import time
from functools import partial

from lab.stack.kubernetes import DEPLOYMENTS, HPAS, Json, Kubernetes
from lab.stack.prometheus import Prometheus
from lab.stand_ins.keda_values import COMPOSITE, ScaledObject, Value
from lab.stand_ins.offsets import OffsetReader
from lab.tasks import Tasks


class KedaStandIn:
    def __init__(
        self, cluster: Kubernetes, reader: OffsetReader, prometheus: Prometheus, tasks: Tasks
    ) -> None:
        self._cluster, self._reader = cluster, reader
        self._prometheus, self._tasks = prometheus, tasks
        self._objects: dict[str, ScaledObject] = {}
        self._last_active: dict[str, float] = {}

    def create(self, manifest: Json) -> None:
        name, spec = manifest["metadata"]["name"], manifest["spec"]
        scaled = self._objects[name] = ScaledObject(name, spec)
        hpa = {"metadata": {"name": f"keda-hpa-{name}"}, "spec": scaled.hpa()}
        self._cluster.call("POST", HPAS, hpa)
        self._tasks.every(spec.get("pollingInterval", 30), partial(self._poll, name, spec))

    def value(self, name: str, metric: str) -> float | None:
        return self._read(name, metric)[metric].value if name in self._objects else None

    def _read(self, name: str, only: str = COMPOSITE) -> dict[str, Value]:
        return self._objects[name].read(self._reader.read([name])[name], self._ask, only)

    def _ask(self, query: str) -> float:
        found = self._prometheus.ask("query", query=query)
        if len(found) > 1:
            return math.nan  # The metric fails, as it does in KEDA.
        value = float(found[0]["value"][1]) if found else 0
        return value if math.isfinite(value) else 0

    def _poll(self, name: str, spec: Json) -> None:
        values = self._read(name).values()
        size = self._cluster.call("GET", f"{DEPLOYMENTS}/{name}")["spec"]["replicas"]
        least: int = spec.get("minReplicaCount", 0)
        idle: int = spec.get("idleReplicaCount", least)
        if not values or any(value.active for value in values):
            self._last_active[name] = time.time()
            wanted = max(size, least, 1)
        elif idle < max(least, 1):
            cooled = time.time() - self._last_active.get(name, 0) > spec.get("cooldownPeriod", 300)
            wanted = idle if cooled else size
        else:
            wanted = max(size, least)
        if wanted != size:
            self._cluster.scale(name, wanted)
