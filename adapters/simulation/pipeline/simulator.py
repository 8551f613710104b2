"""The simulator port: the domain's loop, compiled or as it is."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from time import perf_counter
from typing import Any

import numpy as np

import aepo.domain.pipeline
import aepo.domain.promql.machine
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader
from aepo.adapters.simulation.numba.spans import spans
from aepo.adapters.simulation.pipeline.buffers import Buffers
from aepo.application.arrays import Ints
from aepo.application.pipeline.simulation import Load, Result, Trace
from aepo.domain.pipeline.closed_loop import run
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.group.state import Group
from aepo.domain.pipeline.group.stepping import Inputs, Outputs, start
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, memory_cells
from aepo.domain.pipeline.site import Site

_MOST_THREADS = 4
# A shorter run is mostly Python, which threads would only take in turns.
_WORTH_A_THREAD_SECONDS = 0.004

_compiler = Compiler(aepo.domain.pipeline.__name__, aepo.domain.promql.machine.__name__)
_read_site, _read_runbook = reader(Site, 1), reader(Runbook, 1)
_pack_site, _pack_runbook = packer(Site), lru_cache(64)(packer(Runbook))


def interpreted(site: Site, runbook: Runbook, arrays: Any, rest: Any) -> None:
    state, given, outputs, (lags, waits) = ([it.tolist() for it in each] for each in arrays)
    size, rate, long_steps, every, memory, paging = rest
    group, out = Group(*state), Outputs(*outputs, every)  # type: ignore[call-arg]
    start(site, group, size, lags, waits, rate)
    inputs = Inputs(*given, long_steps)  # type: ignore[call-arg]
    run(site, runbook, group, inputs, rate, memory.tolist(), out, paging)
    for array, values in zip((*arrays[0], *arrays[2]), (*state, *outputs), strict=True):
        array[:] = values


@_compiler.entry_point
def _run(packed_site: Any, runbook: Any, arrays: Any, rest: Any) -> None:
    size, rate, long_steps, every, memory, paging = rest
    site, group, (lags, waits) = _read_site(packed_site, 0), Group(*spans(arrays[0])), arrays[3]
    inputs = Inputs(*(spans(arrays[1]) + (long_steps,)))  # noqa: RUF005 (numba can't unpack here)
    out = Outputs(*(spans(arrays[2]) + (every,)))  # noqa: RUF005
    start(site, group, size, lags, waits, rate)
    run(site, _read_runbook(runbook, 0), group, inputs, rate, memory, out, paging)


def compiled(site: Site, runbook: Runbook, arrays: Any, rest: Any) -> None:
    _run(_pack_site(site), _pack_runbook(runbook), arrays, rest)


@dataclass(frozen=True)
class PipelineSimulator:
    loop: Callable[[Site, Runbook, Any, Any], None] = compiled
    long_steps: bool = True
    """False plays even a calm group second by second, to check the long steps against."""

    def replay(self, site: Site, load: Load, sizes: Ints, every: int = 0) -> Trace:
        changes = np.flatnonzero(sizes[1:] != sizes[:-1]) + 1
        resizes = np.column_stack([changes, np.full(len(changes), Event.RESIZE), sizes[changes]])
        events = np.vstack([resizes, load.events])
        load, size = (
            replace(load, events=events[events[:, 0].argsort(kind="stable")]),
            int(sizes[0]),
        )
        return self.run(site, load, Runbook(size, size, float(len(sizes))), size, every)

    def run(
        self, site: Site, load: Load, runbook: Runbook, consumers: int, every: int = 0
    ) -> Trace:
        buffers, paging = Buffers(site, load, every), np.empty(len(load.offered), np.int64)
        memory: Any = np.zeros(memory_cells(runbook))
        size = int(first_orders(runbook, int(consumers), memory).consumers)
        arrays = buffers.group, buffers.inputs, buffers.outputs, buffers.first
        rest = size, buffers.first_rate, self.long_steps, int(every), memory, paging
        self.loop(site, runbook, arrays, rest)
        return buffers.trace(paging)

    def each(self, play: Callable[[Site], Result], sites: Sequence[Site]) -> Iterator[Result]:
        yield from map(play, sites[:1])
        began = perf_counter()
        yield from map(play, sites[1:2])
        if perf_counter() - began < _WORTH_A_THREAD_SECONDS or self.loop is not compiled:
            yield from map(play, sites[2:])
            return
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            yield from threads.map(play, sites[2:])
