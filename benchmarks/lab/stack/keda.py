"""KEDA itself, for those who have built it. KEDA_CRDS names the file of its resources."""

import os
import shutil
from pathlib import Path

from lab.errors import LabError
from lab.stack.kubernetes import Json, Kubernetes
from lab.stack.processes import HOST, Processes, free_port
from lab.stack.tools import call, find, program

SCALED_OBJECTS = "/apis/keda.sh/v1alpha1/namespaces/default/scaledobjects"


def has_keda() -> bool:
    found = bool(find("keda-operator") and find("keda-adapter"))
    if found and "KEDA_CRDS" not in os.environ:
        raise LabError("KEDA is on PATH, so set KEDA_CRDS to the file or folder of its CRDs.")
    return found


class Keda(Processes):
    def __init__(self, folder: Path, cluster: Kubernetes) -> None:
        super().__init__(folder)
        self._cluster, self.port = cluster, free_port()

    def start(self) -> None:
        cluster, config, service = self._cluster, self._cluster.kubeconfig, free_port()
        for name in ("ca.crt", "tls.crt", "tls.key"):
            source = cluster.key if name == "tls.key" else cluster.certificate
            shutil.copy(source, self.folder / name)
        call(program("kubectl"), f"--kubeconfig={config}", "create", "-f", os.environ["KEDA_CRDS"])
        self.until("KEDA's resources", lambda: cluster.call("GET", SCALED_OBJECTS))
        env = {"KUBECONFIG": str(config), "WATCH_NAMESPACE": "", "POD_NAMESPACE": "default"}
        env["KEDA_CLUSTER_OBJECT_NAMESPACE"] = "default"
        self.serve(
            "keda-operator",
            *(program("keda-operator"), f"--cert-dir={self.folder}"),
            *("--enable-prometheus-metrics=false", "--health-probe-bind-address=0"),
            f"--metrics-service-bind-address={HOST}:{service}",
            **env,
        )
        self.serve(
            "keda-adapter",
            *(program("keda-adapter"), f"--cert-dir={self.folder}", f"--bind-address={HOST}"),
            *(f"--secure-port={self.port}", f"--port={free_port()}"),
            f"--metrics-service-address={HOST}:{service}",
            *(f"--tls-cert-file={cluster.certificate}", f"--tls-private-key-file={cluster.key}"),
            *(
                f"--{it}-kubeconfig={config}"
                for it in ("lister", "authentication", "authorization")
            ),
            **env,
        )

    def create(self, manifest: Json) -> None:
        self._cluster.call("POST", SCALED_OBJECTS, manifest)
