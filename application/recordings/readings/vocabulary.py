"""The names that an environment can read from telemetry, and how each may be written."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Measure:
    """A quantity that a real system reports, such as a queue's lag."""

    name: str
    description: str = ""
    units: Mapping[str, float] = field(default_factory=dict)
    """What one of each unit is worth in the environment's own unit."""
    words: Mapping[str, int] = field(default_factory=dict)
    """Words that stand for numbers, in lower case and without spaces."""
    critical: float | None = None
    """The environment's danger line, if a mapping may scale a site's own line to it."""
    required: bool = False
    adds_up: bool = False
    """Whether its series make a total, as partitions' lags do. If not, the highest counts."""
    is_count: bool = False
    """If so, a column that is named like a length of time can't be it."""
    largest: float = 1e15
    """As written. A larger number is how an exporter says "unknown", or has lost digits."""
    signed: bool = False
    """If not, a negative number is how an exporter says "unknown"."""


@dataclass(frozen=True)
class LoggedAction:
    """A decision that the operator may have written down beside the readings."""

    name: str
    options: tuple[str, ...]
    """In lower case and without spaces. An option is logged as its word or its place here."""


@dataclass(frozen=True)
class Vocabulary:
    """The columns of `Readings.values` and `Readings.actions`, in order."""

    measures: tuple[Measure, ...]
    actions: tuple[LoggedAction, ...] = ()

    @property
    def measure_names(self) -> list[str]:
        return [measure.name for measure in self.measures]

    @property
    def action_names(self) -> list[str]:
        return [action.name for action in self.actions]

    @property
    def required(self) -> list[str]:
        return [measure.name for measure in self.measures if measure.required]

    def measure(self, name: str) -> Measure:
        return self.measures[self.measure_names.index(name)]
