"""Copies of one task that play episode after episode, for learners."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from os import getpid
from typing import Any

import numpy as np

from aepo.adapters.simulation.numba.compiled_kernel import CompiledKernel
from aepo.adapters.simulation.numba.rows import CACHE_LINE, LANES
from aepo.adapters.simulation.randomness import CounterRandomSource
from aepo.application.arrays import Bools, Features, Floats, Ints
from aepo.application.research.episodes.ranges import NumberRange
from aepo.application.research.episodes.simulator import AutoresetStep

# Below this, waking a thread costs more than the work it takes over.
MIN_COPIES_PER_THREAD = 2048


@cache
def _helpers(count: int, _process: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads don't survive a fork."""
    return ThreadPoolExecutor(count, thread_name_prefix="aepo")


class CompiledAutoresetBatch:
    def __init__(
        self,
        code: CompiledKernel,
        task: Any,
        copies: int,
        threads: int,
        with_info: bool,
        ranges: Sequence[NumberRange],
    ) -> None:
        self.seeds: Ints = np.zeros(copies, dtype=np.int64)
        self.ended: Bools = np.zeros(copies, dtype=np.bool_)
        self._code, layout = code, code.layout
        self._variant = code.variant_for(task.scenario, with_info, with_ranges=bool(ranges))
        self._to_features = 1.0 / np.array(code.kernel.full_scale)
        self._ranges = code.pack_ranges(task, ranges)
        self._tally = code.fresh_tally(layout.scored.names if with_info else ())
        self._cells = code.allocate_cells(copies, self._tally)
        self._actions = code.allocate_actions(copies)
        threads = max(1, min(threads, copies // MIN_COPIES_PER_THREAD))
        self._share = -(-copies // (LANES * threads)) * LANES
        # Each thread writes the numbers that it draws into a scenario of its own.
        numbers = code.pack_scenario(task.scenario)
        self._numbers = [numbers.copy() if ranges else numbers for _ in range(threads)]
        self._constants = code.kernel.reporter.constants(task)
        # One spare line keeps the rows from competing for the same places in the cache.
        self._info = np.zeros((len(layout.info_names) * with_info, copies + CACHE_LINE // 8))

    def open(self, chosen: Bools, seeds: Ints | None = None) -> Features:
        copies = np.flatnonzero(chosen)
        if seeds is None:
            seeds = CounterRandomSource().seeds_after(self.seeds[copies])
        self.seeds[copies], self.ended[copies] = seeds, False
        signals, info = self._code.open(
            self._cells, self._numbers[0], self._ranges, copies, self.seeds[copies], self._tally
        )
        if self._variant.with_info:
            self._info = self._info.copy()
            self._info[:, copies] = 0.0
            self._info[: info.shape[1], copies] = info.T
        features: Features = (signals * self._to_features).astype(np.float32)
        return features

    def step(self, actions: object) -> AutoresetStep:
        code, copies, share = self._code, len(self.seeds), self._share
        code.take_actions(actions, copies, self._actions)
        step = AutoresetStep(
            np.empty((copies, len(self._to_features)), np.float32),
            np.empty(copies),
            np.empty(copies, np.bool_),
            np.empty(copies, np.bool_),
        )
        if self._variant.with_info:
            self._info = np.empty_like(self._info)
        loop = code.autoreset_loop(self._variant)
        shared = (self._ranges, self._actions, self.seeds, self.ended, *step, self._info)
        if share >= copies:
            loop(self._cells, self._numbers[0], *shared, 0, copies)
            return step

        def step_share(thread: int) -> None:
            end = min(copies, (thread + 1) * share)
            loop(self._cells, self._numbers[thread], *shared, thread * share, end)

        threads = len(self._numbers)
        others = _helpers(threads - 1, getpid()).map(step_share, range(1, threads))
        step_share(0)
        list(others)
        return step

    def info(self) -> Mapping[str, Floats]:
        copies = len(self.seeds)
        info = dict(zip(self._code.layout.info_names, self._info[:, :copies], strict=True))
        for name, value in self._constants.items():
            info[name] = np.full(copies, float(value))
        return info
