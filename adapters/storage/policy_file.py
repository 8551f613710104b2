"""A policy as one safetensors file. Its header holds the description, as JSON."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from aepo.adapters.schemas.base import first_problem
from aepo.application.research.policies.saved import Arrays, SavedPolicy
from aepo.domain.errors import InvalidInputError

POLICY_FILE = "policy.safetensors"
FORMAT_VERSION = 1
_HEADER_KEY = "aepo"


class _Versioned(BaseModel):
    version: int


class _Header(_Versioned):
    agent: str
    env: str
    tasks: tuple[str, ...]
    settings: dict[str, Any]
    sha256: str = ""


def _checksum(header: _Header, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header.model_dump(exclude={"sha256"})).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def policy_bytes(policy: SavedPolicy) -> bytes:
    header = _Header.model_validate({"version": FORMAT_VERSION, **policy._asdict()})
    arrays = {name: np.ascontiguousarray(array) for name, array in policy.arrays.items()}
    header.sha256 = _checksum(header, arrays)
    return save(arrays, {_HEADER_KEY: header.model_dump_json()})


def _refuse_other_kinds(path: Path) -> None:
    """Only the name is looked at, so a pickle is never opened."""
    if path.suffix.lower() in (".yml", ".yaml", ".toml"):
        raise InvalidInputError(
            f"{path} is not a policy, which is a built-in name, a trained directory or"
            " module:callable. A runbook goes to --runbook, with --site"
        )
    if path.suffix.lower() in (".zip", ".pt", ".pth", ".pkl"):
        raise InvalidInputError(
            f"{path} looks like another library's model, and aepo loads no pickles. To grade it,"
            " load it in a module of your own and give --policy module:callable"
            ' (see "Grading another library\'s model" in the manual)'
        )


def read_policy(location: Path) -> SavedPolicy:
    """From a result directory, or from the file itself."""
    path = location / POLICY_FILE if location.is_dir() else location
    if not path.is_file():
        raise InvalidInputError(f"{location} is not a policy: it has no {POLICY_FILE}")
    _refuse_other_kinds(path)
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_HEADER_KEY, "{}")
            if (version := _Versioned.model_validate_json(text).version) > FORMAT_VERSION:
                raise InvalidInputError(f"{path} has format version {version}: upgrade aepo")
            header = _Header.model_validate_json(text)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, TypeError) as error:
        raise InvalidInputError(f"{path} is damaged or is not a policy: {error}") from None
    except ValidationError as error:
        raise InvalidInputError(f"{path} is not an aepo policy: {first_problem(error)}") from None
    if header.sha256 != _checksum(header, arrays):
        raise InvalidInputError(f"{path} is damaged: its checksum doesn't match")
    return SavedPolicy(header.agent, header.env, header.tasks, header.settings, arrays)
