"""Starts everything that a plan needs, in order."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from lab.consumers.workload import Workload
from lab.plan import Plan
from lab.stack.broker import Broker
from lab.stack.keda import Keda, has_keda
from lab.stack.kubernetes import Kubernetes
from lab.stack.processes import HOST, Processes, free_port
from lab.stack.prometheus import Prometheus
from lab.stack.tools import find
from lab.stand_ins import exporters
from lab.stand_ins.keda import KedaStandIn
from lab.stand_ins.kubelet import Kubelet
from lab.stand_ins.metrics_api import EXTERNAL, RESOLUTION_S, RESOURCE, MetricsApi
from lab.stand_ins.offsets import OffsetReader
from lab.stand_ins.serving import serving
from lab.tasks import Tasks


class Bench:
    """All of it ends with `stack`."""

    def __init__(
        self, plan: Plan, folder: Path, stack: ExitStack, say: Callable[[str], None]
    ) -> None:
        self.plan, self._folder, self._stack = plan, folder, stack
        self.tasks = Tasks()
        stack.callback(self.tasks.close)
        say("Starting Kafka")
        self.broker = stack.enter_context(Broker(folder / "kafka", lasting=plan.is_long))
        self.reader = OffsetReader(self.broker.admin, plan)
        self.workload = stack.enter_context(Workload(folder / "pods", plan, self.broker.address))
        say("Starting Kubernetes and Prometheus")
        self.cluster = stack.enter_context(Kubernetes(folder / "kubernetes"))
        self.others = stack.enter_context(Processes(folder / "others"))
        self.kubelet = Kubelet(self.cluster, self.workload, plan, self.tasks)
        self.served_by = {"kafka_exporter": "the lab", "keda": "the lab"}
        self.prometheus = stack.enter_context(
            Prometheus(folder / "prometheus", self._start_exporters(), plan.scrape_s)
        )
        self._running: list[Processes] = [self.broker, self.workload, self.cluster]
        self._running += [self.others, self.prometheus]
        self.keda = self._start_metrics_apis(say)
        self.cluster.start_controllers()
        say(f"Starting {sum(group.pods for group in plan.groups.values())} pods")
        self.kubelet.create_deployments()
        self.cluster.until("the pods to join their groups", self._settled)

    def check(self) -> None:
        for processes in self._running:
            processes.check()
        self.tasks.check()

    def _settled(self) -> bool:
        self.check()
        if not self.kubelet.all_ready():
            return False
        groups = {name: group for name, group in self.plan.groups.items() if group.pods}
        answers = self.broker.admin.describe_consumer_groups(list(groups)) if groups else {}
        return all(
            not answer.exception()
            and answer.result().state.name == "STABLE"
            and len(answer.result().members)
            == groups[name].pods * groups[name].site.members_per_pod
            for name, answer in answers.items()
        )

    def _start_exporters(self) -> dict[str, int]:
        plan, kubelet = self.plan, self.kubelet

        def serve(samples: Callable[[], exporters.Samples]) -> int:
            server = serving(lambda _: (200, exporters.exposition(samples())), self.tasks)
            return self._stack.enter_context(server)

        if exporter := find("kafka_exporter"):
            self.served_by["kafka_exporter"], offsets = "kafka_exporter", free_port()
            listen = f"--web.listen-address={HOST}:{offsets}"
            self.others.serve("exporter", exporter, f"--kafka.server={self.broker.address}", listen)
        else:
            offsets = serve(lambda: exporters.kafka_series(self.reader, self._begun_groups()))
        return {
            "kafka-exporter": offsets,
            "apps": self.workload.port,
            "kube-state-metrics": serve(
                lambda: exporters.state_series(self.cluster, kubelet, plan)
            ),
            "cadvisor": serve(lambda: exporters.pod_series(self.workload.usage(), kubelet, plan)),
        }

    def _begun_groups(self) -> list[str]:
        return list(self.plan.groups) if self.workload.has_begun else []

    def _start_metrics_apis(self, say: Callable[[str], None]) -> Keda | KedaStandIn:
        cluster = self.cluster
        stand_in = KedaStandIn(cluster, self.reader, self.prometheus, self.tasks)
        api = MetricsApi(self.workload, self.kubelet, stand_in.value)
        self.tasks.every(RESOLUTION_S, api.sample_cpu)
        server = serving(api.answer, self.tasks, (cluster.certificate, cluster.key))
        port = self._stack.enter_context(server)
        cluster.register_metrics(RESOURCE, port)
        if not (any(group.manifest for group in self.plan.groups.values()) and has_keda()):
            cluster.register_metrics(EXTERNAL, port)
            return stand_in
        say("KEDA's adapter serves its own metrics on every interface, not on loopback alone")
        keda = self._stack.enter_context(Keda(self._folder / "keda", cluster))
        self._running.append(keda)
        self.served_by["keda"] = "KEDA"
        cluster.register_metrics(EXTERNAL, keda.port)
        return keda
