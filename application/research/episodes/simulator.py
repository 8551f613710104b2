"""The port for playing many episodes of one environment in lockstep."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.application.research.episodes.ranges import NumberRange
from aepo.domain.environments.core.task import AnyTask, Ratio


class BatchStep(NamedTuple):
    """Rows of episodes that had already ended mean nothing."""

    signals: Floats
    rewards: Floats
    terminated: Bools
    probed: Floats
    """A true value that the environment offers to world models, such as the lag without noise."""


class Batch(Protocol):
    """One graded episode for each seed. Arrays handed out are never written to again."""

    @property
    def signals(self) -> Floats: ...
    @property
    def running(self) -> Bools: ...

    def step(self, actions: Ints) -> BatchStep: ...
    def scores(self) -> Floats: ...

    def measures(self) -> Mapping[str, Ratio]:
        """Pooled over the episodes."""


class AutoresetStep(NamedTuple):
    features: Features
    rewards: Floats
    terminated: Bools
    truncated: Bools


class AutoresetBatch(Protocol):
    """Copies of one task that play episode after episode, for learners. Nothing is graded."""

    seeds: Ints
    """Of each copy's current episode."""
    ended: Bools

    def open(self, chosen: Bools, seeds: Ints | None = None) -> Features:
        """Starts the chosen copies on `seeds`, or on the seeds after their own. A row for each."""

    def step(self, actions: object) -> AutoresetStep:
        """A copy that has ended ignores its action and starts its next episode."""

    def info(self) -> Mapping[str, Floats]:
        """Where each copy stands now, if the batch was made `with_info`.

        It holds `score` and every number that a single episode's `numeric_info` would, with dots
        between nested names, as in `costs.fraud`. These arrays are never written to again.
        """


class Simulator(Protocol):
    def open(self, task: AnyTask, seeds: Ints) -> Batch: ...

    def autoreset_batch(
        self,
        task: AnyTask,
        copies: int,
        threads: int,
        *,
        with_info: bool = False,
        ranges: Sequence[NumberRange] = (),
    ) -> AutoresetBatch:
        """Its copies must be opened before the first step.

        Each episode draws its own number from each of `ranges`. A simulator that can't do that
        raises InvalidInputError. For copies with different tasks, callers make a batch for each.
        """

    def checked_actions(self, actions: object, copies: int) -> Ints:
        """A row for each copy, or InvalidInputError. A batch checks its own."""

    def observation_of(self, row: Sequence[float]) -> Any:
        """One row of a batch's signals, as a single episode would have shown it."""
