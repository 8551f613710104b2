"""A user's runbook, as the use cases take it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from aepo.application.diagnostics import Diagnostic
from aepo.domain.pipeline.scaling.runbook import Runbook

MAX_CONSUMERS = 10_000


@dataclass(frozen=True)
class NamedRunbook:
    name: str
    runbook: Runbook
    pages: tuple[str, ...] = ()
    """Each page rule's text, in the order of the bits of `Orders.paging`."""
    diagnostics: tuple[Diagnostic, ...] = ()


class ParameterKind(Enum):
    LEAST = auto()
    MOST = auto()
    SIZE = auto()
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
