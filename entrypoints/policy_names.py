"""From what a user calls a policy to the policy."""

import re
from dataclasses import dataclass
from pathlib import Path

from aepo.adapters.files.policy_file import pretrained_path, read_policy, read_pretrained
from aepo.adapters.python.user_policy import load_user_policy
from aepo.application.environment import Catalog, Environment
from aepo.application.policies.base import Policy
from aepo.application.policies.baselines import ConstantPolicy, RandomPolicy, RulePolicy
from aepo.application.policies.saved import SavedPolicy, restore_lag_model, restore_policy
from aepo.application.policies.veto import VetoedPolicy
from aepo.application.ports import RandomSource
from aepo.domain.errors import InvalidInputError

PRETRAINED = "pretrained"


@dataclass(frozen=True)
class PolicyNames:
    randomness: RandomSource
    catalog: Catalog

    def built_in(self, environment: Environment) -> list[str]:
        shipped = [PRETRAINED] if pretrained_path(environment.name).exists() else []
        return [*shipped, "heuristic", *environment.other_baselines, "random"]

    def resolve(self, name: str, environment: Environment) -> Policy:
        codec = environment.codec
        if name == "random":
            return RandomPolicy(codec, self.randomness)
        if name == "heuristic":
            return RulePolicy(name, environment.heuristic)
        if name in environment.other_baselines:
            return RulePolicy(name, environment.other_baselines[name])
        if name.startswith("constant:"):
            parts = re.split(r"[,\s]+", name.removeprefix("constant:").strip())
            numbers = [int(part) if re.fullmatch(r"-?\d{1,9}", part) else part for part in parts]
            return ConstantPolicy(codec, codec.checked_numbers(numbers))
        if name == PRETRAINED or (name and Path(name).exists()):
            return restore_policy(self.saved(name, environment), name, codec)
        if re.fullmatch(r"[\w.]+:[\w.]+", name):
            return load_user_policy(name, codec)
        rules = ", ".join(["heuristic", *environment.other_baselines])
        raise InvalidInputError(
            f"unknown policy {name!r}: give random, {rules}, pretrained, llm, constant:N,N,...,"
            " a trained directory or module:callable"
        )

    def saved(self, name: str, environment: Environment) -> SavedPolicy:
        saved = read_pretrained(environment.name) if name == PRETRAINED else read_policy(Path(name))
        # Either rail's policy can play the other's rules.
        if type(self.catalog.named(saved.env).codec) is not type(environment.codec):
            raise InvalidInputError(f"{name} was trained on {saved.env}, not {environment.name}")
        return saved

    def vetoed(self, policy: Policy, model_name: str, environment: Environment) -> Policy:
        model = restore_lag_model(self.saved(model_name, environment), model_name)
        return VetoedPolicy(policy, model, environment.codec)
