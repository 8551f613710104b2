"""JSON objects as rows. Kafka messages and JSON Lines both come this way."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import chain
from typing import Any

from pydantic_core import from_json

from aepo.adapters.sources.mappings.column_names import folded
from aepo.adapters.sources.tables.rows import Column, first_present

NOT_JSON = "no valid JSON object"

Record = dict[str, Any]

_NOTHING: Record = {}


def parse_record(text: str | bytes) -> Record | None:
    try:
        record = from_json(text, cache_strings="keys")
    except ValueError:
        return None
    return record if type(record) is dict else None


class Records:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._spellings: dict[str, list[str]] = {}
        for key in sorted(set().union(*records)):
            self._spellings.setdefault(folded(key), []).append(key)

    @cached_property
    def names(self) -> list[str]:
        if dict in set(map(type, chain.from_iterable(map(dict.values, self._records)))):
            return list(dict.fromkeys(chain.from_iterable(map(paths_in, self._records))))
        return list(chain.from_iterable(self._spellings.values()))

    def column(self, path: str) -> Column | None:
        """A dot may be part of a name, or lead into an object."""
        if (whole := self._cells(path)) is not None:
            return whole
        for at in (at for at, character in enumerate(path) if character == "."):
            if (cells := self._cells(path[:at])) is not None:
                inner = Records([cell if type(cell) is dict else _NOTHING for cell in cells])
                if (found := inner.column(path[at + 1 :])) is not None:
                    return found
        return None

    def _cells(self, name: str) -> Column | None:
        if (spellings := self._spellings.get(folded(name))) is None:
            return None
        keys = sorted(spellings, key=name.__ne__)
        columns: list[Column] = [[record.get(key) for record in self._records] for key in keys]
        return reduce(first_present, columns)


def paths_in(record: Record) -> Iterator[str]:
    for key, value in record.items():
        if type(value) is dict:
            yield from (f"{key}.{path}" for path in paths_in(value))
        elif type(value) is not list:
            yield key
