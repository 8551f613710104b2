"""From what a user calls a policy to the policy."""

import re
from dataclasses import dataclass
from pathlib import Path

from aepo.adapters.learning.user_policy import load_user_policy
from aepo.adapters.storage.policy_file import read_policy
from aepo.application.research.episodes.environment import Catalog, Environment
from aepo.application.research.episodes.ports import RandomSource
from aepo.application.research.evaluation.exploits import Script
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.baselines import ConstantPolicy, RandomPolicy, RulePolicy
from aepo.application.research.policies.saved import SavedPolicy, unknown_agent
from aepo.application.research.policies.tool_calls import RandomCalls
from aepo.application.research.registration import Registration
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import InvalidInputError

PRETRAINED = "pretrained"


def for_task(name: str, task: AnyTask) -> str:
    """Fills in `{env}` and `{task}`, so that one name can stand for a policy for each task."""
    return name.replace("{env}", task.env).replace("{task}", task.name)


@dataclass(frozen=True)
class PolicyNames:
    randomness: RandomSource
    catalog: Catalog[Registration]

    def built_in(self, environment: Environment) -> list[str]:
        shipped = [PRETRAINED] if self._registered(environment).pretrained else []
        return [*shipped, "heuristic", *environment.other_baselines, "random"]

    def resolve(self, name: str, environment: Environment) -> Policy:
        if name == "random" and environment.toolbox:
            return RandomCalls(environment.toolbox, self.randomness)
        if name == "random":
            return RandomPolicy(environment.numeric, self.randomness)
        if name == "heuristic":
            return RulePolicy(name, environment.heuristic)
        if name in environment.other_baselines:
            return RulePolicy(name, environment.other_baselines[name])
        if name.startswith("constant:"):
            parts = re.split(r"[,\s]+", name.removeprefix("constant:").strip())
            numbers = [int(part) if re.fullmatch(r"-?\d{1,9}", part) else part for part in parts]
            return ConstantPolicy(environment.numeric, environment.numeric.checked_numbers(numbers))
        if name == PRETRAINED or (name and Path(name).exists()):
            return self._restored(self.saved(name, environment), name, environment)
        if re.fullmatch(r"(batch:)?[\w.]+:[\w.]+", name):
            return load_user_policy(name, environment)
        rules = ", ".join(["heuristic", *environment.other_baselines])
        raise InvalidInputError(
            f"unknown policy {name!r}: give random, {rules}, pretrained, llm, constant:N,N,...,"
            " a trained directory, module:callable or batch:module:callable"
        )

    def baseline(self, name: str, task: AnyTask) -> Policy | None:
        """A built-in policy or one of the environment's blind scripts."""
        environment = self.catalog.named(task.env)
        if name in self.built_in(environment):
            return self.resolve(name, environment)
        scripts = (each for each in environment.exploits if isinstance(each, Script))
        return next((RulePolicy(name, it.make_rule) for it in scripts if it.kind == name), None)

    def saved(self, name: str, environment: Environment) -> SavedPolicy:
        path = self._registered(environment).pretrained if name == PRETRAINED else Path(name)
        if path is None:
            raise InvalidInputError(f"no pretrained policy is shipped for {environment.name}")
        saved = read_policy(path)
        # Environments that share a codec, as the two rails do, can play each other's policies.
        if type(self.catalog.named(saved.env).codec) is not type(environment.codec):
            raise InvalidInputError(f"{name} was trained on {saved.env}, not {environment.name}")
        return saved

    def vetoed(self, policy: Policy, model_name: str, environment: Environment) -> Policy:
        if (veto := self._registered(environment).veto) is None:
            raise InvalidInputError(f"{environment.name} has no world model to veto with")
        return veto(policy, self.saved(model_name, environment), model_name, environment.numeric)

    def _restored(self, saved: SavedPolicy, name: str, environment: Environment) -> Policy:
        for method in self.catalog.named(saved.env).learners:
            if method.name == saved.agent:
                return method.restore(saved, name, environment.numeric)
        raise unknown_agent(saved, name)

    def _registered(self, environment: Environment) -> Registration:
        return self.catalog.named(environment.name)
