"""AEPO: a simulated payment system. Importing it registers its Gymnasium ids.

The names in `__all__`, and in `aepo.pipeline`, are the whole public Python interface. Everything
under `aepo.domain`, `aepo.application`, `aepo.adapters` and `aepo.entrypoints` may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aepo.domain.errors import AepoError, EpisodeNotRunningError, InvalidInputError
from aepo.entrypoints import gym_ids as _gym_ids  # noqa: F401  (it registers the ids)

if TYPE_CHECKING:
    from aepo._api import (
        AEPOAction,
        AEPOObservation,
        DiscreteActions,
        ForensicsAction,
        ForensicsObservation,
        LedgerAction,
        LedgerObservation,
        RootCauseAction,
        RootCauseObservation,
        TriageAction,
        TriageObservation,
        TrlEnv,
        TypedEnv,
        UnifiedFintechEnv,
        evaluate,
        make_parallel_env,
        make_sb3_vec_env,
        make_vec,
    )

__version__ = "0.1.0"
__all__ = [
    "AEPOAction",
    "AEPOObservation",
    "AepoError",
    "DiscreteActions",
    "EpisodeNotRunningError",
    "ForensicsAction",
    "ForensicsObservation",
    "InvalidInputError",
    "LedgerAction",
    "LedgerObservation",
    "RootCauseAction",
    "RootCauseObservation",
    "TriageAction",
    "TriageObservation",
    "TrlEnv",
    "TypedEnv",
    "UnifiedFintechEnv",
    "evaluate",
    "make_parallel_env",
    "make_sb3_vec_env",
    "make_vec",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `import aepo` stays quick.
    if name == "pipeline":
        return import_module("aepo.pipeline")
    if name in __all__:
        return getattr(import_module("aepo._api"), name)
    raise AttributeError(f"module 'aepo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", "pipeline"]
