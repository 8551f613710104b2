"""What the user wants of a pipeline, and the seam for whatever is in charge of it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Protocol

from aepo.application.arrays import Floats
from aepo.application.pipeline.advise.measures import Measures
from aepo.application.pipeline.advise.model import Model
from aepo.application.pipeline.advise.obstacles import Obstacle
from aepo.application.pipeline.advise.outlook import Condition, Recommendation
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.projection import Projection, Situation, Trial


class Estimate(NamedTuple):
    """The model, brought up to the latest row."""

    model: Model
    situation: Situation
    lags: Floats
    """By partition, as are `waits`. Where only totals are read, the model spreads them."""
    waits: Floats
    speed_is_bound: bool = False
    """Whether all that is known of the speed is what the group has kept up with."""

    def project(self, now: Situation, trial: Trial) -> Projection:
        return self.model.project(self.lags, self.waits, now, trial)


class View(NamedTuple):
    """All that a policy may know. It comes from the past alone."""

    measures: Measures
    state: Condition
    commit_interval: float
    partitions: int | None
    estimate: Estimate | None
    unknown: str
    """Why there is no estimate."""
    snapshot: Snapshot
    obstacle: Obstacle | None = None


class Policy(Protocol):
    """Is in charge of one pipeline, and is shown each of its rows after the first."""

    def advise(self, view: View, *, worded: bool) -> Recommendation | str:
        """The advice, or a sentence that says why there is none.

        Unless it is to be `worded`, nobody will read its reasons.
        """


@dataclass(frozen=True)
class Goal:
    max_wait: float
    """Seconds."""
    min_consumers: int = 1
    max_consumers: int | None = None
    """By default, one for each partition."""
    allow_shedding: bool = False
    runbook: NamedRunbook | None = None
    """Rules to dry-run in the planner's place. They keep to their own limits."""
    policy: Callable[["Goal"], Policy] | None = None
    """Makes a policy for each pipeline, in the planner's place."""
    group: str | None = None
    """The group's name, if the source gives it."""

    def __post_init__(self) -> None:
        if not 0 < self.max_wait < inf:
            raise InvalidInputError(f"the limit on the wait must be above 0, not {self.max_wait}")
        if self.max_consumers is not None and self.max_consumers < max(self.min_consumers, 1):
            raise InvalidInputError(
                f"the most consumers, {self.max_consumers}, is below the fewest, "
                f"{max(self.min_consumers, 1)}"
            )
