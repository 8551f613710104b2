"""A user's own function or model as a policy: `module:name` or `batch:module:name`."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from aepo.adapters.learning.foreign_policy import foreign_policy, is_model
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.baselines import RulePolicy
from aepo.domain.errors import AepoError, InvalidInputError


def load_user_policy(reference: str, environment: Environment) -> Policy:
    is_batched = reference.count(":") == 2
    # An installed command, unlike `python -m`, doesn't look in the working directory.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        function = pkgutil.resolve_name(reference.partition(":")[2] if is_batched else reference)
    except Exception as error:
        raise InvalidInputError(
            f"cannot load {reference}: {type(error).__name__}: {error}"
        ) from error
    if not (callable(function) or is_model(function)):
        raise InvalidInputError(f"{reference} is not callable")
    if is_batched or not callable(function):
        return foreign_policy(reference, function, environment.numeric)
    codec = environment.codec

    def rule(observation: Any) -> Any:
        typed = codec.observation_model.model_validate(codec.observation_json(observation))
        try:
            given = function(typed)
        except Exception as error:
            raise AepoError(f"{reference} raised {type(error).__name__}: {error}") from error
        try:
            return codec.parse_action(given, observation)
        except InvalidInputError as error:
            raise InvalidInputError(f"{reference} returned a bad action: {error}") from None

    # It may remember things between calls, so its episodes are never interleaved.
    return RulePolicy(reference, lambda _task: rule, lockstep=False)
