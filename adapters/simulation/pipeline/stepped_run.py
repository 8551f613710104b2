"""A compiled run of a pipeline that stops for each of a policy's decisions."""

from typing import Any

import numpy as np

import aepo.domain.pipeline
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader, writer
from aepo.adapters.simulation.pipeline.compiled_model import CompiledModel
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.simulation import Load, Trace
from aepo.domain.pipeline.control import Orders
from aepo.domain.pipeline.queues import State, cell_count, lag, start
from aepo.domain.pipeline.site import Site
from aepo.domain.pipeline.stepping import advance

_compiler = Compiler(aepo.domain.pipeline.__name__)
_read_site, _pack_site = reader(Site, 1), packer(Site)
_read_state, _write_state, _pack_state = reader(State, 1), writer(State, 1), packer(State)


@_compiler.entry_point
def _advance(site: Any, kept: Any, size: int, admit: float, until: int, arrays: Any) -> Any:
    orders = Orders(size, admit, 0)
    state = advance(_read_site(site, 0), _read_state(kept, 0), orders, until, *arrays)
    _write_state(kept, 0, state)
    return lag(state), state.produced, state.shed, state.group.members


class CompiledSteppedRun:
    def __init__(self, site: Site, load: Load, consumers: int) -> None:
        self._seconds = seconds = len(load.offered)
        cells: Any = np.zeros(cell_count(site))
        self._site = _pack_site(site)
        self._state = _pack_state(start(site, consumers, load.first_lag, load.first_rate, cells))
        inputs = np.array([load.offered, load.downstream], np.float64)
        outputs = (*np.zeros((3, seconds)), np.zeros(seconds, np.int64))
        self._arrays: tuple[Any, ...] = (*inputs, cells, *outputs)
        self._shed = 0.0

    def advance(self, orders: Orders, until: int) -> tuple[float, float, float, int]:
        size, admit, until = int(orders.consumers), float(orders.admit), min(until, self._seconds)
        lag, produced, self._shed, members = _advance(
            self._site, self._state, size, admit, until, self._arrays
        )
        return lag, produced, self._shed, members

    def trace(self) -> Trace:
        produced, lags, slowest_lags, sizes = self._arrays[3:]
        return Trace(
            produced=produced,
            lag=lags,
            slowest_lag=slowest_lags,
            consumers=sizes,
            paging=np.zeros(self._seconds, np.int64),
            shed=self._shed,
        )


def policy_in_charge(name: str, goal: Goal) -> NamedPolicy:
    """For a backtest. It is the planner, unless the goal names another policy."""
    return NamedPolicy(name, goal, CompiledModel, CompiledSteppedRun)
