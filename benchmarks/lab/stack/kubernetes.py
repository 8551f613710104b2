"""Kubernetes' control plane, with no nodes."""

import base64
import json
import secrets
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx2

from lab.stack.certificates import self_signed
from lab.stack.processes import HOST, Processes, free_port
from lab.stack.tools import program

Json = dict[str, Any]
PODS = "/api/v1/namespaces/default/pods"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
HPAS = "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers"
CONTROLLERS = ["horizontal-pod-autoscaler", "deployment", "replicaset"]


class Kubernetes(Processes):
    """etcd and the API server. `kubeconfig` is a file for kubectl."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.kubeconfig = folder / "kubeconfig"

    def start(self) -> None:
        self.certificate, self.key = certificate, key = self_signed(self.folder)
        token, port = secrets.token_hex(16), free_port()
        etcd, peer = (f"http://{HOST}:{free_port()}" for _ in range(2))
        url = f"https://{HOST}:{port}"
        (self.folder / "tokens").write_text(f"{token},lab,1,system:masters\n")
        self._write_kubeconfig(url, token)
        self._run(
            "etcd",
            f"data-dir={self.folder}/etcd",
            f"initial-cluster=default={peer}",
            *(f"{flag}-client-urls={etcd}" for flag in ("listen", "advertise")),
            *(f"{flag}-peer-urls={peer}" for flag in ("listen", "initial-advertise")),
        )
        self._run(
            "kube-apiserver",
            *(f"etcd-servers={etcd}", f"secure-port={port}", f"bind-address={HOST}"),
            *(f"advertise-address={HOST}", "endpoint-reconciler-type=none", "profiling=false"),
            *(f"tls-cert-file={certificate}", f"tls-private-key-file={key}"),
            *(f"token-auth-file={self.folder}/tokens", "anonymous-auth=false"),
            *("service-account-issuer=lab", f"service-account-key-file={certificate}"),
            *(f"service-account-signing-key-file={key}", "service-cluster-ip-range=10.0.0.0/24"),
            "disable-admission-plugins=ServiceAccount",
            # An aggregated server, such as KEDA's, takes the caller's name from these headers.
            *(f"proxy-client-cert-file={certificate}", f"proxy-client-key-file={key}"),
            f"requestheader-client-ca-file={certificate}",
            "requestheader-username-headers=X-Remote-User",
            "requestheader-group-headers=X-Remote-Group",
            "requestheader-extra-headers-prefix=X-Remote-Extra-",
        )
        self._client = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=certificate),
            timeout=60,
            trust_env=False,
        )
        self.until("the API server", lambda: self.call("GET", "/api/v1/namespaces/default"))

    def start_controllers(self) -> None:
        self._run(
            "kube-controller-manager",
            f"kubeconfig={self.kubeconfig}",
            "controllers=" + ",".join(f"{name}-controller" for name in CONTROLLERS),
            *(f"bind-address={HOST}", "secure-port=0", "leader-elect=false"),
            "concurrent-horizontal-pod-autoscaler-syncs=30",
            *("kube-api-qps=500", "kube-api-burst=1000"),
        )

    def register_metrics(self, group: str, port: int) -> None:
        """Endpoints may not be loopback addresses, but an ExternalName may."""
        service = {"type": "ExternalName", "externalName": HOST}
        body: Json = {"metadata": {"name": "metrics"}, "spec": service}
        self.call("POST", "/api/v1/namespaces/default/services", body, allow=(409,))
        spec = {
            "group": group,
            "version": "v1beta1",
            "groupPriorityMinimum": 100,
            "versionPriority": 100,
            "caBundle": base64.b64encode(self.certificate.read_bytes()).decode(),
            "service": {"namespace": "default", "name": "metrics", "port": port},
        }
        body = {"metadata": {"name": f"v1beta1.{group}"}, "spec": spec}
        self.call("POST", "/apis/apiregistration.k8s.io/v1/apiservices", body)
        self.until(group, lambda: self.call("GET", f"/apis/{group}/v1beta1"))

    def call(
        self, method: str, path: str, body: object = None, allow: tuple[int, ...] = ()
    ) -> Json:
        """Raises OSError, with the server's reason, for a status that is not allowed."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            answer = self._client.request(method, path, json=body, headers={"Content-Type": kind})
        except httpx2.TransportError as error:
            raise OSError(f"{method} {path}: {error}") from error
        if answer.is_error and answer.status_code not in allow:
            raise OSError(f"{method} {path}: {answer.status_code} {answer.text[:600]}")
        return dict(answer.json())

    def scale(self, deployment: str, replicas: int) -> None:
        self.call("PATCH", f"{DEPLOYMENTS}/{deployment}/scale", {"spec": {"replicas": replicas}})

    def watch(self, path: str) -> Iterator[tuple[str, Json]]:
        # Without resourceVersion=0, a watch on a quiet resource times out with this old etcd.
        query = "watch=1&resourceVersion=0&timeoutSeconds=86400"
        with self._client.stream("GET", f"{path}?{query}", timeout=None) as answer:
            for event in map(json.loads, answer.iter_lines()):
                if event["type"] == "ERROR":
                    raise OSError(f"{path}: {event['object']['message']}")
                yield event["type"], event["object"]

    def _write_kubeconfig(self, url: str, token: str) -> None:
        cluster = {"server": url, "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        }
        self.kubeconfig.write_text(json.dumps(config))

    def _run(self, name: str, *flags: str) -> None:
        self.serve(name, program(name), *(f"--{flag}" for flag in flags))
