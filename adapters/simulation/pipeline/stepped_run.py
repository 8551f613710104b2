"""A compiled run of a group that stops for each of a policy's decisions."""

from typing import Any

import numpy as np

from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader
from aepo.adapters.simulation.numba.spans import spans
from aepo.adapters.simulation.pipeline.buffers import Buffers
from aepo.adapters.simulation.pipeline.compiled_model import CompiledModel
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.simulation import Load, Trace
from aepo.domain.pipeline.control import Orders
from aepo.domain.pipeline.group.membership import ask
from aepo.domain.pipeline.group.state import Group
from aepo.domain.pipeline.group.stepping import Inputs, Outputs, advance, start
from aepo.domain.pipeline.site import Site

_compiler = Compiler("aepo.domain.pipeline.group", "aepo.domain.pipeline.site")
_read_site, _pack_site = reader(Site, 1), packer(Site)


@_compiler.entry_point
def _advance(packed_site: Any, arrays: Any, size: int, admit: float, until: int) -> None:
    site, group = _read_site(packed_site, 0), Group(*spans(arrays[0]))
    inputs = Inputs(*(spans(arrays[1]) + (True,)))  # noqa: RUF005 (numba can't unpack here)
    ask(site, group, size)
    advance(site, group, inputs, admit, until, Outputs(*(spans(arrays[2]) + (0,))))  # noqa: RUF005


class CompiledSteppedRun:
    def __init__(self, site: Site, load: Load, consumers: int) -> None:
        self._seconds, self._site = len(load.offered), _pack_site(site)
        self._buffers = buffers = Buffers(site, load)
        columns: Any = buffers.group
        self.group = Group(*columns)
        lags, waits = (it.tolist() for it in buffers.first)
        start(site, self.group, consumers, lags, waits, buffers.first_rate)
        self._arrays = buffers.group, buffers.inputs, buffers.outputs

    def advance(self, orders: Orders, until: int) -> None:
        size, admit, until = int(orders.consumers), float(orders.admit), min(until, self._seconds)
        _advance(self._site, self._arrays, size, admit, until)

    def trace(self) -> Trace:
        return self._buffers.trace(np.zeros(self._seconds, np.int64))


def policy_in_charge(name: str, goal: Goal) -> NamedPolicy:
    """For a backtest. It is the planner, unless the goal names another policy."""
    return NamedPolicy(name, goal, CompiledModel, CompiledSteppedRun)
