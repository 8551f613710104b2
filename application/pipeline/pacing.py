"""A simulator that stops before each run, so that a job can report, give way or be cancelled."""

from collections.abc import Callable
from dataclasses import dataclass

from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.simulation import Load, Simulator, Trace
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.site import Site


@dataclass(frozen=True)
class PacedSimulator:
    simulator: Simulator
    before_run: Callable[[], None]

    def replay(
        self, site: Site, load: Load, sizes: Ints, *, slowest: bool
    ) -> tuple[Floats, Floats]:
        self.before_run()
        return self.simulator.replay(site, load, sizes, slowest=slowest)

    def run(
        self, site: Site, load: Load, runbook: Runbook, consumers: int, *, slowest: bool
    ) -> Trace:
        self.before_run()
        return self.simulator.run(site, load, runbook, consumers, slowest=slowest)

    def slowdowns(self, site: Site, load: Load, sizes: Ints, ends: Ints, targets: Floats) -> Floats:
        self.before_run()
        return self.simulator.slowdowns(site, load, sizes, ends, targets)
