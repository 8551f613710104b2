"""The simulator port, for any environment that has a `Kernel`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aepo.adapters.simulation.numba.autoreset_batch import CompiledAutoresetBatch
from aepo.adapters.simulation.numba.compiled_kernel import CompiledKernel
from aepo.adapters.simulation.numba.rows import LANES
from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.ranges import NumberRange
from aepo.application.research.episodes.simulator import BatchStep
from aepo.domain.environments.core.task import Ratio


class CompiledBatch:
    """Graded episodes in lockstep."""

    def __init__(self, code: CompiledKernel, scenario: Any, seeds: Ints) -> None:
        self._code, self._rules, self._scenario = code, code.kernel.rules, scenario
        self._numbers = code.pack_scenario(scenario)
        copies, tally = len(seeds), code.fresh_tally(code.layout.tally.names)
        self._cells = code.allocate_cells(copies, tally)
        self._actions = code.allocate_actions(copies)
        self.running = np.ones(copies, dtype=np.bool_)
        own_seeds, no_ranges = np.array(seeds, dtype=np.int64), code.pack_ranges(None, ())
        self.signals, _ = code.open(
            self._cells, self._numbers, no_ranges, np.arange(copies), own_seeds, tally
        )

    def step(self, actions: Ints) -> BatchStep:
        code, copies = self._code, len(self.running)
        code.take_actions(actions, copies, self._actions)
        signals = np.empty_like(self.signals)
        step = BatchStep(signals, np.empty(copies), np.empty(copies, np.bool_), np.empty(copies))
        self.running, self.signals = self.running.copy(), signals
        code.step_graded(self._cells, self._numbers, self._actions, self.running, *step)
        return step

    def scores(self) -> Floats:
        return np.array(self._rules.score(self._tally_of_arrays(), self._scenario))

    def measures(self) -> Mapping[str, Ratio]:
        shape = self.running.shape
        return {
            name: Ratio(*(float(np.broadcast_to(side, shape).sum()) for side in ratio))
            for name, ratio in self._rules.measures(self._tally_of_arrays()).items()
        }

    def _tally_of_arrays(self) -> Any:
        rows = self._code.layout.tally
        by_block = self._cells.reshape(-1, rows.end)[:, rows.start :].view(np.float64)
        by_field = by_block.reshape(-1, len(rows.names), LANES).swapaxes(0, 1)
        return self._rules.records.tally._make(row.ravel()[: len(self.running)] for row in by_field)


class CompiledSimulator:
    def __init__(self, code: CompiledKernel) -> None:
        self._code, self._observation = code, code.kernel.rules.records.observation

    def observation_of(self, row: Sequence[float]) -> Any:
        return self._observation._make(row)

    def open(self, task: Any, seeds: Ints) -> CompiledBatch:
        return CompiledBatch(self._code, task.scenario, seeds)

    def autoreset_batch(
        self,
        task: Any,
        copies: int,
        threads: int,
        *,
        with_info: bool = False,
        ranges: Sequence[NumberRange] = (),
    ) -> CompiledAutoresetBatch:
        return CompiledAutoresetBatch(self._code, task, copies, threads, with_info, ranges)

    def checked_actions(self, actions: object, copies: int) -> Ints:
        return self._code.take_actions(actions, copies, self._code.allocate_actions(copies))
