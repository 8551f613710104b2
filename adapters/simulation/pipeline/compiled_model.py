"""The model that advice rests on: the domain's rules, compiled."""

from collections.abc import Callable
from functools import lru_cache
from struct import Struct
from typing import Any, get_type_hints

import numpy as np

import aepo.domain.pipeline
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader
from aepo.application.arrays import Floats
from aepo.domain.pipeline.following import Followed, Interval, follow
from aepo.domain.pipeline.queues import cell_count
from aepo.domain.pipeline.scaling.planner import Limits, Plan, plan
from aepo.domain.pipeline.scaling.projection import Projection, Situation, project
from aepo.domain.pipeline.site import Site


def _flat_packer(record: type) -> Callable[[Any], Floats]:
    """A quicker `packer`, for a record of floats and whole numbers."""
    codes = "".join({float: "d", int: "q"}[it] for it in get_type_hints(record).values())
    put, cells = Struct(codes).pack_into, len(codes)

    def pack(value: Any) -> Floats:
        into = np.empty(cells)
        put(into.data, 0, *value)
        return into

    return pack


_compiler = Compiler(aepo.domain.pipeline.__name__)
_read_site, _pack_site = reader(Site, 1), packer(Site)
_read_interval, _pack_interval = reader(Interval, 1), _flat_packer(Interval)
_read_situation, _pack_situation = reader(Situation, 1), _flat_packer(Situation)
_read_limits, _pack_limits = reader(Limits, 1), lru_cache(64)(packer(Limits))


@_compiler.entry_point
def _follow(site: Any, past: Any, queues: Any, after: Any) -> Any:
    return follow(_read_site(site, 0), _read_interval(past, 0), queues, after)[:]


@_compiler.entry_point
def _project(site: Any, now: Any, rest: Any) -> Any:
    return project(_read_site(site, 0), _read_situation(now, 0), *rest)[:]


@_compiler.entry_point
def _plan(site: Any, now: Any, queues: Any, limits: Any, cells: Any) -> Any:
    situation = _read_situation(now, 0)
    return plan(_read_site(site, 0), situation, queues, _read_limits(limits, 0), cells)[:]


class CompiledModel:
    def __init__(self, site: Site) -> None:
        self.site, self._packed, self._cells = site, _pack_site(site), cell_count(site)

    def _checked(self, queues: Floats) -> Floats:
        """Compiled code trusts lengths."""
        return queues.reshape(len(self.site.shares))

    def follow(self, past: Interval, queues: Floats) -> tuple[Followed, Floats]:
        after = np.empty_like(queues := self._checked(queues))
        return Followed(*_follow(self._packed, _pack_interval(past), queues, after)), after

    def project(
        self, now: Situation, queues: Floats, size: int, seconds: int, limit: float
    ) -> Projection:
        rest = (self._checked(queues), size, 1.0, seconds, float(limit), np.empty(self._cells))
        return Projection(*_project(self._packed, _pack_situation(now), rest))

    def plan(self, now: Situation, queues: Floats, limits: Limits) -> Plan:
        packed = (_pack_situation(now), self._checked(queues), _pack_limits(limits))
        return Plan(*_plan(self._packed, *packed, np.empty(self._cells)))
