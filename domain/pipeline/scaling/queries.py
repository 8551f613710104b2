"""A trigger's PromQL query, scraped and evaluated inside the closed loop."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline import exporters
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.exporters import FIRST_OFFSET, GroupCatalog, GroupNames
from aepo.domain.promql.lowering import lower
from aepo.domain.promql.machine import program as op
from aepo.domain.promql.machine.evaluation import evaluate
from aepo.domain.promql.machine.program import ABSENT, Memory, Program
from aepo.domain.promql.machine.tables import cells_for, new_row, reset
from aepo.domain.promql.syntax import Expr

SCRAPE_SECONDS = 15.0
_MAX_CELLS = 10_000_000
# Its own cells, before the program's.
_STARTED, _PRODUCED, _SCRAPED_AT, _OWN = range(4)


class Query(NamedTuple):
    program: Program
    sources: Sequence[int]
    """For each scraped series, the three numbers of its `Source`."""
    partitions: int
    epoch: float
    """Seconds from 1970 to the readings' time 0."""


NO_QUERY = Query(Program((), (0.0,) * op.FIRST_FREE, (), 0, 0, 0), (), 0, 0.0)


def lower_query(expr: Expr, names: GroupNames | GroupCatalog, epoch: float = 0.0) -> Query:
    """A catalog is left knowing which matchers were assumed, and which selectors took nothing."""
    catalog = names if isinstance(names, GroupCatalog) else GroupCatalog(names)
    plan = lower(expr, catalog.select)
    sources = tuple(number for it in plan.inputs for number in catalog.sources[it])
    query = Query(plan.program, sources, len(catalog.names.partitions), float(epoch))
    if query_cells(query) > _MAX_CELLS:
        raise InvalidInputError(f"the query holds over {_MAX_CELLS:,} samples. Shorten its ranges")
    return query


def _rows(query: Query) -> int:
    return int(query.program.reach / (1000.0 * SCRAPE_SECONDS)) + 2


def query_cells(query: Query) -> int:
    """The first must be 0 at the start."""
    return _OWN + cells_for(query.program, _rows(query))


def scrape(query: Query, reading: Reading, memory: Memory, first: int) -> None:
    """It may be called more often than Prometheus scrapes.

    The first call makes up a steady past, so that no rate starts from nothing.
    """
    past = 0
    if not memory[first + _STARTED]:
        past = _rows(query) - 1
        start = _milliseconds(query, reading.time - past * SCRAPE_SECONDS)
        reset(query.program, _rows(query), start, memory, first + _OWN)
        memory[first + _STARTED], memory[first + _PRODUCED] = 1.0, 0.0
    elif reading.time < memory[first + _SCRAPED_AT] + SCRAPE_SECONDS - 0.5:
        return
    else:
        memory[first + _PRODUCED] += reading.produced * (reading.time - memory[first + _SCRAPED_AT])
    memory[first + _SCRAPED_AT] = reading.time
    sources, base = query.sources, first + _OWN
    for back in range(past, -1, -1):
        cell = new_row(
            _milliseconds(query, reading.time - back * SCRAPE_SECONDS), base, memory, base
        )
        for column in range(len(sources) // 3):
            measure, low, high = (
                sources[3 * column],
                sources[3 * column + 1],
                sources[3 * column + 2],
            )
            share = (high - low) / query.partitions
            sample = _sample(measure, low, high, share, reading, memory[first + _PRODUCED])
            if exporters.END <= measure <= exporters.COMMITTED:
                sample += FIRST_OFFSET * (high - low)
                sample -= share * reading.produced * back * SCRAPE_SECONDS
            memory[cell + column] = ABSENT if math.isnan(sample) else sample


def value(query: Query, now: float, memory: Memory, first: int) -> float:
    """The sum of the result's series, or NaN if it has none or the evaluation fails."""
    failure = evaluate(query.program, _milliseconds(query, now), memory, first + _OWN)
    total, found = 0.0, False
    for each in range(len(query.program.results)):
        result = memory[first + _OWN + query.program.results[each]]
        if result != ABSENT:
            total, found = total + result, True
    return total if found and not failure else math.nan


def _milliseconds(query: Query, seconds: float) -> float:
    return float(int((query.epoch + seconds) * 1000.0))


def _sample(
    measure: int, low: int, high: int, share: float, reading: Reading, produced: float
) -> float:
    if measure >= exporters.MEMBERS:
        pods = measure != exporters.MEMBERS and reading.ready >= 0
        return float(reading.ready if pods else reading.consumers)
    if measure == exporters.PARTITIONS:
        return float(high - low)
    if measure == exporters.WAIT:
        return reading.wait  # Only the longest is read, so each partition gives that.
    end, lag, largest = produced * share, reading.lag * share, reading.lag * share / (high - low)
    if len(reading.ends) >= high:
        end = lag = largest = 0.0
        for partition in range(low, high):
            behind = reading.ends[partition] - reading.commits[partition]
            end += reading.ends[partition]
            if behind > 0.0:
                lag, largest = lag + behind, max(largest, behind)
    if measure >= exporters.END:
        return end if measure == exporters.END else end - lag
    return lag if measure == exporters.LAG else largest
