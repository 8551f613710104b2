"""A batch function, or a model with Stable-Baselines3's `predict`, as a policy.

The caller hands over a live object. Nothing here opens a file or imports the model's library.
"""

from collections.abc import Callable
from inspect import signature
from math import prod
from typing import Any

import numpy as np

from aepo.application.arrays import Bools, Features, by_decision
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.policies.batched import Agent, BatchedPolicy
from aepo.domain.errors import InvalidInputError

_EXTRAS = ("masks", "starts", "state")


def is_model(thing: object) -> bool:
    return hasattr(thing, "predict") and hasattr(thing, "observation_space")


def foreign_policy(name: str, thing: Any, codec: Codec) -> BatchedPolicy:
    if is_model(thing):
        return BatchedPolicy(name, codec, _from_model(name, thing, codec))
    if not callable(thing):
        raise InvalidInputError(
            "a policy is a name, a path, a function of a batch of observations or a"
            f" Stable-Baselines3 model, not {type(thing).__name__}"
        )
    return BatchedPolicy(name, codec, _from_function(name, thing))


def _from_function(name: str, function: Callable[..., Any]) -> Callable[[], Agent]:
    """It is given those of `masks`, `starts` and `state` that it names."""
    parameters = signature(function)
    wanted = [extra for extra in _EXTRAS if extra in list(parameters.parameters)[1:]]
    try:
        parameters.bind(None, **dict.fromkeys(wanted))
    except TypeError as error:
        raise InvalidInputError(
            f"{name} must take observations, and then any of {', '.join(_EXTRAS)} by name: {error}"
        ) from None

    def make_agent() -> Agent:
        state = None

        def agent(observations: Features, masks: Bools, starts: Bools) -> object:
            nonlocal state
            offered = dict(zip(_EXTRAS, (masks, starts, state), strict=True))
            answer = function(observations, **{extra: offered[extra] for extra in wanted})
            if "state" not in wanted:
                return answer
            if not (isinstance(answer, tuple) and len(answer) == 2):
                raise InvalidInputError(f"{name} takes a state, so it must return (actions, state)")
            actions, state = answer
            return actions

        return agent

    return make_agent


def _from_model(name: str, model: Any, codec: Codec) -> Callable[[], Agent]:
    counts, shape = codec.option_counts, codec.full_scale.shape
    space = model.action_space
    options = tuple(np.ravel(getattr(space, "nvec", getattr(space, "n", ()))).tolist())
    if model.observation_space.shape != shape or options not in (counts, (prod(counts),)):
        raise InvalidInputError(
            f"{name} was made for observations of shape {model.observation_space.shape} and the"
            f" actions {space}, but this environment has {shape} and {list(counts)} options."
            " Name its environment, or apply your wrappers in a function"
        )
    takes_masks = "action_masks" in signature(model.predict).parameters
    is_flattened = options != counts  # As `DiscreteActions` does.
    scaler = getattr(model, "get_vec_normalize_env", lambda: None)()

    def make_agent() -> Agent:
        state = None

        def agent(observations: Features, masks: Bools, starts: Bools) -> object:
            nonlocal state
            seen = observations if scaler is None else scaler.normalize_obs(observations)
            more = {}
            if takes_masks:
                more["action_masks"] = _joint(masks, counts) if is_flattened else masks
            actions, state = model.predict(seen, state, starts, deterministic=True, **more)
            return np.transpose(np.unravel_index(actions, counts)) if is_flattened else actions

        return agent

    return make_agent


def _joint(masks: Bools, counts: tuple[int, ...]) -> Bools:
    """A combination is possible if each of its options is."""
    joint = np.ones((len(masks), 1), np.bool_)
    for mask in by_decision(masks, counts):
        joint = (joint[:, :, None] & mask[:, None]).reshape(len(masks), -1)
    return joint
