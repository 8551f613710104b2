"""The result store port: a directory with the policy, its metrics and its plot."""

import json
import shutil
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.policy_file import POLICY_FILE, policy_bytes
from aepo.application.research.policies.saved import SavedPolicy
from aepo.domain.errors import InvalidInputError

METRICS_FILE = "metrics.json"
PLOT_FILE = "reward_curve.png"


class ResultDirectory:
    def __init__(self, path: Path, draw: Callable[[Mapping[str, Any]], bytes]) -> None:
        self.path = path
        self.earlier: Path | None = None
        self._draw = draw

    def check_writable(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise InvalidInputError(f"cannot write to {self.path}: {error.strerror}") from None

    def save(self, policy: SavedPolicy, metrics: Mapping[str, Any]) -> None:
        contents = {
            PLOT_FILE: self._draw(metrics),
            METRICS_FILE: json.dumps(metrics, indent=1).encode(),
            POLICY_FILE: policy_bytes(policy),
        }
        # Copied, not moved, so that the directory is a whole policy at every moment.
        if existing := [self.path / name for name in contents if (self.path / name).exists()]:
            self.earlier = self._claim_archive()
            for file in existing:
                shutil.copy2(file, self.earlier)
        for name, content in contents.items():
            write_atomically(self.path / name, content)

    def _claim_archive(self) -> Path:
        folders = (self.path / "earlier" / str(number) for number in count(1))
        free = next(folder for folder in folders if not folder.exists())
        free.mkdir(parents=True)
        return free
