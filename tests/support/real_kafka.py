"""One test's share of the Apache Kafka broker that all tests use: its own names, and its users."""

import socket
from contextlib import closing, contextmanager, suppress
from itertools import count

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)
from sidecar import eventually

from lab.stack.broker import Broker

USERS = {name: f"hunter2-{name}" for name in ("sre", "rail", "nobody", "groups-only")}
RIGHTS = [
    ("sre", "describe", "group"),
    ("sre", "describe", "topic"),
    ("groups-only", "describe", "group"),
    ("rail", "read", "group"),
    ("rail", "read", "topic"),
    ("rail", "write", "topic"),
]
SETTINGS = {
    "auto.create.topics.enable": "true",  # As by default, so that a reader could make one.
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.consumer.heartbeat.interval.ms": 500,
    "group.consumer.min.heartbeat.interval.ms": 500,
    "log.retention.ms": -1,
}
QUICK_TO_NOTICE = {
    "session.timeout.ms": 3000,
    "heartbeat.interval.ms": 300,
    "reconnect.backoff.max.ms": 500,
}
_numbers = count()


@contextmanager
def started_broker(folder):
    with Broker(folder, USERS, SETTINGS) as broker:
        for right in RIGHTS:
            broker.allow(*right)
        yield broker


@contextmanager
def dead_address():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def done(futures):
    return [it.result(60) for it in futures.values()]


def _committed(consumer, places):
    def answer():
        with suppress(KafkaException):  # The group's coordinator may still be loading.
            return consumer.committed(places, 60)

    return eventually(answer)


class Kafka:
    """`url` takes SCRAM over TLS. The tests' own clients use the open address."""

    def __init__(self, broker, directory):
        self.broker, self.directory = broker, directory
        self.prefix = f"t{next(_numbers)}-"
        self.url = f"kafka://{broker.secure_address}"
        self.client = broker.client() | {"log_level": 0, "reconnect.backoff.max.ms": 500}
        self.client["allow.auto.create.topics"] = False  # Or it would bring a deleted one back.
        self.producer = Producer(self.client | {"enable.idempotence": True})

    @property
    def admin(self):
        return self.broker.admin

    def login(self, user, changes=None):
        """The flag that connects as that user. A change to None leaves that setting out."""
        settings = self.broker.client(user) | {"bootstrap.servers": None} | (changes or {})
        path = self.directory / f"{next(_numbers)}.properties"
        path.write_text("".join(f"{k}={v}\n" for k, v in settings.items() if v is not None))
        return "--kafka-config", str(path)

    def topic(self, name, partitions=4):
        done(self.admin.create_topics([NewTopic(name := self.prefix + name, partitions)]))
        self.await_partitions(name, partitions)
        return name

    def await_partitions(self, topic, partitions):
        eventually(lambda: len(self.topics().get(topic, ())) == partitions)

    def topics(self):
        return {name: it.partitions for name, it in self.admin.list_topics().topics.items()}

    def send(self, topic, counts):
        for partition, messages in enumerate(counts):
            for _ in range(messages):
                self.producer.produce(topic, b"m", partition=partition)
        assert self.producer.flush(60) == 0

    def commit(self, group, topic, offsets):
        """Through a consumer, since the admin client crashes while a coordinator is loading."""
        with self.consumer(group) as consumer:
            places = [TopicPartition(topic, *it) for it in enumerate(offsets)]
            _committed(consumer, places)
            assert not any(it.error for it in consumer.commit(offsets=places, asynchronous=False))

    def committed(self, group, topic):
        with self.consumer(group) as consumer:
            places = _committed(consumer, [TopicPartition(topic, it) for it in range(4)])
        return {it.partition: it.offset for it in places if it.offset >= 0}

    def consumer(self, group, settings=None):
        return closing(Consumer(self.client | {"group.id": group} | (settings or {})))

    @contextmanager
    def denying(self, user, operation, resource, name):
        rule = (ResourceType[resource.upper()], name, ResourcePatternType.LITERAL, f"User:{user}")
        rule += ("*", AclOperation[operation.upper()], AclPermissionType.DENY)
        done(self.admin.create_acls([AclBinding(*rule)]))
        eventually(lambda: self.admin.describe_acls(AclBindingFilter(*rule)).result())
        try:
            yield
        finally:
            done(self.admin.delete_acls([AclBindingFilter(*rule)]))

    @contextmanager
    def outage(self):
        self.broker.down()
        try:
            yield
        finally:
            self.broker.up()
