"""The advice sink port on a Kafka topic. Advice keeps its reading's key."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from aepo.adapters.sources.kafka.client import Address, Connection, uninterrupted
from aepo.adapters.storage.advice_file import encoder
from aepo.application.recordings.readings.ports import Advice, Log
from aepo.application.shadow.troubles import RefusedError
from aepo.domain.errors import AepoError

_SAFELY = {"acks": "all", "delivery.report.only.error": True}
_WAIT_SECONDS = 0.5

Message = tuple[bytes, str | bytes | None]


class KafkaSink:
    """After a failure, writing the same advice again sends only what didn't arrive."""

    def __init__(self, address: Address, settings: Mapping[str, str], log: Log) -> None:
        self._topic, self._connection = address.topic, Connection(settings, log)
        self._failures: list[tuple[KafkaError, Message]] = []
        self._usual = {
            "bootstrap.servers": address.brokers,
            "client.id": "aepo-shadow",
            "enable.idempotence": True,
            "message.timeout.ms": 0,  # An outage is waited out.
            "on_delivery": self._failed,
        }
        self._producer = self._connection.open(Producer, self._usual, _SAFELY)

    def write(self, advice: Sequence[Advice]) -> None:
        unsent = [message for _, message in self._failures]
        messages = unsent or [(encoder.encode(line), line["key"]) for line in advice]
        self._failures = []
        if not self._send(messages):
            self.close()
            self._producer = self._connection.open(Producer, self._usual, _SAFELY)
            self._failures = [(KafkaError(KafkaError._FATAL), message) for message in messages]
        if self._failures:
            error = self._failures[0][0]
            kind = AepoError if error.code() == KafkaError._MSG_TIMED_OUT else RefusedError
            raise kind(f"cannot write advice to {self._topic}: {error.str()}")
        self._connection.troubles.worked()

    def close(self) -> None:
        with uninterrupted(), suppress(KafkaException):
            self._producer.purge(blocking=False)
            self._producer.flush(0)

    def _failed(self, error: KafkaError, message: Any) -> None:
        self._failures.append((error, (message.value(), message.key())))

    def _send(self, messages: Sequence[Message]) -> bool:
        """Returns whether the producer can still be used."""
        for message in messages:
            try:
                while not self._queue(message):
                    self._flush()
                    if self._connection.report():
                        return False
            except KafkaException as error:
                self._failures.append((error.args[0], message))
        while True:
            waiting = self._flush()
            if self._connection.report():
                return False
            if not waiting:
                return True

    def _queue(self, message: Message) -> bool:
        try:
            self._producer.produce(self._topic, *message)
        except BufferError:
            return False
        return True

    def _flush(self) -> bool:
        """Returns whether any message is still on its way."""
        try:
            with uninterrupted():
                return bool(self._producer.flush(_WAIT_SECONDS))
        except KafkaException as error:  # The client raises its fatal errors.
            self._connection.errors.append(error.args[0])
            return True
