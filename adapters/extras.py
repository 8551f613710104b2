"""The optional parts of the install, and what to say when one is missing."""

from importlib.util import find_spec

from aepo.domain.errors import AepoError

_MODULES = {
    "minari": "minari",
    "pettingzoo": "pettingzoo",
    "ray": "ray",
    "sb3": "stable_baselines3",
    "train": "torch",
}


class MissingExtraError(AepoError, ModuleNotFoundError):
    """The message has the command that installs it."""


def require_extra(extra: str, purpose: str) -> None:
    """It imports nothing, so it can come before any work."""
    module = _MODULES[extra]
    if find_spec(module) is None:
        raise MissingExtraError(
            f'{purpose} needs {module}: pip install "aepo[{extra}]"', name=module
        )
