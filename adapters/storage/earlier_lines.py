"""Reads back from an earlier run's output what it last said of each pipeline."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

from aepo.application.pipeline.advise.announcing import LastPublished
from aepo.application.recordings.time_series import Labels
from aepo.domain.pipeline.monitoring.causes import Cause
from aepo.domain.pipeline.monitoring.incidents import CLOSED, OPEN, Incident
from aepo.domain.pipeline.monitoring.waits import TopicPartition

_MOST_LINES = 2_000_000
_OLD_LINES_IN_A_ROW = 100
_BLOCK_BYTES = 2**20


class _Partition(msgspec.Struct):
    topic: str | None
    partition: int


class _Incident(msgspec.Struct):
    event: str
    opened: datetime
    why: str
    peak_lag: float
    longest_wait_s: float
    partition: _Partition | None = None
    cause: Cause = Cause.UNKNOWN
    evidence: tuple[str, ...] = ()


class _Line(msgspec.Struct):
    version: Literal[1]
    time: datetime
    series: dict[str, str]
    incident: _Incident | None


def _told(line: _Line) -> LastPublished:
    # Half a millisecond covers the rounding of the time that was written.
    time, it = line.time.timestamp() + 0.0005, line.incident
    if it is None or it.event == CLOSED:
        return LastPublished(time)
    where = TopicPartition(it.partition.topic, it.partition.partition) if it.partition else None
    figures = it.opened.timestamp(), OPEN, it.why, it.peak_lag, it.longest_wait_s
    return LastPublished(time, Incident(*figures, False, where, it.cause, it.evidence))


def _backwards(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        end, rest = file.seek(0, 2), b""
        while end:
            file.seek(start := max(0, end - _BLOCK_BYTES))
            rest, *lines = (file.read(end - start) + rest[:_BLOCK_BYTES]).split(b"\n")
            yield from reversed(lines)
            end = start
        yield rest


def last_published(path: Path, seconds: float) -> dict[Labels, LastPublished]:
    """Of the pipelines in the file's last `seconds`. Lines that aren't ours are passed over."""
    told: dict[Labels, LastPublished] = {}
    decoder, newest, too_old = msgspec.json.Decoder(_Line), None, 0
    for text in islice(_backwards(path), _MOST_LINES) if path.is_file() else ():
        with suppress(ValueError, OverflowError, RecursionError):
            line = decoder.decode(text)
            newest = newest or line.time.timestamp()
            too_old = too_old + 1 if newest - line.time.timestamp() > seconds else 0
            if too_old > _OLD_LINES_IN_A_ROW:
                break
            if (labels := tuple(line.series.items())) not in told:
                told[labels] = _told(line)
    return told
