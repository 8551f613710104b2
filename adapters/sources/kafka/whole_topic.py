"""Reads all that a topic holds now, and commits nothing."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from aepo.adapters.sources.kafka.client import Address, open_client, uninterrupted
from aepo.adapters.sources.kafka.messages import rows_of
from aepo.adapters.sources.kafka.properties import without_secrets
from aepo.adapters.sources.tables.rows import Rows
from aepo.domain.errors import AepoError, InvalidInputError

PATIENCE_SECONDS = 20.0
_BATCH_MESSAGES = 10_000
_READ_ONLY = {"enable.auto.commit": False, "enable.partition.eof": True}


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
    with closing(
        open_client(settings, lambda _error: None, Consumer, usual, _READ_ONLY)
    ) as consumer:
        try:
            yield from _batches(consumer, address.topic)
        except KafkaException as error:
            reason = without_secrets(error.args[0].str(), settings)
            raise AepoError(f"cannot read {address.topic} from Kafka: {reason}") from None
