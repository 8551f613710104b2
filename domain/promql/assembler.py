"""Writes a program's steps and hands out its cells, within the limits on a query's size."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aepo.domain.errors import InvalidInputError
from aepo.domain.promql.machine import program as op
from aepo.domain.promql.machine.tables import ring_size
from aepo.domain.promql.syntax import NAME, Grouping

MAX_CODE = 500_000
MAX_RING_CELLS = 10_000_000

Labels = Mapping[str, str]
Key = tuple[tuple[str, str], ...]


class Series(NamedTuple):
    labels: Labels
    cell: int
    """Or its column, in a table."""


Vector = list[Series]


def unnamed(labels: Labels) -> dict[str, str]:
    return {label: value for label, value in labels.items() if label != NAME}


def key_of(labels: Labels, grouping: Grouping) -> Key:
    if grouping.keeps:
        return tuple((it, labels[it]) for it in sorted(set(grouping.labels)) if it in labels)
    return tuple(sorted(it for it in labels.items() if it[0] not in (NAME, *grouping.labels)))


def grouped(vector: Vector, grouping: Grouping) -> dict[Key, Vector]:
    groups: dict[Key, Vector] = {}
    for series in vector:
        groups.setdefault(key_of(series.labels, grouping), []).append(series)
    return groups


def too_large(what: str) -> InvalidInputError:
    return InvalidInputError(f"the query is too large: {what}")


class Assembler:
    def __init__(self) -> None:
        self.code: list[int] = []
        self.initial = [0.0] * op.FIRST_FREE
        self.initial[op.NEWEST] = -math.inf
        self.rings, self.longest = 0, 1
        self._tables: list[int] = []

    def constant(self, value: float) -> int:
        self.initial.append(value)
        return len(self.initial) - 1

    def write(self, step: int, out: int, *arguments: int) -> None:
        self.code += (step, out, len(arguments), *arguments)
        if len(self.code) > MAX_CODE:
            raise too_large("it combines too many series. Select fewer, or aggregate them first")

    def step(self, step: int, *arguments: int, results: int = 1) -> int:
        """Returns the cell of its first result."""
        out = len(self.initial)
        self.initial += [0.0] * results
        self.write(step, out, *arguments)
        return out

    def fold(self, kind: int, vector: Iterable[Series], parameter: int = 0) -> int:
        cells = [series.cell for series in vector]
        self.longest = max(self.longest, len(cells))
        return self.step(op.FOLD, kind, parameter, *cells)

    def only(self, cells: Sequence[int], failure: int) -> int:
        """The one that is present. The evaluation fails if several are."""
        self.longest = max(self.longest, len(cells))
        return cells[0] if len(cells) == 1 else self.step(op.ONLY, failure, 0, *cells)

    def distinct(self, vector: Iterable[Series]) -> Vector:
        """Series that now have the same labels become one."""
        same: dict[frozenset[tuple[str, str]], Vector] = {}
        for series in vector:
            same.setdefault(frozenset(series.labels.items()), []).append(series)
        return [
            Series(each[0].labels, self.only([it.cell for it in each], op.SAME_LABELS))
            for each in same.values()
        ]

    def open_table(self, span: int, offset: int, every: int, is_rule: bool) -> tuple[int, int]:
        """The steps that follow are run for each row that the table lacks."""
        table, loop = len(self.initial), len(self.code)
        self.initial += [0.0] * op.HEADER
        self.write(op.FILL, table, span, offset, every, is_rule, 0)
        return table, loop

    def close_table(self, table: int, loop: int, rows: int, vector: Vector) -> Vector:
        self.write(op.STORE, table, *(series.cell for series in vector), loop)
        self.code[loop + 2 + self.code[loop + 2]] = len(self.code)
        self.initial[table : table + op.HEADER] = (
            *(0.0, len(vector), ring_size(rows), self.rings, -math.inf, 0.0),
        )
        self._tables.append(table)
        self.rings += ring_size(rows) * (len(vector) + 1)
        self.longest = max(self.longest, ring_size(rows))
        if self.rings > MAX_RING_CELLS:
            raise too_large(f"its subqueries hold over {MAX_RING_CELLS:,} samples")
        return [Series(series.labels, column) for column, series in enumerate(vector)]

    def program(self, results: Vector, width: int, reach: int) -> op.Program:
        initial = list(self.initial)
        initial[op.WIDTH] = width
        for table in self._tables:
            initial[table + op.RING] += len(initial)
        cells = tuple(series.cell for series in results)
        return op.Program(
            tuple(self.code), tuple(map(float, initial)), cells, self.rings, self.longest, reach
        )
