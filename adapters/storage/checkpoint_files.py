"""The checkpoints port. Each run has its own file, so another run never overwrites it."""

import hashlib
from pathlib import Path

from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.policy_file import policy_bytes, read_policy
from aepo.application.research.policies.saved import SavedPolicy
from aepo.domain.errors import InvalidInputError


class CheckpointFiles:
    def __init__(self, directory: Path, *, resume: bool) -> None:
        self._directory, self._resume = directory, resume
        self._used: Path | None = None

    def load(self, run: str) -> SavedPolicy | None:
        path = self._path(run)
        if self._resume and not path.exists():
            raise InvalidInputError(
                f"nothing to resume: {self._directory} has no checkpoint"
                " with this environment, task, seed and settings"
            )
        return read_policy(path) if self._resume else None

    def save(self, run: str, state: SavedPolicy) -> None:
        write_atomically(self._path(run), policy_bytes(state))

    def discard(self) -> None:
        """For once the finished result is safe."""
        if self._used:
            self._used.unlink(missing_ok=True)

    def _path(self, run: str) -> Path:
        name = hashlib.sha256(run.encode()).hexdigest()[:12]
        self._used = self._directory / f"checkpoint-{name}.safetensors"
        return self._used
