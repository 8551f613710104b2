"""The Gymnasium ids, known without loading any environment, so that `import aepo` is quick."""

from typing import NamedTuple

import gymnasium


class GymId(NamedTuple):
    name: str
    gym_id: str
    compiled: bool = False
    text: bool = False


# A test holds these equal to the registry's.
GYM_IDS = (
    GymId("rail", "aepo/Rail-v0", compiled=True),
    GymId("priced-rail", "aepo/PricedRail-v0", compiled=True),
    GymId("triage", "aepo/AlertTriage-v0"),
    GymId("root-cause", "aepo/RootCause-v0"),
    GymId("ledger", "aepo/LedgerRepair-v0"),
    GymId("forensics", "aepo/Forensics-v0"),
    GymId("pipeline", "aepo/Pipeline-v0", compiled=True),
    GymId("on-call", "aepo/OnCall-v0", text=True),
)


def offer_to_gymnasium(name: str, gym_id: str, compiled: bool, text: bool) -> None:
    gymnasium.register(
        gym_id,
        # Users' stored specs hold these names, so they never change.
        "aepo._api:GymTextEnv" if text else "aepo._api:GymEnv",
        vector_entry_point="aepo._api:make_vector_env" if compiled else None,
        kwargs={"env": name},
        # The environments check their own input and order, so wrappers would only cost time.
        order_enforce=False,
        disable_env_checker=True,
    )


for _each in GYM_IDS:
    offer_to_gymnasium(*_each)
