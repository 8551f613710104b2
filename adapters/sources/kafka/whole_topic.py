"""Reads all that a topic holds now, and commits nothing."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from aepo.adapters.sources.kafka.client import Address, open_client, uninterrupted
from aepo.adapters.sources.kafka.properties import without_secrets
from aepo.adapters.sources.kafka.source import record_or_reason
from aepo.adapters.sources.tables.records import Records
from aepo.adapters.sources.tables.rows import Rows
from aepo.domain.errors import AepoError, InvalidInputError

PATIENCE_SECONDS = 20.0
_BATCH_MESSAGES = 10_000
_READ_ONLY = {"enable.auto.commit": False, "enable.partition.eof": True}


def _rows(messages: Sequence[Any], topic: str) -> Rows:
    read = [(message, record_or_reason(message.value())) for message in messages]
    kept = [(message, record) for message, record in read if isinstance(record, dict)]
    sent = np.array([message.timestamp()[1] for message, _ in kept], np.float64)
    return Rows(
        [f"{topic}:{message.partition()}:{message.offset()}" for message, _ in kept],
        Records([record for _, record in kept]),
        Counter(reason for _, reason in read if isinstance(reason, str)),
        arrival_times=lambda: np.where(sent > 0, sent / 1000, np.nan),
    )


def _batches(consumer: Consumer, topic: str) -> Iterator[Rows]:
    described = consumer.list_topics(topic, PATIENCE_SECONDS).topics[topic]
    if described.error:
        raise InvalidInputError(f"cannot read the topic {topic}: {described.error.str()}")
    starts, ends = [], {}
    for number in described.partitions:
        low, high = consumer.get_watermark_offsets(TopicPartition(topic, number), PATIENCE_SECONDS)
        if high > low:
            starts.append(TopicPartition(topic, number, low))
            ends[number] = high
    consumer.assign(starts)
    heard = time.monotonic()
    while ends:
        with uninterrupted():
            messages = consumer.consume(_BATCH_MESSAGES, 0.2)
        wanted = []
        for message in messages:
            error, number = message.error(), message.partition() or 0
            if error and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            if number in ends and not error:
                wanted.append(message)
            if error or (message.offset() or 0) + 1 >= ends.get(number, 0):
                ends.pop(number, None)
        if messages:
            heard = time.monotonic()
            yield _rows(wanted, topic)
        elif time.monotonic() - heard > PATIENCE_SECONDS:
            raise AepoError(f"Kafka stopped sending {topic} before its end")


def read_whole_topic(address: Address, settings: Mapping[str, str]) -> Iterator[Rows]:
    usual = {
        "bootstrap.servers": address.brokers,
        "group.id": address.group,
        "client.id": "aepo",
        "auto.offset.reset": "earliest",
    }
    with closing(
        open_client(settings, lambda _error: None, Consumer, usual, _READ_ONLY)
    ) as consumer:
        try:
            yield from _batches(consumer, address.topic)
        except KafkaException as error:
            reason = without_secrets(error.args[0].str(), settings)
            raise AepoError(f"cannot read {address.topic} from Kafka: {reason}") from None
