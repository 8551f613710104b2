"""One spelling of `make_vec` for every environment, compiled or not."""

from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, VectorizeMode
from gymnasium.vector import VectorEnv

from aepo.adapters.rl.keywords import MAX_COPIES, checked_autoreset_mode, checked_count
from aepo.domain.errors import InvalidInputError

# A compiled environment's arrays are always fresh and its copies' spaces all alike.
_MET_ALREADY = ("copy", "observation_mode")


def _is_compiled(gym_id: str | EnvSpec, mode: VectorizeMode | str | None) -> bool:
    spec = gym_id if isinstance(gym_id, EnvSpec) else gymnasium.make(gym_id).spec
    assert spec
    mode = spec.kwargs.get("vectorization_mode", mode)
    if mode is None:
        return spec.vector_entry_point is not None
    return mode in (VectorizeMode.VECTOR_ENTRY_POINT, VectorizeMode.VECTOR_ENTRY_POINT.value)


def make_vec(
    gym_id: str | EnvSpec,
    num_envs: int = 1,
    vectorization_mode: VectorizeMode | str | None = None,
    vector_kwargs: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> VectorEnv[Any, Any, Any]:
    """`gymnasium.make_vec`, but `autoreset_mode` may be a keyword or in `vector_kwargs`.

    Gymnasium takes only the first for a compiled environment, and only the second for any other.
    """
    num_envs, for_vector = (
        checked_count("num_envs", num_envs, MAX_COPIES),
        dict(vector_kwargs or {}),
    )
    given = [
        each.pop("autoreset_mode") for each in (keywords, for_vector) if "autoreset_mode" in each
    ]
    modes = {"autoreset_mode": checked_autoreset_mode(given[0])} if given else {}
    if len(set(map(checked_autoreset_mode, given))) > 1:
        raise InvalidInputError(f"autoreset_mode can't be both {given[0]} and {given[1]}")
    if _is_compiled(gym_id, vectorization_mode):
        keywords |= modes | {k: v for k, v in for_vector.items() if k not in _MET_ALREADY}
        return gymnasium.make_vec(gym_id, num_envs, vectorization_mode, **keywords)
    return gymnasium.make_vec(gym_id, num_envs, vectorization_mode, for_vector | modes, **keywords)
