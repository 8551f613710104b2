"""The sweep store port: a result directory for each run."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.policy_file import read_policy
from aepo.adapters.storage.result_directory import METRICS_FILE
from aepo.application.research.training.sweep import Files, TrainingRun
from aepo.domain.errors import InvalidInputError


class _Result(BaseModel, allow_inf_nan=False):
    task: str
    policy: str
    score: float


class _Metrics(BaseModel):
    results: list[_Result]


class SweepDirectory:
    def __init__(self, path: Path) -> None:
        self._path = path

    def place(self, run: TrainingRun) -> str:
        """Named after all that decides a result, so a changed sweep never reuses a wrong one."""
        identity = json.dumps(run._replace(seed=0), sort_keys=True).encode()
        words = re.sub(r"[^\w=.-]+", "_", " ".join(sorted(run.label.split())))[:80]
        name = f"{run.agent}_{words}_{hashlib.sha256(identity).hexdigest()[:8]}"
        return str(self._path / name / f"seed-{run.seed}")

    def finished(self, run: TrainingRun) -> Mapping[str, Any] | None:
        path = Path(self.place(run), METRICS_FILE)
        if not path.exists():
            return None
        try:
            metrics = _Metrics.model_validate_json(path.read_bytes())
            if not any(result.policy == "trained" for result in metrics.results):
                raise ValueError
            read_policy(path.parent)
        except ValueError:
            raise InvalidInputError(
                f"the run in {path.parent} is damaged: remove {path} to repeat it"
            ) from None
        return metrics.model_dump()

    def keep(self, run: TrainingRun, files: Files) -> None:
        folder = Path(self.place(run))
        folder.mkdir(parents=True, exist_ok=True)
        # The metrics mark a run as finished, so they go last.
        for name in sorted(files, key=lambda name: name == METRICS_FILE):
            write_atomically(folder / Path(name).name, files[name])
