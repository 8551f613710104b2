"""A simulator that stops before each run, so that a job can report, give way or be cancelled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.simulation import Load, Result, Simulator, Trace
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.site import Site


@dataclass(frozen=True)
class PacedSimulator:
    simulator: Simulator
    before_run: Callable[[], None]
    _one_at_a_time: Any = field(default_factory=Lock)

    def replay(self, site: Site, load: Load, sizes: Ints, every: int = 0) -> Trace:
        with self._one_at_a_time:
            self.before_run()
        return self.simulator.replay(site, load, sizes, every)

    def replays(
        self, sites: Sequence[Site], load: Load, sizes: Ints, changes: Ints, seconds: Ints
    ) -> Floats:
        with self._one_at_a_time:
            self.before_run()
        return self.simulator.replays(sites, load, sizes, changes, seconds)

    def run(
        self, site: Site, load: Load, runbook: Runbook, consumers: int, every: int = 0
    ) -> Trace:
        with self._one_at_a_time:
            self.before_run()
        return self.simulator.run(site, load, runbook, consumers, every)

    def each(self, play: Callable[[Site], Result], sites: Sequence[Site]) -> Iterator[Result]:
        return self.simulator.each(play, sites)
