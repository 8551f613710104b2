"""The simulator port: the domain's loop, compiled or as it is."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

import aepo.domain.pipeline
import aepo.domain.promql.machine
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader
from aepo.adapters.simulation.numba.spans import spans
from aepo.adapters.simulation.pipeline.buffers import Buffers
from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.simulation import Load, Result, Trace
from aepo.domain.pipeline.closed_loop import run
from aepo.domain.pipeline.group.membership import Event
from aepo.domain.pipeline.group.state import Group, new_group
from aepo.domain.pipeline.group.stepping import Inputs, Outputs, start
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, memory_cells
from aepo.domain.pipeline.site import Site

_MOST_THREADS = 4
# A shorter run is mostly Python, which threads would only take in turns.
_WORTH_A_THREAD_SECONDS, _WORTH_A_THREAD_STEPS = 0.004, 200_000

_compiler = Compiler(aepo.domain.pipeline.__name__, aepo.domain.promql.machine.__name__)
_read_site, _read_runbook = reader(Site, 1), reader(Runbook, 1)
_pack_site, _pack_runbook = packer(Site), lru_cache(64)(packer(Runbook))


class Runs(NamedTuple):
    """Runs of one load, one after another in the same buffers."""

    sites: Sequence[Site]
    events: Floats
    """A row for each."""
    picks: Ints
    picked: Floats
    """For each, it gets the lag and the wait at those seconds."""


def interpreted(runs: Runs, runbook: Runbook, arrays: Any, rest: Any) -> None:
    size, rate, long_steps, every, memory, paging = rest
    for site, events, picked in zip(runs.sites, runs.events, runs.picked, strict=True):
        given, outputs, (lags, waits) = ([it.tolist() for it in each] for each in arrays[1:])
        group, out = new_group(site), Outputs(*outputs, every)  # type: ignore[call-arg]
        start(site, group, size, lags, waits, rate)
        inputs = Inputs(*given[:-1], events.tolist(), long_steps)  # type: ignore[call-arg]
        run(site, runbook, group, inputs, rate, memory.tolist(), out, paging)
        for array, values in zip((*arrays[0], *arrays[2]), (*group, *outputs), strict=True):
            array[:] = values
        picked[:] = arrays[2][1][runs.picks], arrays[2][2][runs.picks]


@_compiler.entry_point
def _run(runs: Any, runbook: Any, arrays: Any, rest: Any) -> None:
    sites, events, picks, picked = runs
    size, rate, long_steps, every, memory, paging = rest
    group, (lags, waits) = Group(*spans(arrays[0])), arrays[3]
    out = Outputs(*(spans(arrays[2]) + (every,)))  # noqa: RUF005 (numba can't unpack here)
    for number in range(len(sites)):
        for column in arrays[0]:
            for cell in range(len(column)):
                column[cell] = 0.0
        site, given = _read_site(sites[number], 0), arrays[1][:-1] + (events[number],)  # noqa: RUF005
        start(site, group, size, lags, waits, rate)
        inputs = Inputs(*(spans(given) + (long_steps,)))  # noqa: RUF005
        run(site, _read_runbook(runbook, 0), group, inputs, rate, memory, out, paging)
        for place in range(len(picks)):
            picked[number, 0, place] = out.lag[picks[place]]
            picked[number, 1, place] = out.wait[picks[place]]


def compiled(runs: Runs, runbook: Runbook, arrays: Any, rest: Any) -> None:
    sites = np.array([_pack_site(site) for site in runs.sites])
    _run((sites, *runs[1:]), _pack_runbook(runbook), arrays, rest)


def _with_resizes(events: Floats, changes: Ints, sizes: Ints) -> Floats:
    """The events of each run, which has a row of `changes` to these sizes."""
    resizes = np.stack(np.broadcast_arrays(changes, int(Event.RESIZE), sizes), axis=2)
    both = np.hstack([resizes, np.broadcast_to(events, (len(changes), *events.shape))])
    order = both[..., :1].argsort(axis=1, kind="stable")
    return np.take_along_axis(both, order, axis=1).astype(np.float64)


def _threads() -> int:
    return min(os.cpu_count() or 1, _MOST_THREADS)


@dataclass(frozen=True)
class PipelineSimulator:
    loop: Callable[[Runs, Runbook, Any, Any], None] = compiled
    long_steps: bool = True
    """False plays even a calm group second by second, to check the long steps against."""

    def replay(self, site: Site, load: Load, sizes: Ints, every: int = 0) -> Trace:
        changes, size = np.flatnonzero(sizes[1:] != sizes[:-1]) + 1, int(sizes[0])
        load = replace(load, events=_with_resizes(load.events, changes[None], sizes[changes])[0])
        return self.run(site, load, Runbook(size, size, float(len(sizes))), size, every)

    def replays(
        self, sites: Sequence[Site], load: Load, sizes: Ints, changes: Ints, seconds: Ints
    ) -> Floats:
        count, size = len(sites), int(sizes[0])
        if not 0 <= seconds.min() <= seconds.max() < len(load.offered):
            raise ValueError("a replay has no such second")
        events = _with_resizes(load.events, changes, sizes[1:]).reshape(count, -1)
        picked, fixed = np.empty((count, 2, len(seconds))), Runbook(size, size, 1e9)

        # Runs in the same buffers get the same traffic in each partition.
        alike = load.shares is not None or all(it.shares == sites[0].shares for it in sites)

        def play(numbers: range) -> None:
            step = len(numbers) if alike else 1
            for part in (slice(it, it + step) for it in numbers[::step]):
                runs = Runs(sites[part], events[part], seconds, picked[part])
                self._play(runs, Buffers(runs.sites[0], load), fixed, size)

        is_long = count * len(load.offered) * len(sites[0].shares) > _WORTH_A_THREAD_STEPS
        each = -(-count // (_threads() if is_long and self.loop is compiled else 1))
        first, *others = (range(count)[it : it + each] for it in range(0, count, each))
        with ThreadPoolExecutor(_MOST_THREADS) as threads:
            playing = threads.map(play, others)
            play(first)
            list(playing)
        return picked

    def run(
        self, site: Site, load: Load, runbook: Runbook, consumers: int, every: int = 0
    ) -> Trace:
        buffers = Buffers(site, load, every)
        runs = Runs([site], buffers.inputs[-1][None], np.empty(0, np.int64), np.empty((1, 2, 0)))
        return buffers.trace(self._play(runs, buffers, runbook, consumers, every))

    def _play(
        self, runs: Runs, buffers: Buffers, runbook: Runbook, consumers: int, every: int = 0
    ) -> Ints:
        paging = np.empty(len(buffers.inputs[0]), np.int64)
        memory: Any = np.zeros(memory_cells(runbook))
        size = int(first_orders(runbook, int(consumers), memory).consumers)
        arrays = buffers.group, buffers.inputs, buffers.outputs, buffers.first
        rest = size, buffers.first_rate, self.long_steps, int(every), memory, paging
        self.loop(runs, runbook, arrays, rest)
        return paging

    def each(self, play: Callable[[Site], Result], sites: Sequence[Site]) -> Iterator[Result]:
        began = perf_counter()
        yield from map(play, sites[:1])
        if perf_counter() - began < _WORTH_A_THREAD_SECONDS or self.loop is not compiled:
            yield from map(play, sites[1:])
            return
        with ThreadPoolExecutor(_threads()) as threads:
            yield from threads.map(play, sites[1:])
