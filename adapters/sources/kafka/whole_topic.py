"""Reads all that a topic holds now, and commits nothing."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from aepo.adapters.sources.kafka.causes import Causes
from aepo.adapters.sources.kafka.client import Address, open_client, uninterrupted
from aepo.adapters.sources.kafka.messages import rows_of
from aepo.adapters.sources.tables.rows import Rows
from aepo.domain.errors import AepoError, InvalidInputError

PATIENCE_SECONDS = 20.0
_BATCH_MESSAGES = 10_000
_READ_ONLY = {"enable.auto.commit": False, "enable.partition.eof": True}


def _described(consumer: Consumer, topic: str, causes: Causes) -> Any:
    """It asks again each second, so that a refusal is told at once."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with uninterrupted():
            try:
                return consumer.list_topics(topic, 1).topics[topic]
            except KafkaException:
                consumer.poll(0)
                causes.raise_refusal()
                if time.monotonic() > deadline:
                    raise


def _batches(consumer: Consumer, topic: str, causes: Causes) -> Iterator[Rows]:
    described = _described(consumer, topic, causes)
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
            yield rows_of(wanted, topic)
        elif time.monotonic() - heard > PATIENCE_SECONDS:
            raise AepoError(f"Kafka stopped sending {topic} before its end")


def read_whole_topic(address: Address, settings: Mapping[str, str]) -> Iterator[Rows]:
    usual = {
        "bootstrap.servers": address.brokers,
        "group.id": address.group,
        "client.id": "aepo",
        "auto.offset.reset": "earliest",
    }
    causes = Causes(address.brokers, settings)
    with closing(open_client(settings, causes.hear, Consumer, usual, _READ_ONLY)) as consumer:
        try:
            yield from _batches(consumer, address.topic, causes)
        except KafkaException as error:
            raise AepoError(f"cannot read {address.topic}: {causes.of(error.args[0])}") from None
