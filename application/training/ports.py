"""What training needs from outside, and what a learner hands back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.application.arrays import Floats, Ints
from aepo.application.environment import Environment
from aepo.application.policies.lag_model import LagModel
from aepo.application.policies.saved import SavedPolicy
from aepo.domain.task import AnyTask


class CurvePoint(NamedTuple):
    """`episodes`, `steps` and `seconds` count all of training so far."""

    episodes: int
    steps: int
    seconds: float
    task: str
    score: float
    threat: float | None = None


class Milestone(NamedTuple):
    kind: str
    episodes: int
    text: str


class Learned(NamedTuple):
    policy: SavedPolicy
    curve: Sequence[CurvePoint]
    milestones: Sequence[Milestone] = ()


class Watcher(Protocol):
    def advanced(self, share_done: float, point: CurvePoint) -> None: ...
    def reached(self, milestone: Milestone) -> None: ...


class Learner(Protocol):
    def learn(
        self, environment: Environment, task: AnyTask | None, seed: int, watcher: Watcher
    ) -> Learned:
        """On every task unless one is named, and only on seeds from the training range."""


class WorldModel(Protocol):
    """Predicts the next step's true lag from what the agent saw and did."""

    def learn(self, signals: Floats, actions: Ints, next_lag: Floats) -> None: ...
    def frozen(self) -> LagModel: ...


class Checkpoints(Protocol):
    """`run` is any text that tells one training from every other."""

    def load(self, run: str) -> SavedPolicy | None: ...
    def save(self, run: str, state: SavedPolicy) -> None: ...


class ResultStore(Protocol):
    def check_writable(self) -> None: ...

    def save(self, policy: SavedPolicy, metrics: Mapping[str, Any]) -> None:
        """All or nothing, and never at the cost of an earlier result."""
