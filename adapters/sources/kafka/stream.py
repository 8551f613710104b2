"""Follows a Kafka topic, with at-least-once delivery."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any, Generic

import numpy as np
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from aepo.adapters.sources.kafka.client import Address, Connection, uninterrupted
from aepo.adapters.sources.kafka.messages import rows_of
from aepo.adapters.sources.tables.rows import Rows
from aepo.application.recordings.readings.ports import Expectations, Log, Read

_BATCH_MESSAGES = 2048
_BATCH_SECONDS = 5
_AFTER_SKIPPING = 16
_CLOSING_SECONDS = 5
_REOPENING_SECONDS = 1
_WAIT_SECONDS = 0.1
ASKING_SECONDS = 10
# librdkafka commits, in the background and before any rebalance, only the offsets that we store.
_AFTER_WRITING = {"enable.auto.offset.store": False, "enable.auto.commit": True}


def _pin_ends(consumer: Consumer, partitions: list[TopicPartition]) -> None:
    """Commits where "latest" was. Else a partition that was quiet skips ahead at each restart."""
    with suppress(KafkaException):  # In an outage the partitions still start at their ends.
        for place in consumer.committed(partitions, ASKING_SECONDS):
            if place.offset < 0 and (ends := consumer.get_watermark_offsets(place, ASKING_SECONDS)):
                place.offset = ends[1]
                consumer.commit(offsets=[place], asynchronous=False)


class KafkaStream(ABC, Generic[Read]):
    """Follows a topic as a member of a group. A subclass says what its messages mean."""

    expectations: Expectations

    def __init__(
        self, address: Address, settings: Mapping[str, str], log: Log, *, latest: bool = False
    ) -> None:
        self._topic, self._latest = address.topic, latest
        self._connection = Connection(settings, log)
        # By partition, the last message of this batch, and the last whose advice is safe.
        self._handled: dict[int, Any] = {}
        self._written: dict[int, Any] = {}
        self._unstored: dict[int, int] = {}
        self._usual = {
            "bootstrap.servers": address.brokers,
            "group.id": address.group,
            "client.id": "aepo-shadow",
            "auto.offset.reset": "latest" if latest else "earliest",
            "auto.commit.interval.ms": 1000,
            # The default of a second starves a consumer that has emptied a full queue.
            "fetch.queue.backoff.ms": 10,
            # Reaching the end shows that reading works, though the topic be quiet.
            "enable.partition.eof": True,
        }
        self._consumer = self._subscribe()
        # The group drops a member that stays away for longer than this.
        away = settings.get("max.poll.interval.ms", "")
        self._batch_seconds = min(_BATCH_SECONDS, int(away) / 4000 if away.isdigit() else np.inf)

    def batches(self) -> Iterator[Read]:
        """A batch holds as many messages as can be handled in a few seconds, at the latest pace."""
        size = 1
        while True:
            count, skipped, broken, began = 0, False, False, 0.0
            for messages in self._apart(self._consume(size)):
                rows = self._rows(messages)
                broken |= self._connection.report()
                began = began or time.monotonic()
                yield self._read(rows)
                count, skipped = count + len(rows.ids), skipped or bool(rows.skipped)
            if count:
                fitting = count * self._batch_seconds / (time.monotonic() - began + 1e-6)
                size = max(1, min(int(fitting), 8 * size, _BATCH_MESSAGES))
            elif skipped:
                size = max(size, _AFTER_SKIPPING)
            if broken:
                self.close()
                time.sleep(_REOPENING_SECONDS)
                self._consumer = self._subscribe()

    def acknowledge(self) -> None:
        for partition, message in self._handled.items():
            if not self._is_written(message):
                self._written[partition] = message
            self._unstored[partition] = message.offset() + 1
        for place in self._safe_places():
            if place.offset == self._unstored[place.partition]:
                del self._unstored[place.partition]
            # If the partition has moved meanwhile, its new owner reads these messages again.
            with suppress(KafkaException):
                self._consumer.store_offsets(offsets=[place])

    def close(self) -> None:
        """Commits what was acknowledged, but doesn't wait long for a broker that is down."""

        def leave(consumer: Consumer) -> None:
            with suppress(KafkaException, RuntimeError):
                consumer.close()

        thread = Thread(target=leave, args=(self._consumer,), daemon=True)
        thread.start()
        thread.join(_CLOSING_SECONDS)

    @abstractmethod
    def _read(self, rows: Rows) -> Read: ...

    @abstractmethod
    def _safe_places(self) -> list[TopicPartition]:
        """What may be committed of `_unstored`."""

    def _apart(self, messages: Sequence[Any]) -> Iterable[Sequence[Any]]:
        """The batches that they make, which are at least one."""
        return [messages]

    def _subscribe(self) -> Consumer:
        consumer = self._connection.open(Consumer, self._usual, _AFTER_WRITING)
        consumer.subscribe([self._topic], on_assign=self._assigned)
        return consumer

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        if not partitions:  # A spare member has nothing to read, and so no other sign of health.
            self._connection.troubles.worked()
        elif self._latest:
            _pin_ends(consumer, partitions)

    def _consume(self, size: int) -> Sequence[Any]:
        try:
            with uninterrupted():
                return self._consumer.consume(size, _WAIT_SECONDS)
        except KafkaException as error:
            self._connection.errors.append(error.args[0])
            time.sleep(_WAIT_SECONDS)
            return []

    def _is_written(self, message: Any) -> bool:
        """After a rejoin, messages come again. Their times tell them from a new topic's."""
        last = self._written.get(message.partition())
        return bool(
            last is not None
            and message.offset() <= last.offset()
            and 0 < message.timestamp()[1] <= last.timestamp()[1]
        )

    def _rows(self, messages: Sequence[Any]) -> Rows:
        self._handled = handled = {}
        unwritten = []
        at_end = False
        for message in messages:
            if (error := message.error()) is not None:
                if error.code() == KafkaError._PARTITION_EOF:
                    at_end = True
                else:
                    self._connection.errors.append(error)
                continue
            handled[message.partition()] = message
            if not self._is_written(message):
                unwritten.append(message)
        if handled or at_end:
            self._connection.troubles.worked()
        return rows_of(unwritten, self._topic)
