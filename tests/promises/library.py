"""The facts of `import aepo`: its names, their signatures and fields, and its Gymnasium ids."""

import inspect

import gymnasium
import numpy as np
from pydantic import BaseModel

import aepo

from .facts import Facts


def gym_specs():
    return [spec for spec in gymnasium.registry.values() if spec.namespace == "aepo"]


def _add_signature(facts, subject, function):
    facts.add(subject, "callable")
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            facts.add(subject, "**" if each.kind is each.VAR_KEYWORD else "*")
            continue
        if each.kind is not each.POSITIONAL_ONLY:
            facts.add(subject, each.name)
        if each.kind is not each.KEYWORD_ONLY:
            facts.add(subject, f"{each.name}@{position}")
        required = each.default is each.empty
        facts.add(subject, f"!{each.name}" if required else f"{each.name}={each.default!r}")


def _is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == "aepo"


def _add_members(facts, subject, kind):
    names = {name for base in kind.__mro__ if _is_ours(base) for name in vars(base)}
    for name in sorted(names):
        if not name.startswith(("_", "model_")):
            facts.add(f"{subject} has", name)
            if inspect.isroutine(member := getattr(kind, name)):
                _add_signature(facts, f"{subject}.{name}()", member)


def _add_name(facts, name):
    thing, subject = getattr(aepo, name), f"aepo.{name}"
    if inspect.isclass(thing):
        bases = [each for each in thing.__mro__ if not _is_ours(each) or each is aepo.AepoError]
        facts.add(f"{subject} is", *({each.__name__ for each in bases} - {"Generic"}))
        _add_members(facts, subject, thing)
        if issubclass(thing, Exception):
            return
        if issubclass(thing, BaseModel):
            schema = thing.model_json_schema()
            facts.add_schema(subject, schema, schema, is_input=name.endswith("Action"))
            return
        thing = thing.__init__
    _add_signature(facts, f"{subject}()", thing)


def _add_environment(facts, spec):
    env = gymnasium.make(spec.id)
    seen = env.observation_space
    facts.add(spec.id, f"env={spec.kwargs['env']}")
    if isinstance(seen, gymnasium.spaces.Text):
        return
    bounds = f"{seen.dtype}{list(seen.shape)}:{np.min(seen.low)}..{np.max(seen.high)}"
    facts.add(spec.id, str(env.action_space), bounds)
    facts.add(f"{spec.id} renders", *env.metadata["render_modes"])
    _add_members(facts, "gymnasium.make()", type(env.unwrapped))
    env.reset(seed=0)
    facts.add(f"{spec.id} hidden_state()", *env.unwrapped.hidden_state())
    if spec.vector_entry_point:
        facts.add(spec.id, "compiled")
        _add_members(facts, "gymnasium.make_vec()", type(gymnasium.make_vec(spec.id)))


def library_facts():
    facts = Facts()
    facts.add("aepo.__all__", *aepo.__all__)
    for name in aepo.__all__:
        _add_name(facts, name)
    for spec in gym_specs():
        _add_environment(facts, spec)
    # Stored specs name these two.
    for entry_point in ("aepo._api:GymEnv", "aepo._api:make_vector_env"):
        creator = gymnasium.envs.registration.load_env_creator(entry_point)
        _add_signature(
            facts, entry_point, creator.__init__ if inspect.isclass(creator) else creator
        )
    return facts
