"""The seam that every environment's rules plug into."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

State = TypeVar("State")
Observation = TypeVar("Observation")
Action_contra = TypeVar("Action_contra", contravariant=True)

UNIFORMS_PER_ROLL = 14
NORMALS_PER_ROLL = 2


class Dice(Protocol):
    """One episode's luck, fixed by its seed whatever the agent does."""

    def roll(self, number: int) -> Sequence[float]:
        """Fourteen uniforms in (0, 1), then two standard normals. Same number, same roll."""

    def tape(self, length: int) -> "Tape":
        """At least so many of its uniforms, roll after roll, for rules that read them in bulk."""


class Tape(Protocol):
    @property
    def uniforms(self) -> Sequence[float]: ...

    def belows(self, start: int, stride: int, limits: int | range, count: int) -> list[int]:
        """What `Draws.below` gives at `count` places, for one limit or for each of a range."""

    def pairs(
        self, start: int, stride: int, limit: int, count: int, after: Sequence[tuple[int, int]]
    ) -> tuple["Column", "Column"]:
        """The pairs given, then two different numbers under `limit` from each of `count` places.

        The first is `below(limit)`, and the second lies `1 + below(limit - 1)` on, going round.
        """


class Column(Protocol):
    @property
    def numbers(self) -> Sequence[int]: ...

    def places_of(self, number: int) -> list[int]: ...


class TimeStep(NamedTuple, Generic[State, Observation]):
    """Where an episode stands after a reset or a step."""

    state: State
    observation: Observation
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False


class Ratio(NamedTuple):
    """A measure kept as two sums, so that episodes can be pooled. A count has a whole of 1."""

    part: float
    whole: float = 1.0


class Task(Protocol[State, Observation, Action_contra]):
    """One task of one environment. Every method is pure and every state immutable."""

    @property
    def env(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def max_steps(self) -> int: ...
    @property
    def pass_mark(self) -> float: ...
    @property
    def first_graded_seed(self) -> int: ...

    def options(self) -> Mapping[str, Any]:
        """What, beyond its name, it takes to build this task again. JSON values only."""

    def start(self, dice: Dice) -> TimeStep[State, Observation]: ...

    def step(
        self, state: State, action: Action_contra, dice: Dice
    ) -> TimeStep[State, Observation]: ...

    def info(self, state: State) -> dict[str, Any]:
        """Detail for people and training targets. A graded policy is never given it."""

    def truth(self, state: State) -> dict[str, Any]:
        """What the observation hides, as JSON values. No transport offers it mid-episode."""

    def score(self, state: State) -> float:
        """In [0, 1]."""

    def measures(self, state: State) -> Mapping[str, Ratio]: ...

    def render(self, state: State) -> str: ...


AnyTask = Task[Any, Any, Any]


class Campaign(Protocol):
    """What outlives an episode when play is adaptive."""

    def next_task(self, named: AnyTask | None) -> AnyTask:
        """The named task, or the curriculum's, as hard as the campaign has made it."""

    def after(self, score: float, *, may_promote: bool) -> "Campaign": ...
