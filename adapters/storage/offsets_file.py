"""What `aepo record` writes: plain CSV under kafka_exporter's names, which needs no mapping."""

import csv
import io
import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import count
from pathlib import Path

import numpy as np

from aepo.adapters.storage.appender import Appender, AppendError
from aepo.application.brokers.ports import BrokerReading
from aepo.application.recordings.readings.ports import MAX_ROWS
from aepo.application.recordings.times import iso_times
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.monitoring.exporter_names import KAFKA_EXPORTER as NAMES

# A row that a kill cut short lacks a cell or has half a protocol's name, and either is passed over.
COLUMNS = (
    *("time", NAMES.group_label, NAMES.topic_label, NAMES.partition_label),
    *(NAMES.end, NAMES.committed, "age_s", NAMES.members, "assignor", "protocol"),
)
_LONGEST_NAME = 200
_ODD_SPACE = re.compile(r"^ | $|(?<= ) ")


def _as_cell(name: str) -> str:
    """Text in a spreadsheet, on one line, and still unlike any other name once it is read back."""
    spelt = "".join(it if it.isprintable() else ascii(it)[1:-1] for it in name)
    spelt = _ODD_SPACE.sub(r"\\x20", spelt)
    if len(spelt) >= _LONGEST_NAME:
        spelt = f"{spelt[: _LONGEST_NAME - 10]}~{sha256(spelt.encode()).hexdigest()[:8]}"
    return f"'{spelt}" if spelt.startswith(("=", "+", "-", "@")) else spelt


def _rows(reading: BrokerReading) -> Iterator[tuple[object, ...]]:
    (now,), ends = iso_times(np.array([reading.time])), reading.ends
    topics = {topic: _as_cell(topic) for topic in {topic for topic, _ in ends}}
    for group in (it for it in reading.groups if it.commits):
        name, ages = _as_cell(group.name), group.ages
        if group.members is not None:
            yield now, name, *[""] * 5, group.members, _as_cell(group.assignor), group.protocol
        for it, commit in group.commits.items():
            yield now, name, topics[it[0]], it[1], ends[it], commit, ages.get(it), "", "", ""


def _taken(path: Path) -> InvalidInputError:
    return InvalidInputError(f"{path} already exists, and a recording never replaces a file")


class OffsetsFiles:
    """Before a file has more rows than can be read, the next begins: day.csv, then day.2.csv."""

    def __init__(self, path: Path, most_rows: int = MAX_ROWS) -> None:
        if path.exists() and path.stat().st_size:
            raise _taken(path)
        self._path, self._most_rows = path, most_rows
        self._appender: Appender | None = None
        self._rows = 0
        self.paths: list[Path] = []
        self.is_full = False

    def write(self, reading: BrokerReading) -> None:
        rows = list(_rows(reading))
        if self._appender is None or self.is_full:
            self.close()
            self._appender, self._rows, self.is_full = self._begin(), 0, False
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
        self._appender.append(text.getvalue().encode())
        self._rows += len(rows)
        self.is_full = self._rows + 2 * len(rows) > self._most_rows  # The next may be larger.

    def close(self) -> None:
        if self._appender:
            self._appender.close()

    def _begin(self) -> Appender:
        path = first = self._path
        if self.paths:
            names = (first.with_stem(f"{first.stem}.{number}") for number in count(2))
            path = next(it for it in names if not (it.exists() and it.stat().st_size))
        try:
            appender = Appender(path, b"", sync=True)
        except OSError as error:
            raise AppendError(f"cannot write to {path}: {error.strerror}") from None
        try:
            if not appender.begin(f"{','.join(COLUMNS)}\n".encode()):
                raise _taken(path)
        except BaseException:
            appender.close()
            raise
        self.paths.append(path)
        return appender
