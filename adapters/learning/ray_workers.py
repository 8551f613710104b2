"""The workers port, on a Ray cluster. Every node needs the same version of aepo."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from aepo.adapters.learning.extras import require_extra
from aepo.adapters.learning.local_workers import Train
from aepo.application.research.training.sweep import Files, TrainingRun
from aepo.domain.errors import AepoError


class RayWorkers:
    def __init__(self, train: Train, address: str) -> None:
        require_extra("ray", "--ray-address")
        self._train, self._address = train, address

    def carry_out(self, runs: Sequence[TrainingRun]) -> Iterator[tuple[TrainingRun, Files | str]]:
        ray = self._connect()
        try:
            remote = ray.remote(self._train)
            pending = {
                remote.options(num_cpus=1, num_gpus=int(run.device.startswith("cuda"))).remote(
                    run
                ): run
                for run in runs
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
        import ray

        own_cluster = {"include_dashboard": False} if self._address == "local" else {}
        start: Any = ray.init
        try:
            start(self._address, log_to_driver=False, logging_level="ERROR", **own_cluster)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise AepoError(f"cannot reach Ray at {self._address}: {error}") from None
        return ray
