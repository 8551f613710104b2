"""The simulator port: the domain's loops, compiled or as they are."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import aepo.domain.pipeline
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader
from aepo.application.arrays import Floats, Ints
from aepo.application.pipeline.simulation import Load, Trace
from aepo.domain.pipeline.closed_loop import run
from aepo.domain.pipeline.queues import cell_count
from aepo.domain.pipeline.replays import infer_slowdowns, replay
from aepo.domain.pipeline.scaling.runbook import Runbook, memory_cells
from aepo.domain.pipeline.site import Site

_compiler = Compiler(aepo.domain.pipeline.__name__)
_read_site, _read_runbook = reader(Site, 1), reader(Runbook, 1)
_pack_site, _pack_runbook = packer(Site), packer(Runbook)


@_compiler.entry_point
def _replay(site: Any, rest: Any) -> None:
    replay(_read_site(site, 0), *rest)


@_compiler.entry_point
def _infer_slowdowns(site: Any, rest: Any) -> None:
    infer_slowdowns(_read_site(site, 0), *rest)


@_compiler.entry_point
def _run(site: Any, runbook: Any, rest: Any) -> float:
    return run(_read_site(site, 0), _read_runbook(runbook, 0), *rest)


class Loops(NamedTuple):
    replay: Callable[..., None]
    infer_slowdowns: Callable[..., None]
    run: Callable[..., float]


INTERPRETED = Loops(replay, infer_slowdowns, run)
COMPILED = Loops(
    lambda site, *rest: _replay(_pack_site(site), rest),
    lambda site, *rest: _infer_slowdowns(_pack_site(site), rest),
    lambda site, runbook, *rest: _run(_pack_site(site), _pack_runbook(runbook), rest),
)


def _checked(values: Any, length: int, kind: type = np.float64) -> Any:
    """Compiled code trusts lengths, and is compiled anew for each kind of array."""
    return np.require(values, kind, ("C", "W")).reshape(length)


class PipelineSimulator:
    def __init__(self, loops: Loops = COMPILED) -> None:
        self._loops = loops

    def replay(
        self, site: Site, load: Load, sizes: Ints, *, slowest: bool
    ) -> tuple[Floats, Floats]:
        seconds = len(load.offered)
        lags, slowest_lags = np.empty(seconds), np.empty(seconds if slowest else 0)
        self._loops.replay(
            site,
            float(load.first_lag),
            _checked(load.offered, seconds),
            _checked(load.downstream, seconds),
            _checked(sizes, seconds, np.int64),
            np.zeros(cell_count(site)),
            lags,
            slowest_lags,
        )
        return lags, slowest_lags

    def run(
        self, site: Site, load: Load, runbook: Runbook, consumers: int, *, slowest: bool
    ) -> Trace:
        seconds = len(load.offered)
        produced, lags = np.empty(seconds + 1), np.empty(seconds)
        slowest_lags = np.empty(seconds if slowest else 0)
        sizes, paging = np.empty((2, seconds), np.int64)
        shed = self._loops.run(
            site,
            runbook,
            int(consumers),
            float(load.first_lag),
            load.first_rate,
            _checked(load.offered, seconds),
            _checked(load.downstream, seconds),
            np.zeros(cell_count(site)),
            np.zeros(memory_cells(runbook)),
            produced,
            lags,
            slowest_lags,
            sizes,
            paging,
        )
        return Trace(
            produced=produced[1:],
            lag=lags,
            slowest_lag=slowest_lags,
            consumers=sizes,
            paging=paging,
            shed=float(shed),
        )

    def slowdowns(self, site: Site, load: Load, sizes: Ints, ends: Ints, targets: Floats) -> Floats:
        seconds, found = len(load.offered), np.empty(len(ends))
        self._loops.infer_slowdowns(
            site,
            float(load.first_lag),
            _checked(load.offered, seconds),
            _checked(sizes, seconds, np.int64),
            _checked(np.minimum(ends, seconds), len(ends), np.int64),
            _checked(targets, len(ends)),
            np.zeros(cell_count(site)),
            np.zeros(cell_count(site)),
            found,
        )
        return found
