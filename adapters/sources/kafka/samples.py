"""Samples from a Kafka topic. A restart reads its recent past again, to learn it."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from confluent_kafka import Consumer, KafkaException, TopicPartition

from aepo.adapters.sources.files import live_expectations
from aepo.adapters.sources.kafka.client import Address
from aepo.adapters.sources.kafka.stream import ASKING_SECONDS, KafkaStream
from aepo.adapters.sources.mappings.mapping import PipelineMapping
from aepo.adapters.sources.tables.rows import Rows
from aepo.adapters.sources.tables.sample_reader import SampleReader
from aepo.application.pipeline.advise.group_advisor import WARM_UP_SECONDS
from aepo.application.recordings.readings.ports import Log
from aepo.application.recordings.stream.samples import ReplayPhase, Samples

MOST_READ_AGAIN = 1_000_000
"""Messages of one partition."""
_NOTE = "aepo warm-up from "
_MARK_SECONDS = 60


class KafkaSamples(KafkaStream[Samples]):
    """Each commit has a note of where the warm-up begins, so the group itself shows no lag."""

    def __init__(
        self,
        address: Address,
        mapping: PipelineMapping,
        settings: Mapping[str, str],
        log: Log,
        *,
        latest: bool = False,
    ) -> None:
        self._reader = SampleReader(address.topic, mapping)
        self.expectations = live_expectations(mapping)
        self._is_incremental = (
            "cooperative" in settings.get("partition.assignment.strategy", "")
            or settings.get("group.protocol") == "consumer"
        )
        # By partition: the offset at which the new begins, and times and offsets to go back to.
        self._committed: dict[int, int] = {}
        self._marks: dict[int, deque[tuple[float, int]]] = {}
        self._phase = ReplayPhase.NEW
        super().__init__(address, settings, log, latest=latest)

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        super()._assigned(consumer, partitions)
        with suppress(KafkaException):  # In an outage it starts at the commits, with no past.
            places = consumer.committed(partitions, ASKING_SECONDS) if partitions else []
            starts = [self._start_of(consumer, place) for place in places]
            (consumer.incremental_assign if self._is_incremental else consumer.assign)(starts)

    def _start_of(self, consumer: Consumer, place: TopicPartition) -> TopicPartition:
        self._committed[place.partition], start = place.offset, place.offset
        noted = (place.metadata or "").removeprefix(_NOTE)
        is_new_to_us = place.partition not in self._written
        if is_new_to_us and noted.isdecimal() and len(noted) < 19:
            oldest, _ = consumer.get_watermark_offsets(place, ASKING_SECONDS) or (start, start)
            start = min(max(int(noted), oldest), start)
        return TopicPartition(place.topic, place.partition, start)

    def _apart(self, messages: Sequence[Any]) -> Iterator[Sequence[Any]]:
        old, new = list[Any](), list[Any]()
        for message in messages:
            is_sound = message.error() is None
            if is_sound:
                self._mark(message)
            is_old = is_sound and message.offset() < self._committed.get(message.partition(), 0)
            (old if is_old else new).append(message)
        if old:
            self._phase = ReplayPhase.REPEATED
            yield old
        self._phase = ReplayPhase.NEW
        if new or not old:
            yield new

    def _mark(self, message: Any) -> None:
        sent, offset = message.timestamp()[1] / 1000, message.offset()
        marks = self._marks.setdefault(message.partition(), deque([(sent, offset)]))
        if offset < marks[0][1]:  # The topic was made anew, or the group's offsets were reset.
            marks.clear()
            self._committed.pop(message.partition(), None)
        elif sent - marks[-1][0] < _MARK_SECONDS and offset - marks[-1][1] < MOST_READ_AGAIN / 10:
            return
        marks.append((sent, offset))
        while len(marks) > 1 and (
            sent - marks[1][0] >= WARM_UP_SECONDS or offset - marks[0][1] > MOST_READ_AGAIN
        ):
            marks.popleft()

    def _read(self, rows: Rows) -> Samples:
        sent = rows.arrival_times() if rows.ids and rows.arrival_times else ()
        age = time.time() - float(np.fmax.reduce(sent, initial=np.nan))
        return self._reader.read(rows)._replace(phase=self._phase, age=age if age > 0 else 0.0)

    def _safe_places(self) -> list[TopicPartition]:
        """A row that waits for the rest of its reading is committed: the warm-up holds it."""
        return [
            TopicPartition(self._topic, number, offset, f"{_NOTE}{self._marks[number][0][1]}")
            for number, offset in self._unstored.items()
            if offset > self._committed.get(number, 0)
        ]
