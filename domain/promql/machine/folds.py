"""Makes one value of many: of several series' values, or of one series' samples.

The values are `memory[at : at + count]`, and the samples' times start at `memory[times]`.
"""

import math

from aepo.domain.promql.machine import program as op
from aepo.domain.promql.machine.program import Memory

# A series that stops within this many of its own intervals of a window's edge goes on to it.
_EXTRAPOLATED_INTERVALS = 1.1


def fold(kind: int, parameter: float, memory: Memory, at: int, count: int) -> float:
    if kind == op.SCALAR:
        return memory[at] if count == 1 else math.nan
    if count == 0:
        return op.ABSENT
    if kind == op.COUNT or kind == op.GROUP:
        return float(count) if kind == op.COUNT else 1.0
    if kind == op.LAST:
        return memory[at + count - 1]
    if kind == op.QUANTILE:
        return _quantile(parameter, memory, at, count)
    if kind >= op.STDDEV:
        variance = _variance(memory, at, count)
        return variance if kind == op.STDVAR else math.sqrt(abs(variance))
    result = memory[at]
    for cell in range(at + 1, at + count):
        value = memory[cell]
        if kind <= op.AVG:
            result += value
        elif math.isnan(result) or (value < result if kind == op.MIN else value > result):
            result = value
    return result / count if kind == op.AVG else result


def _variance(memory: Memory, at: int, count: int) -> float:
    mean = squares = 0.0
    for seen in range(count):
        step = memory[at + seen] - mean
        mean += step / (seen + 1)
        squares += step * (memory[at + seen] - mean)
    return squares / count


def _quantile(share: float, memory: Memory, at: int, count: int) -> float:
    if not 0.0 <= share <= 1.0:
        return share * math.inf
    gap = count
    while gap > 1:  # Shell's sort needs no room of its own. NaN comes first.
        gap = gap // 3 + 1
        for cell in range(at + gap, at + count):
            value, hole = memory[cell], cell
            while hole - gap >= at and (math.isnan(value) or value < memory[hole - gap]):
                memory[hole] = memory[hole - gap]
                hole -= gap
            memory[hole] = value
    rank = share * (count - 1)
    lower, weight = int(rank), rank - int(rank)
    return memory[at + lower] * (1.0 - weight) + memory[at + min(lower + 1, count - 1)] * weight


def trend(
    kind: int, ahead: float, memory: Memory, at: int, times: int, count: int, span: float
) -> float:
    """Times, and `ahead`, are seconds from the window's end. `span` is its length."""
    if kind >= op.CHANGES:
        return _changes(kind, memory, at, count) if count else op.ABSENT
    if count < 2:
        return op.ABSENT
    if kind <= op.DELTA:
        change = _extrapolated(kind != op.DELTA, memory, at, times, count, span)
        return change / span if kind == op.RATE else change
    if kind >= op.DERIV:
        slope, intercept = _regression(memory, at, times, count)
        return slope if kind == op.DERIV else slope * ahead + intercept
    last, before = memory[at + count - 1], memory[at + count - 2]
    if kind == op.IDELTA:
        return last - before
    seconds = memory[times + count - 1] - memory[times + count - 2]
    return (last if last < before else last - before) / seconds


def _changes(kind: int, memory: Memory, at: int, count: int) -> float:
    found = 0
    for cell in range(at + 1, at + count):
        value, before = memory[cell], memory[cell - 1]
        if kind == op.RESETS:
            found += value < before
        else:
            found += value != before and not (math.isnan(value) and math.isnan(before))
    return float(found)


def _extrapolated(
    counter: bool, memory: Memory, at: int, times: int, count: int, span: float
) -> float:
    change = memory[at + count - 1] - memory[at]
    if counter:
        for cell in range(at + 1, at + count):
            if memory[cell] < memory[cell - 1]:
                change += memory[cell - 1]
    before, after = memory[times] + span, -memory[times + count - 1]
    sampled = memory[times + count - 1] - memory[times]
    if counter and change > 0.0 and memory[at] >= 0.0 and sampled * (memory[at] / change) < before:
        before = sampled * (memory[at] / change)  # A counter was never below zero.
    interval, covered = sampled / (count - 1), sampled
    covered += before if before < interval * _EXTRAPOLATED_INTERVALS else interval / 2
    covered += after if after < interval * _EXTRAPOLATED_INTERVALS else interval / 2
    return change * (covered / sampled)


def _regression(memory: Memory, at: int, times: int, count: int) -> tuple[float, float]:
    # Measured from the first sample, a series that stands still has a slope of exactly 0.
    x = y = xy = xx = 0.0
    for sample in range(count):
        seconds, value = memory[times + sample] - memory[times], memory[at + sample] - memory[at]
        x, y, xy, xx = x + seconds, y + value, xy + seconds * value, xx + seconds * seconds
    slope = (xy - x * y / count) / (xx - x * x / count)
    return slope, memory[at] + y / count - slope * (x / count + memory[times])
