"""AEPO: a simulated payment rail. Importing it registers its Gymnasium ids.

The names in `__all__` are the whole public Python interface. Everything under `aepo.domain`,
`aepo.application`, `aepo.adapters` and `aepo.entrypoints` may change without notice.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from aepo.domain.errors import AepoError, EpisodeNotRunningError, InvalidInputError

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
        make_sb3_vec_env,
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
    "make_sb3_vec_env",
]


def _register(gym_id: str, env: str, *, compiled: bool = False) -> None:
    vector = "aepo._api:make_vector_env" if compiled else None
    # The environments check their own input and order, so wrappers would only cost time.
    gymnasium.register(
        gym_id,
        "aepo._api:GymEnv",
        vector_entry_point=vector,
        kwargs={"env": env},
        order_enforce=False,
        disable_env_checker=True,
    )


_register("aepo/Rail-v0", "rail", compiled=True)
_register("aepo/PricedRail-v0", "priced-rail", compiled=True)
_register("aepo/AlertTriage-v0", "triage")
_register("aepo/RootCause-v0", "root-cause")
_register("aepo/LedgerRepair-v0", "ledger")
_register("aepo/Forensics-v0", "forensics")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `import aepo` costs no more than Gymnasium does.
    if name in __all__:
        return getattr(import_module("aepo._api"), name)
    raise AttributeError(f"module 'aepo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
