"""A batch of cells as they were written, from a file or a stream."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.application.arrays import Floats

Column = Sequence[Any]


class Cells(Protocol):
    @property
    def names(self) -> Sequence[str]:
        """Of every column, each once."""

    def column(self, name: str, /) -> Column | None:
        """By its name in any case, or None if no row has it."""


class Rows(NamedTuple):
    ids: Sequence[str]
    cells: Cells
    skipped: Mapping[str, int]
    keys: Sequence[str | None] | None = None
    arrival_times: Callable[[], Floats] | None = None
    """For rows that bring no time of their own."""


def first_present(cells: Column, others: Column) -> Column:
    return [other if cell is None else cell for cell, other in zip(cells, others, strict=True)]
