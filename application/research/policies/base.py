"""The policy port, for one episode at a time or for many in lockstep."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

import numpy as np

from aepo.application.arrays import Bools, Floats, Ints
from aepo.application.research.episodes.ports import Codec
from aepo.domain.environments.core.task import AnyTask

VETO = "veto"
FALLBACK = "fallback"


class Choice(NamedTuple):
    """`flags` mark an action that is not plainly the policy's own. They are counted and audited."""

    action: Any
    flags: tuple[str, ...] = ()


class Choices(NamedTuple):
    actions: Ints
    flags: Mapping[str, Bools] = MappingProxyType({})


# Both are given observations and never `info`. A batch actor is also told what was actually
# done last step, since a veto or a person may have overruled it.
Actor = Callable[[Any], Choice]
BatchActor = Callable[[Floats, Ints | None], Choices]


class Policy(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def lockstep(self) -> bool:
        """Whether its episodes may be interleaved, which lets them run compiled."""

    def start(self, task: AnyTask, seed: int) -> Actor: ...


class ArrayPolicy(ABC):
    """Written once, on arrays. One episode is a batch of one."""

    lockstep = True

    def __init__(self, name: str, codec: Codec) -> None:
        self.name = name
        self.codec = codec

    @abstractmethod
    def start_batch(self, task: AnyTask, seeds: Ints) -> BatchActor: ...

    def start(self, task: AnyTask, seed: int) -> Actor:
        act_on_batch = self.start_batch(task, np.array([seed]))
        previous: Ints | None = None

        def act(observation: Any) -> Choice:
            nonlocal previous
            previous, flags = act_on_batch(
                self.codec.observation_array(observation)[None], previous
            )
            action = self.codec.action_from_numbers(tuple(previous[0].tolist()), observation)
            return Choice(action, tuple(flag for flag, raised in flags.items() if raised[0]))

        return act


def batch_actor(
    policy: Policy, task: AnyTask, seeds: Ints, observation_of: Callable[[list[float]], Any]
) -> BatchActor:
    """Any policy as a batch actor. One that isn't written on arrays is asked row by row."""
    if isinstance(policy, ArrayPolicy):
        return policy.start_batch(task, seeds)
    actors = [policy.start(task, seed) for seed in seeds.tolist()]

    def act(signals: Floats, _previous: Ints | None) -> Choices:
        rows = map(observation_of, signals.tolist())
        actions, flags = zip(
            *(actor(row) for actor, row in zip(actors, rows, strict=True)), strict=True
        )
        raised = {flag: np.array([flag in each for each in flags]) for flag in set().union(*flags)}
        numbers = np.frombuffer(b"".join(map(bytes, actions)), np.uint8).reshape(len(actors), -1)
        return Choices(numbers.astype(np.int64), raised)

    return act
