"""The port through which the use cases play a pipeline, a second at a time."""

from dataclasses import dataclass
from typing import Protocol

from aepo.application.arrays import Floats, Ints
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.site import Site

_FIRST_SECONDS = 30


@dataclass(frozen=True)
class Load:
    """What a pipeline is put through. Each array has a value for each second."""

    offered: Floats
    downstream: Floats
    first_lag: float

    @property
    def first_rate(self) -> float:
        """The rate at which messages are taken to have come before the start."""
        return float(self.offered[:_FIRST_SECONDS].mean())


@dataclass(frozen=True, kw_only=True)
class Trace:
    """Each array has a value for the end of each second."""

    produced: Floats
    """Messages since the start."""
    lag: Floats
    slowest_lag: Floats
    """The lag if every partition were as late as the latest. It is empty unless asked for."""
    consumers: Ints
    paging: Ints
    shed: float


class Simulator(Protocol):
    def replay(
        self, site: Site, load: Load, sizes: Ints, *, slowest: bool
    ) -> tuple[Floats, Floats]:
        """The lag and the slowest lag with these group sizes, if nothing is shed."""

    def run(
        self, site: Site, load: Load, runbook: Runbook, consumers: int, *, slowest: bool
    ) -> Trace:
        """What happens with the runbook in charge, from a group of this size."""

    def slowdowns(self, site: Site, load: Load, sizes: Ints, ends: Ints, targets: Floats) -> Floats:
        """See `infer_slowdowns` in the domain."""
