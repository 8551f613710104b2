"""From a policy's name to what shadow mode needs to know of it."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from aepo.adapters.learning.policy_names import PRETRAINED, PolicyNames
from aepo.adapters.storage.policy_file import policy_bytes
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.chosen import ChosenPolicy
from aepo.application.research.policies.language import LLM
from aepo.application.research.registration import Registration


def choose_policy(
    names: PolicyNames,
    environment: Registration,
    name: str,
    language_model: Callable[[], Policy] | None = None,
) -> ChosenPolicy:
    if name == LLM and language_model:
        model = language_model()
        return ChosenPolicy(model, model.name)
    policy = names.resolve(name, environment)
    if name != PRETRAINED and (name in names.built_in(environment) or not Path(name).exists()):
        return ChosenPolicy(policy, policy.name)
    saved = names.saved(name, environment)
    label = f"{name}@{sha256(policy_bytes(saved)).hexdigest()[:6]}"
    warnings = environment.load_telemetry().policy_warnings(name, saved)
    return ChosenPolicy(policy, label, saved, warnings)
