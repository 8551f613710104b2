"""A user's runbook, as the use cases take it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from aepo.application.diagnostics import Diagnostic
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.promql.syntax import Expr

MAX_CONSUMERS = 10_000


class Timetable(Protocol):
    def windows(self, first: float, last: float) -> list[tuple[float, float]]:
        """When it goes on and off between these times, in seconds since 1970."""


@dataclass(frozen=True)
class Metric:
    """What a trigger names, which has a meaning only beside a recording."""

    place: str
    """Such as `the kafka trigger at line 12`."""
    groups: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    partitions: tuple[range, ...] = ()
    query: Expr | None = None
    timetable: Timetable | None = None
    about_kafka: bool = False


@dataclass(frozen=True)
class Refusal:
    """An object that can't be played, or a file that can't be read."""

    file: str
    line: int
    reason: str
    groups: tuple[str, ...] = ()
    about_kafka: bool = True
    """False for an object that shows no sign of sizing a Kafka consumer."""
    name: str = ""

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


@dataclass(frozen=True)
class Origin:
    """Where a runbook stands, and what it says that it sizes."""

    file: str = ""
    line: int = 1
    kind: str = "rules"
    """Or a manifest's `kind`."""
    name: str = ""
    """The object's own, which `#NAME` chooses."""
    workload: str = ""
    groups: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    about_kafka: bool = True
    paired_with: str | None = None
    """The group that the user gave it, whatever it names."""
    given: str = ""
    """The file or folder that the user named."""
    obvious: bool = True
    """Whether all that `given` holds for Kafka is about one group, and this is part of it."""
    beside: tuple[Refusal, ...] = ()
    """What `given` holds that can't be played."""


@dataclass(frozen=True)
class NamedRunbook:
    name: str
    runbook: Runbook
    """It sees only the group's totals until a `Binding` has shown it the group."""
    pages: tuple[str, ...] = ()
    """Each page rule's text, in the order of the bits of `Orders.paging`."""
    diagnostics: tuple[Diagnostic, ...] = ()
    metrics: tuple[Metric, ...] = ()
    """One for each of the autoscaler's triggers."""
    origin: Origin = Origin()


class ParameterKind(Enum):
    LEAST = auto()
    MOST = auto()
    SIZE = auto()
    REPLICAS = auto()
    """A fixed size, which is both the least and the most."""
    STEP = auto()
    """Consumers to add, or to remove if it is negative."""
    THRESHOLD = auto()
    SECONDS = auto()
    ADMIT = auto()


@dataclass(frozen=True)
class TunableParameter:
    """A number in the user's file that tuning may change."""

    name: str
    kind: ParameterKind
    value: float
    grain: float = 1.0
    """A new value is a multiple of this."""
    highest: float = math.inf
    compared_with: str = ""
    """For a number in a condition, the measure. Such numbers keep their order."""


class TunableRunbook(Protocol):
    @property
    def named(self) -> NamedRunbook: ...
    @property
    def parameters(self) -> Sequence[TunableParameter]: ...
    def with_values(self, values: Sequence[float]) -> Runbook:
        """What the file would mean with a value for each parameter."""

    def rewritten(self, values: Sequence[float]) -> str:
        """Its text with those values."""
