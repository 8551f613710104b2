"""The plant's steps, compiled."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

import aepo.domain.environments.on_call.plant
from aepo.adapters.simulation.numba.compiling import Compiler
from aepo.adapters.simulation.numba.records import packer, reader
from aepo.adapters.simulation.numba.spans import span, spans_between
from aepo.application.arrays import Floats, Ints
from aepo.domain.environments.on_call.plant.records import (
    PATIENCE_STEPS,
    Plant,
    Stage,
    stage_columns,
)
from aepo.domain.environments.on_call.plant.stepping import advance
from aepo.domain.environments.on_call.world.runs import Run
from aepo.domain.pipeline.group.state import Group, column_lengths
from aepo.domain.pipeline.scaling.hpa import hpa_cells

_compiler = Compiler(
    aepo.domain.environments.on_call.plant.__name__,
    *(f"aepo.domain.pipeline.{name}" for name in ("group", "site", "scaling.hpa")),
)
_read_plant, _read_stage = reader(Plant, 1), reader(Stage, 1)
_pack_plant, _pack_stage = (lru_cache(256)(packer(record)) for record in (Plant, Stage))
# The cells hold the scrape, and then each stage's columns: its group's, its memory and its past.
_COLUMNS = len(Group._fields)
_group_spans, _one_span = spans_between(_COLUMNS), spans_between(1)


@_compiler.entry_point
def _advance(
    packed: Any, firsts: Any, cells: Any, bounds: Any, demand: Any, step: int, scrapes: Any
) -> None:
    places, each = range(len(firsts) - 1), _COLUMNS + 2
    stages = [_read_stage(packed, firsts[place]) for place in places]
    groups = [Group(*_group_spans(cells, bounds, place * each)) for place in places]
    memories = [_one_span(cells, bounds, place * each + _COLUMNS)[0] for place in places]
    pasts = [_one_span(cells, bounds, place * each + _COLUMNS + 1)[0] for place in places]
    row, rows = span(cells, 0, bounds[0]), span(scrapes, 0, len(scrapes))
    advance(_read_plant(packed, 0), stages, groups, memories, pasts, row, demand, step, rows)


def _bounds(stages: Sequence[Stage]) -> Ints:
    lengths = [stages[-1].first_column + stage_columns(len(stages[-1].site.shares))]
    for stage in stages:
        past = (PATIENCE_STEPS + 1) * len(stage.site.shares)
        lengths += [*column_lengths(stage.site), hpa_cells(stage.behavior), past]
    return np.cumsum(lengths)


def advanced(
    run: Run, plant: Plant, stages: Sequence[Stage], demand: Sequence[float], until: int
) -> Run:
    cells: Floats
    if run.cells is None:
        bounds = _bounds(stages)
        cells, traffic = np.zeros(bounds[-1]), np.array(demand)
    else:
        cells, bounds, traffic = run.cells
        cells = cells.copy()
    if until > len(traffic):
        raise ValueError("the run would outlast its demand")
    parts = [_pack_plant(plant), *map(_pack_stage, stages)]
    firsts = np.array([*accumulate(map(len, parts))])
    scrapes: Any = np.empty((until - run.step, bounds[0]))
    _advance(np.concatenate(parts), firsts, cells, bounds, traffic, run.step, scrapes.reshape(-1))
    return Run(until, (cells, bounds, traffic), (*run.scrapes, scrapes))
