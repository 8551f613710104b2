"""A simulator that lets its job be cancelled, or give way, before each run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from aepo.adapters.simulation.pipeline.simulator import COMPILED, Loops, PipelineSimulator
from aepo.adapters.simulation.pipeline.stepped_run import CompiledSteppedRun, policy_in_charge
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy, SteppedRun
from aepo.application.pipeline.simulation import Load
from aepo.application.recordings.history import History
from aepo.application.screens import ControlError, RunningJob
from aepo.domain.pipeline.control import Orders
from aepo.domain.pipeline.site import Site

# A run can't be interrupted, and takes about a second for each 600 of these.
MAX_PARTITION_DAYS = 2000

_ready: set[Callable[..., Any]] = set()


class _PacedStage(CompiledSteppedRun):
    def __init__(self, site: Site, load: Load, consumers: int, pause: Callable[[], None]) -> None:
        super().__init__(site, load, consumers)
        self._pause = pause

    def advance(self, orders: Orders, until: int) -> tuple[float, float, float, int]:
        self._pause()
        return super().advance(orders, until)


class Paced:
    """With `expected`, it reports its runs as a share of that many."""

    def __init__(self, job: RunningJob, doing: str, expected: int = 0) -> None:
        self.doing, self.expected = doing, expected
        self._job, self._done = job, 0
        self.simulator = PipelineSimulator(Loops(*(partial(self._run, it) for it in COMPILED)))

    def planner(self, goal: Goal) -> NamedPolicy:
        def stage_of(site: Site, load: Load, consumers: int) -> SteppedRun:
            self._count()
            return _PacedStage(site, load, consumers, self._job.pause)

        return replace(policy_in_charge("planner", goal), stage_of=stage_of)

    def _count(self) -> None:
        if self.expected:
            self._job.progress(self.doing, min(self._done / self.expected, 1.0))
        self._job.pause()
        self._done += 1

    def _run(self, loop: Callable[..., Any], *arguments: Any) -> Any:
        self._count()
        if loop in _ready:
            return loop(*arguments)
        self._job.progress("Compiling the model, which is slow only the first time")
        found = loop(*arguments)
        _ready.add(loop)
        self._job.progress(self.doing)
        return found


def refuse_too_long(histories: list[History], partitions: int) -> None:
    days = max(it.times[-1] - it.times[0] for it in histories) / 86_400
    if days * partitions > MAX_PARTITION_DAYS:
        raise ControlError(
            "files",
            f"with {partitions:,} partitions the console plays up to"
            f" {MAX_PARTITION_DAYS / partitions:.2g} days: export less, or use the command line",
        )
