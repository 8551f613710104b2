"""Starts a pod's consumers when Kubernetes makes the pod, and stops them when it goes."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import count
from threading import RLock

from lab.consumers.workload import Workload
from lab.plan import Fault, Plan
from lab.stack.kubernetes import DEPLOYMENTS, PODS, Json, Kubernetes
from lab.tasks import Tasks

FIRST_BACK_OFF_S, LONGEST_BACK_OFF_S, UP_BETWEEN_CRASHES_S = 10, 300, 20
OLD_S = 3600
"""The first pods are taken to be this old, so that the autoscaler counts their CPU."""


def stamp(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


@dataclass
class Pod:
    group: str
    born: float
    slot: int | None = None
    """Its static members are named for this, as a StatefulSet's are."""
    restarts: int = 0


class Kubelet:
    def __init__(self, cluster: Kubernetes, workload: Workload, plan: Plan, tasks: Tasks) -> None:
        self._cluster, self._workload, self._plan, self._tasks = cluster, workload, plan, tasks
        self.pods: dict[str, Pod] = {}
        self.deployments: dict[str, Json] = {}
        self.sizes: dict[str, list[tuple[float, int, int]]] = {name: [] for name in plan.groups}
        """The time, the replicas asked for and those ready, at each change."""
        self._begun, self._lock = False, RLock()

    def create_deployments(self) -> None:
        self._tasks.after(0, self._watch_pods)
        self._tasks.after(0, self._watch_deployments)
        for name, group in self._plan.groups.items():
            labels, requests = {"app": name}, {"cpu": f"{group.site.cpu_request_m}m"}
            app = {"name": "app", "image": "none", "resources": {"requests": requests}}
            spec = {
                "replicas": group.pods,
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": {"containers": [app]}},
            }
            if group.site.static:  # A successor needs the name that the old pod gives up.
                spec["strategy"] = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
            self._cluster.call("POST", DEPLOYMENTS, {"metadata": {"name": name}, "spec": spec})

    def all_ready(self) -> bool:
        groups = self._plan.groups
        return all(it and it[-1][2] == groups[name].pods for name, it in self.sizes.items())

    def begin(self, begun: float) -> None:
        self._begun = True
        for name, group in self._plan.groups.items():
            for second in group.deploys:
                self._tasks.at(begun + second, partial(self._deploy, name))
            if (fault := group.fault) and fault.kind == "crash":
                self._tasks.at(begun + fault.start, partial(self._crash_some, name, fault, begun))

    def _watch_pods(self) -> None:
        for event, pod in self._cluster.watch(PODS):
            name, group = pod["metadata"]["name"], pod["metadata"]["labels"]["app"]
            if event == "ADDED":
                self.pods[name] = Pod(group, time.time() - (0 if self._begun else OLD_S))
                delay = self._plan.groups[group].site.start_s if self._begun else 0
                self._tasks.after(delay, partial(self._start, name))
            elif event == "DELETED":
                with self._lock:
                    del self.pods[name]
                    self._workload.stop_pod(name)

    def _watch_deployments(self) -> None:
        for _, deployment in self._cluster.watch(DEPLOYMENTS):
            name, ready = deployment["metadata"]["name"], deployment["status"].get("readyReplicas")
            self.deployments[name] = deployment
            self.sizes[name].append((time.time(), deployment["spec"]["replicas"], ready or 0))

    def _start(self, name: str) -> None:
        with self._lock:
            if not (pod := self.pods.get(name)):
                return
            if pod.slot is None:
                taken = {it.slot for it in list(self.pods.values()) if it.group == pod.group}
                pod.slot = next(slot for slot in count() if slot not in taken)
            self._workload.start_pod(pod.group, name, pod.slot)
        self._report(name, pod, ready=True)

    def _report(self, name: str, pod: Pod, ready: bool) -> None:
        since = stamp(time.time() if self._begun else pod.born)
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": since}
        status = {"phase": "Running", "startTime": stamp(pod.born), "conditions": [condition]}
        self._cluster.call("PATCH", f"{PODS}/{name}/status", {"status": status}, allow=(404, 409))

    def _deploy(self, group: str) -> None:
        template = {"metadata": {"annotations": {"deployed": stamp(time.time())}}}
        self._cluster.call("PATCH", f"{DEPLOYMENTS}/{group}", {"spec": {"template": template}})

    def _crash_some(self, group: str, fault: Fault, begun: float) -> None:
        names = [name for name, pod in list(self.pods.items()) if pod.group == group]
        for name in names[: fault.pods]:
            self._crash(name, FIRST_BACK_OFF_S, begun + fault.end)

    def _crash(self, name: str, back_off: float, until: float) -> None:
        if not (pod := self.pods.get(name)):
            return
        self._workload.stop_pod(name, crash=True)
        self._report(name, pod, ready=False)
        pod.restarts += 1
        down = back_off + self._plan.groups[pod.group].site.start_s
        self._tasks.after(down, partial(self._start, name))
        if (again := time.time() + down + UP_BETWEEN_CRASHES_S) < until:
            back_off = min(2 * back_off, LONGEST_BACK_OFF_S)
            self._tasks.at(again, partial(self._crash, name, back_off, until))
