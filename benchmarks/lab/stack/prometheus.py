"""A Prometheus that scrapes the lab, or serves what an earlier run kept."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import httpx2

from lab.stack.kubernetes import Json
from lab.stack.processes import HOST, Processes, free_port
from lab.stack.tools import program


class Prometheus(Processes):
    def __init__(
        self,
        folder: Path,
        targets: Mapping[str, int] | None = None,
        scrape_s: int = 15,
        kept: Path | None = None,
        port: int = 0,
    ) -> None:
        """`targets` are ports by job. `kept` is a folder that `keep` wrote; it stays unchanged."""
        super().__init__(folder)
        self._targets, self._scrape_s, self._kept = targets or {}, scrape_s, kept
        self._address = f"{HOST}:{port or free_port()}"
        self.url = f"http://{self._address}"
        self._client = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)

    def start(self) -> None:
        if self._kept:
            shutil.copytree(self._kept, self.folder / "data")
        jobs = [
            {"job_name": job, "static_configs": [{"targets": [f"{HOST}:{port}"]}]}
            for job, port in self._targets.items()
        ]
        config = {"global": {"scrape_interval": f"{self._scrape_s}s"}, "scrape_configs": jobs}
        (self.folder / "prometheus.yml").write_text(json.dumps(config))
        self.serve(
            "prometheus",
            program("prometheus"),
            f"--config.file={self.folder}/prometheus.yml",
            f"--storage.tsdb.path={self.folder}/data",
            "--storage.tsdb.retention.time=100y",
            f"--web.listen-address={self._address}",
        )
        self.until("Prometheus", lambda: self.ask("query", query="vector(1)"))

    def ask(self, endpoint: str, **parameters: str | float) -> list[Json]:
        try:
            answer = self._client.get(f"/api/v1/{endpoint}", params=parameters)
        except httpx2.TransportError as error:
            raise OSError(f"Prometheus: {error}") from error
        if answer.is_error:
            raise OSError(f"Prometheus: {answer.text[:400]}")
        data = answer.json()["data"]
        return [{"value": data["result"]}] if data["resultType"] == "scalar" else data["result"]

    def keep(self, into: Path) -> None:
        """Stops it, which puts every sample on the disk."""
        self.stop("prometheus", gently=True)
        shutil.copytree(self.folder / "data", into)
