"""A task whose truth stays sealed until the episode ends."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from aepo.domain.environments.core.task import Ratio, TimeStep

OUT_OF_STEPS = "out_of_steps"


class Staged(Protocol):
    @property
    def step(self) -> int: ...

    @property
    def ending(self) -> str | None:
        """Why the rules ended the episode, if they have."""


State = TypeVar("State", bound=Staged)
Observation = TypeVar("Observation")
Record = TypeVar("Record", bound=tuple[Any, ...])


def from_fields(record: type[Record]) -> Callable[[Iterable[Any]], Record]:
    """Makes a NamedTuple from all its fields in order, in half the time that calling it takes."""
    return partial(tuple.__new__, record)


_time_step = from_fields(TimeStep)


def as_json(value: Any) -> Any:
    """NamedTuples as objects, other tuples as lists, and enums as their values."""
    if isinstance(value, tuple):
        items = map(as_json, value)
        fields = getattr(value, "_fields", None)
        return dict(zip(fields, items, strict=True)) if fields else list(items)
    return value.value if isinstance(value, Enum) else value


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True, kw_only=True)
class SealedTask(ABC, Generic[State, Observation]):
    """Until the end, all that it says follows from the observation. Even a running score would
    let a player test guesses, so an unfinished episode scores 0 and has no measures."""

    env: ClassVar[str]
    name: str
    summary: str
    max_steps: int
    pass_mark: float
    first_graded_seed: int = 42

    @abstractmethod
    def observe(self, state: State) -> Observation: ...
    @abstractmethod
    def describe(self, observation: Observation) -> list[str]: ...
    @abstractmethod
    def truth(self, state: State) -> dict[str, Any]: ...
    @abstractmethod
    def grade(self, state: State) -> float: ...
    @abstractmethod
    def measure(self, state: State) -> Mapping[str, Ratio]: ...

    def options(self) -> Mapping[str, Any]:
        return {}

    def ending(self, state: State) -> str | None:
        return state.ending or (OUT_OF_STEPS if state.step >= self.max_steps else None)

    def moment(self, state: State, reward: float = 0.0) -> TimeStep[State, Observation]:
        terminated = state.ending is not None
        truncated = state.step >= self.max_steps and not terminated
        return _time_step((state, self.observe(state), reward, terminated, truncated))

    def settled(
        self, state: State, paid: float = 0.0, earned: float = 0.0
    ) -> TimeStep[State, Observation]:
        """For a task whose rewards sum to its score. `paid` and `earned` are running totals, before
        and after the step, that the observations reveal anyway. The last step pays the rest."""
        return self.moment(state, (self.grade(state) if self.ending(state) else earned) - paid)

    def info(self, state: State) -> dict[str, Any]:
        ending = self.ending(state)
        info = {"task": self.name, "step_in_episode": state.step, "termination_reason": ending}
        return info | {"score": self.grade(state), "truth": self.truth(state)} if ending else info

    def score(self, state: State) -> float:
        return self.grade(state) if self.ending(state) else 0.0

    def measures(self, state: State) -> Mapping[str, Ratio]:
        return self.measure(state) if self.ending(state) else {}

    def render(self, state: State) -> str:
        heading = f"{self.env} {self.name}, step {state.step}/{self.max_steps}"
        if ending := self.ending(state):
            heading += f": {ending.replace('_', ' ')}, score {self.grade(state):.3f}"
        return "\n".join([heading, *self.describe(self.observe(state))])
