"""The model that advice rests on: the domain's rules, compiled."""

from collections.abc import Callable
from functools import lru_cache
from struct import Struct
from threading import get_ident
from typing import Any, get_type_hints

import numpy as np

from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader
from aepo.adapters.simulation.numba.spans import spans
from aepo.application.arrays import Floats
from aepo.domain.pipeline import following, group
from aepo.domain.pipeline import site as site_rules
from aepo.domain.pipeline.following import Followed, Interval, follow
from aepo.domain.pipeline.group.state import Group, column_lengths
from aepo.domain.pipeline.scaling import projection
from aepo.domain.pipeline.scaling.projection import Projection, Situation, Trial, project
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


_compiler = Compiler(*(it.__name__ for it in (following, group, projection, site_rules)))
_read_site, _pack_site = reader(Site, 1), packer(Site)
_read_interval, _pack_interval = reader(Interval, 1), _flat_packer(Interval)
_read_situation, _pack_situation = reader(Situation, 1), _flat_packer(Situation)
_read_trial, _pack_trial = reader(Trial, 1), _flat_packer(Trial)


@_compiler.entry_point
def _follow(site: Any, columns: Any, past: Any, queues: Any) -> Any:
    spare, (before, arrived, after) = Group(*spans(columns)), spans(queues)
    return follow(_read_site(site, 0), spare, _read_interval(past, 0), before, arrived, after)[:]


@_compiler.entry_point
def _project(site: Any, columns: Any, now: Any, queues: Any, trial: Any) -> Any:
    spare, (lags, waits), situation = Group(*spans(columns)), spans(queues), _read_situation(now, 0)
    return project(_read_site(site, 0), spare, situation, lags, waits, _read_trial(trial, 0))[:]


@lru_cache(64)
def _spare_group(lengths: tuple[int, ...], _thread: int) -> tuple[Floats, tuple[Floats, ...]]:
    """All its cells, and its columns among them. Sites of one size share it, in one thread."""
    cells = np.zeros(sum(lengths))
    return cells, tuple(np.split(cells, np.cumsum(lengths)[:-1]))


class CompiledModel:
    def __init__(self, site: Site) -> None:
        if site.topics and sum(site.topics) != len(site.shares):
            raise ValueError("a site's topics must hold all its partitions")
        self.site, self._packed, self._lengths = site, _pack_site(site), (*column_lengths(site),)

    def _new_group(self) -> tuple[Floats, ...]:
        cells, columns = _spare_group(self._lengths, get_ident())
        cells.fill(0.0)
        return columns

    def _checked(self, *queues: Floats) -> tuple[Floats, ...]:
        """Compiled code trusts lengths."""
        return tuple(np.ascontiguousarray(it, float).reshape(self._lengths[0]) for it in queues)

    def follow(
        self, past: Interval, before: Floats, arrived: Floats, after: Floats
    ) -> tuple[Followed, Floats]:
        queues = self._checked(before, arrived, after.copy())
        followed = _follow(self._packed, self._new_group(), _pack_interval(past), queues)
        return Followed(*followed), queues[2]

    def project(self, lags: Floats, waits: Floats, now: Situation, trial: Trial) -> Projection:
        given = _pack_situation(now), self._checked(lags, waits), _pack_trial(trial)
        return Projection(*_project(self._packed, self._new_group(), *given))
