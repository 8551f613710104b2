"""What training needs from outside, and what a learner hands back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.application.arrays import Features, Floats
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.saved import SavedPolicy
from aepo.domain.environments.core.task import AnyTask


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


class ProgressListener(Protocol):
    def advanced(self, share_done: float, point: CurvePoint) -> None: ...
    def reached(self, milestone: Milestone) -> None: ...


class Learner(Protocol):
    def learn(
        self, environment: Environment, task: AnyTask | None, seed: int, listener: ProgressListener
    ) -> Learned:
        """On every task unless one is named, and only on seeds from the training range."""


class Checkpoints(Protocol):
    """`run` is any text that tells one training from every other."""

    def load(self, run: str) -> SavedPolicy | None: ...
    def save(self, run: str, state: SavedPolicy) -> None: ...


class ResultStore(Protocol):
    def check_writable(self) -> None: ...

    def save(self, policy: SavedPolicy, metrics: Mapping[str, Any]) -> None:
        """All or nothing, and never at the cost of an earlier result."""


class Regressor(Protocol):
    """A network with one hidden ReLU layer, which learns a number from examples as they come."""

    def learn(self, inputs: Features, targets: Floats) -> None:
        """Both should be near unit size."""

    def parameters(self) -> Sequence[Features]:
        """The hidden layer's weight and bias, then the output's, with a row for each unit."""

    @property
    def typical_error(self) -> float:
        """The root mean square error on recent examples."""


class WorldModelFitter(Protocol):
    def __call__(
        self,
        saved: SavedPolicy,
        tasks: Sequence[AnyTask],
        players: Sequence[Policy],
        seed: int,
    ) -> tuple[SavedPolicy, Mapping[str, float]]:
        """The policy with a world model in it, and that model's errors on held-out episodes."""
