"""Evaluates a program at one time, or at each of many."""

import math
from collections.abc import MutableSequence, Sequence

from aepo.domain.promql.machine import program as op
from aepo.domain.promql.machine.arithmetic import of_one, of_two
from aepo.domain.promql.machine.folds import fold, trend
from aepo.domain.promql.machine.program import ABSENT, NO_SAMPLE, Memory, Program
from aepo.domain.promql.machine.tables import gather, new_row, reset, row_at, rows_before


def evaluate(program: Program, now: float, memory: Memory, first: int) -> int:
    """Leaves the result in the cells of `program.results`. Returns why it failed, or 0.

    Subqueries and recording rules keep the rows that they have, so `now` must never fall.
    """
    code, scratch = program.code, first + int(memory[first + op.SCRATCH])
    at = failure = table = low = high = span = offset = 0
    while at < len(code):
        step, out, args = code[at], first + code[at + 1], at + 3
        at = args + code[at + 2]
        if step >= op.IF_PRESENT:
            memory[out] = _single(step, memory[first + code[args]], memory[first + code[at - 1]])
        elif step == op.LATEST:
            for each in range(at - args):
                memory[out + each] = _latest(code[args + each], low, high, table, memory, first)
        elif step == op.OVER_TIME:
            kind, parameter = code[args], memory[first + code[args + 1]]
            times = scratch + high - low
            for each in range(at - args - 2):
                column, timed = code[args + 2 + each], times if kind >= op.RATE else -1
                count = gather(
                    column, low, high, table, memory, first, scratch, timed, now - offset
                )
                if kind < op.RATE:
                    memory[out + each] = fold(kind, parameter, memory, scratch, count)
                else:
                    ahead, seconds = parameter + offset / 1000.0, span / 1000.0
                    memory[out + each] = trend(kind, ahead, memory, scratch, times, count, seconds)
        elif step == op.FOLD or step == op.ONLY:
            count = 0
            for each in range(args + 2, at):
                memory[scratch + count] = memory[first + code[each]]
                count += memory[scratch + count] != ABSENT
            kind = code[args] if step == op.FOLD else op.LAST
            memory[out] = fold(kind, memory[first + code[args + 1]], memory, scratch, count)
            if step == op.ONLY and count > 1:
                failure = failure or code[args]
        elif step == op.WINDOW:
            table, span, offset = out, code[args], code[args + 1]
            low = rows_before(now - offset - span, table, memory, first)
            high = rows_before(now - offset + 1, table, memory, first)
        elif step == op.FILL:
            due = _due(code, args, now, out, memory, first)
            if due <= now - code[args + 1]:
                memory[out + op.RESUME], now = now, due
            else:
                at = code[at - 1]
        elif step == op.STORE:
            cell = new_row(now, out, memory, first)
            for each in range(at - args - 1):
                memory[cell + each] = memory[first + code[args + each]]
            now, at = memory[out + op.RESUME], code[at - 1]
        elif step == op.TIME:
            memory[out] = now / 1000.0
        else:
            _pick(step == op.TOPK, code, args, at, out, memory, first)
    return failure


def _single(step: int, a: float, b: float) -> float:
    if step <= op.IF_ABSENT:
        return a if (b == ABSENT) == (step == op.IF_ABSENT) else ABSENT
    if a == ABSENT or b == ABSENT:
        return ABSENT
    return of_one(step, a) if step >= op.ABS else of_two(step, a, b)


def _latest(column: int, low: int, high: int, table: int, memory: Memory, first: int) -> float:
    for row in range(high - 1, low - 1, -1):
        value = memory[row_at(row, table, memory, first) + 1 + column]
        if value != NO_SAMPLE:
            return value
    return ABSENT


def _due(
    code: Sequence[int], args: int, now: float, table: int, memory: Memory, first: int
) -> float:
    """The time of the next row that the window lacks. A subquery counts its steps from 1970."""
    span, offset, every, is_rule = code[args], code[args + 1], code[args + 2], code[args + 3]
    origin = memory[first + op.START] if is_rule else 0.0
    earliest = max(now - offset - span, memory[table + op.NEWEST] + 1.0)
    steps = -((origin - earliest) // every)
    return origin + (max(steps, 0.0) if is_rule else steps) * every


def _pick(
    highest: bool, code: Sequence[int], args: int, end: int, out: int, memory: Memory, first: int
) -> None:
    wanted, count = memory[first + code[args]], end - args - 1
    for each in range(count):
        memory[out + each] = ABSENT
    for _ in range(int(min(wanted, count)) if wanted >= 1.0 else 0):
        place, best = -1, ABSENT
        for each in range(count):
            value = memory[first + code[args + 1 + each]]
            better = place < 0 or math.isnan(best) or (value > best if highest else value < best)
            if better and value != ABSENT and memory[out + each] == ABSENT:
                place, best = each, value
        if place >= 0:
            memory[out + place] = best


def play(
    program: Program,
    rows: int,
    start: float,
    times: Sequence[float],
    samples: Sequence[float],
    at: Sequence[float],
    memory: Memory,
    values: MutableSequence[float],
    failures: MutableSequence[int],
) -> None:
    """`samples` has a row for each of `times`, and `values` gets one for each of `at`."""
    reset(program, rows, start, memory, 0)
    width, results, row = int(program.initial[op.WIDTH]), len(program.results), 0
    for moment in range(len(at)):
        while row < len(times) and times[row] <= at[moment]:
            if times[row] >= at[moment] - program.reach:
                cell = new_row(times[row], 0, memory, 0)
                for column in range(width):
                    memory[cell + column] = samples[row * width + column]
            row += 1
        failures[moment] = evaluate(program, at[moment], memory, 0)
        for each in range(results):
            value = memory[program.results[each]]
            values[moment * results + each] = ABSENT if failures[moment] else value
