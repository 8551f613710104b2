"""The rings of samples. A program's cells start at `memory[first]`, and `table` is a header's."""

from aepo.domain.promql.machine import program as op
from aepo.domain.promql.machine.program import Memory, Program


def ring_size(rows: int) -> int:
    """A power of two, so that a mask finds a row."""
    size = 1
    while size < rows:
        size *= 2
    return size


def cells_for(program: Program, rows: int) -> int:
    """The memory that it needs, if `rows` scraped rows can lie within its reach."""
    scraped = ring_size(rows) * (int(program.initial[op.WIDTH]) + 1)
    return (
        len(program.initial) + program.rings + scraped + 2 * max(program.longest, ring_size(rows))
    )


def reset(program: Program, rows: int, start: float, memory: Memory, first: int) -> None:
    """Recording rules are first evaluated at `start`."""
    for cell in range(len(program.initial)):
        memory[first + cell] = program.initial[cell]
    ring = len(program.initial) + program.rings
    memory[first + op.CAPACITY], memory[first + op.RING] = ring_size(rows), ring
    memory[first + op.START] = start
    memory[first + op.SCRATCH] = ring + ring_size(rows) * (program.initial[op.WIDTH] + 1)


def row_at(row: int, table: int, memory: Memory, first: int) -> int:
    """The cell of the row's time."""
    place = row & (int(memory[table + op.CAPACITY]) - 1)
    return first + int(memory[table + op.RING]) + place * (int(memory[table + op.WIDTH]) + 1)


def new_row(time: float, table: int, memory: Memory, first: int) -> int:
    """The cell for its first sample. Times must rise."""
    cell = row_at(int(memory[table + op.ROWS]), table, memory, first)
    memory[cell] = memory[table + op.NEWEST] = time
    memory[table + op.ROWS] += 1.0
    return cell + 1


def gather(
    column: int,
    low: int,
    high: int,
    table: int,
    memory: Memory,
    first: int,
    values: int,
    times: int,
    end: float,
) -> int:
    """Copies a series' samples in those rows to `values`, and counts them.

    Unless `times` is negative, it gets their seconds from `end`.
    """
    ring, width = first + int(memory[table + op.RING]), int(memory[table + op.WIDTH]) + 1
    mask, count = int(memory[table + op.CAPACITY]) - 1, 0
    for row in range(low, high):
        cell = ring + (row & mask) * width
        value = memory[cell + 1 + column]
        if value != op.ABSENT and value != op.NO_SAMPLE:
            memory[values + count] = value
            if times >= 0:
                memory[times + count] = (memory[cell] - end) / 1000.0
            count += 1
    return count


def rows_before(time: float, table: int, memory: Memory, first: int) -> int:
    """The number of the first row at or after the time, among those that are still held."""
    high = int(memory[table + op.ROWS])
    if memory[table + op.NEWEST] < time:
        return high
    low = max(0, high - int(memory[table + op.CAPACITY]))
    while low < high:
        middle = (low + high) // 2
        if memory[row_at(middle, table, memory, first)] < time:
            low = middle + 1
        else:
            high = middle
    return low
