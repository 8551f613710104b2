"""The columns of a long table that say which series a row belongs to."""

from collections.abc import Callable, Iterable, Sequence
from sys import intern
from typing import Any
from unicodedata import normalize

import numpy as np

from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.mappings.column_names import (
    TOTALS,
    folded,
    names_a_reporter,
    names_a_system,
)
from aepo.application.arrays import Floats, Ints

_MOST_COLUMNS = 50
_MISSING = {"nan", "null", "undefined", "n/a", "#n/a"}


def label_text(cell: Any) -> str:
    """A spreadsheet may save partition 3 as 3.0."""
    text = folded(normalize("NFKC", str(cell)[:200])).removesuffix(".0")
    return "" if cell is None or text in _MISSING else text


def row_keys(columns: dict[str, Sequence[Any]]) -> list[str]:
    """Such as "topic=orders, partition=3". A row of totals, or with no label, has none."""
    keys = []
    for cells in zip(*columns.values(), strict=True):
        texts = list(map(label_text, cells))
        pairs = (f"{name}={text}" for name, text in zip(columns, texts, strict=True) if text)
        is_total = not any(texts) or any(text in TOTALS for text in texts if text)
        keys.append("" if is_total else intern(", ".join(pairs)))
    return keys


def _hashes(cells: Iterable[Any]) -> Ints:
    return np.fromiter(map(hash, map(str, cells)), np.int64)


def _paired(one: Ints, other: Ints) -> Ints:
    return one * 1_000_003 + other


def _distinct(codes: Ints) -> int:
    return len(np.unique(codes))


class HiddenLabels:
    """Looks among the unmapped columns for one that splits the rows into several series."""

    def __init__(self) -> None:
        self._columns: dict[str, list[Ints]] | None = None
        self._times: list[Floats] = []
        self._series: list[Ints] = []

    def watch(
        self,
        names: Sequence[str],
        column: Callable[[str], Sequence[Any] | None],
        times: Floats,
        series: Sequence[str] | None,
    ) -> None:
        if not (kept := ~np.isnan(times)).any():
            return
        if self._columns is None:
            self._columns = {name: [] for name in names[:_MOST_COLUMNS]}
        for name in list(self._columns):
            codes = _hashes(column(name) or [None] * len(times))[kept]
            self._columns[name].append(codes)
            if len(codes) > 100 and _distinct(codes) > 0.9 * len(codes):  # An id or a measurement.
                del self._columns[name]
        if self._columns:
            self._times.append(times[kept])
            self._series.append(_hashes(series or [""] * len(times))[kept])

    def complaint(self, where: str) -> str | None:
        if (name := self._found()) is None:
            return None
        return (
            f"{where} holds several series, told apart by {quoted(name)}. At the top of the"
            f" mapping, pick one with only = {{ {quoted(name)} = '...' }}, add them up by naming"
            " their labels in add_up = [...], or keep every row as a reading with add_up = []"
        )

    def _found(self) -> str | None:
        if not self._columns:
            return None
        times, series = np.concatenate(self._times), np.concatenate(self._series)
        moments = _paired(np.rint(times * 1000).astype(np.int64), series)
        count, rows, has_parts = _distinct(moments), len(times), _distinct(series) > 1
        labels, together = [], moments
        for name, pieces in self._columns.items():
            codes = np.concatenate(pieces)
            if (values := _distinct(codes)) == 1 or (has_parts and names_a_reporter(name)):
                continue
            cells = _distinct(_paired(moments, codes))
            if names_a_system(name):
                turns = np.count_nonzero(np.diff(codes[np.argsort(times, kind="stable")]))
                if cells > count or turns >= values:
                    return name
            # A label's values come back at most times. A measurement's or an id's do not.
            elif cells > count > 1 and cells > count * values / 2:
                labels.append(name)
                together = _paired(together, codes)
        return labels[0] if labels and _distinct(together) >= 0.9 * rows else None
