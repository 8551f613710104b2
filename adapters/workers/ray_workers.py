"""The workers port, on a Ray cluster. Every node needs the same version of aepo."""

import os
import socket
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from aepo.adapters.extras import require_extra
from aepo.domain.errors import AepoError

Job = TypeVar("Job")
Done = TypeVar("Done")
_CONNECT_SECONDS = 10


class RayWorkers(Generic[Job, Done]):
    def __init__(
        self,
        work: Callable[[Job], Done | str],
        address: str,
        needs_gpu: Callable[[Job], bool] = lambda _job: False,
    ) -> None:
        require_extra("ray", "a Ray cluster")
        self._work, self._address, self._needs_gpu = work, address, needs_gpu

    def carry_out(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Done | str]]:
        ray = self._connect()
        try:
            remote = ray.remote(self._work)
            pending = {
                remote.options(num_cpus=1, num_gpus=int(self._needs_gpu(job))).remote(job): job
                for job in jobs
            }
            while pending:
                (ready,), _ = ray.wait(list(pending))
                try:
                    outcome = ray.get(ready)
                except ray.exceptions.RayError as error:
                    outcome = f"{type(error).__name__}: {error}"
                yield pending.pop(ready), outcome
        finally:
            ray.shutdown()

    def _connect(self) -> Any:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        own_cluster = {"include_dashboard": False} if self._address == "local" else {}
        if own_cluster:
            # Ray runs whatever it is sent. Despite its name, this keeps Linux on loopback too.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        try:
            # Ray itself would try a wrong address for many minutes.
            if "/" not in self._address and (at := urlsplit(f"//{self._address}")).port:
                socket.create_connection((at.hostname, at.port), _CONNECT_SECONDS).close()
            import ray

            start: Any = ray.init
            start(self._address, log_to_driver=False, logging_level="ERROR", **own_cluster)
        except (OSError, ValueError, RuntimeError) as error:
            raise AepoError(f"cannot reach Ray at {self._address}: {error}") from None
        return ray
