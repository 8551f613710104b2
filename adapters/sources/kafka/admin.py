"""The brokers port. It only describes: it never joins a group, commits, or reads a message."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    ConsumerGroupType,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec

from aepo.adapters.sources.kafka.causes import Causes
from aepo.adapters.sources.kafka.client import open_client
from aepo.application.recordings.brokers.ports import BrokerReading, Group, Moment, Partition, Stamp
from aepo.application.recordings.selection import GroupSelection

# Asking for the ends of a topic that has just been deleted would otherwise make it again.
_READ_ONLY = {"allow.auto.create.topics": False}
_USUAL = {"client.id": "aepo", "socket.timeout.ms": 10_000, "reconnect.backoff.max.ms": 2000}
_FRESH_SECONDS = 2.0
_NO_GROUP_RIGHT = "this user lacks the Describe right on the group"
_NO_TOPIC_RIGHT = "this user lacks the Describe right on a topic of the group, or it was deleted"
_NO_OFFSETS = (
    "the group has no offsets, or only in topics on which this user lacks the Describe right"
)
_NO_SUCH_GROUP = "Kafka has no such group"
_NO_END = "a partition of the group has no leader that answers"
_REASONS = {
    KafkaError.GROUP_AUTHORIZATION_FAILED: _NO_GROUP_RIGHT,
    KafkaError.TOPIC_AUTHORIZATION_FAILED: _NO_TOPIC_RIGHT,
    KafkaError.GROUP_ID_NOT_FOUND: _NO_SUCH_GROUP,
}

Gaps = defaultdict[str, set[str]]


def _topics_assigned(description: Any) -> set[str]:
    members = description.members if description else ()
    return {it.topic for member in members for it in member.assignment.topic_partitions}


def _group(name: str, commits: Mapping[Partition, int | None], description: Any) -> Group:
    if description is None or description.is_simple_consumer_group:
        return Group(name, commits)
    protocol = "consumer" if description.type == ConsumerGroupType.CONSUMER else "classic"
    assignor = description.partition_assignor or ""
    return Group(name, commits, len(description.members), protocol, assignor)


class KafkaBrokers:
    def __init__(self, brokers: str, settings: Mapping[str, str]) -> None:
        self._causes = Causes(brokers, settings)
        usual = {**_USUAL, "bootstrap.servers": brokers}
        self._admin = open_client(
            settings, self._causes.hear, AdminClient, usual, _READ_ONLY, "nothing may be changed"
        )
        self._seconds = float((usual | dict(settings))["socket.timeout.ms"]) / 1000
        self._has_connected = False

    def read(self, selection: GroupSelection) -> BrokerReading:
        try:
            return self._read(selection)
        except KafkaException as error:
            self._admin.poll(0)
            raise self._causes.of(error.args[0]) from None

    def first_since(self, moments: Collection[Moment]) -> dict[Moment, Stamp | None]:
        # A request may name a partition only once, and several groups may read it.
        requests, count = defaultdict[int, dict[Partition, float]](dict), Counter[Partition]()
        for partition, when in moments:
            requests[count[partition]][partition] = when
            count[partition] += 1
        specs = (
            {
                partition: OffsetSpec.for_timestamp(int(when * 1000))
                for partition, when in it.items()
            }
            for it in requests.values()
        )
        sent = [self._ask_offsets(it) for it in specs]
        return {
            (partition, times[partition]): Stamp(it.offset, it.timestamp / 1000)
            if it.offset >= 0
            else None
            for times, futures in zip(requests.values(), sent, strict=True)
            for partition, it in self._offsets(futures).items()
        }

    def _read(self, selection: GroupSelection) -> BrokerReading:
        gaps: Gaps = defaultdict(set)
        names, unlisted = self._names(selection)
        described = self._answers(
            self._admin.describe_consumer_groups(names, request_timeout=self._seconds)
            if names
            else {},
            gaps,
        )
        known = self._admin.list_topics(timeout=self._seconds).topics
        # Whatever kept a group from being described would refuse its offsets, or crash the client.
        commits = self._commits(sorted({*described, *gaps.get(_NO_TOPIC_RIGHT, ())}), gaps)
        topics = {
            name: {topic for topic, _ in own} | _topics_assigned(described.get(name))
            for name, own in commits.items()
        }
        wanted = set[str]().union(*topics.values()) & known.keys()
        # The ends come after the commits, so that no lag is negative.
        now, ends = round(time.time(), 3), self._ends(known[it] for it in wanted)
        partitions = {
            it: [(it, number) for number in sorted(known[it].partitions)] for it in wanted
        }
        groups = []
        for name, own in commits.items():
            read = [it for topic in sorted(topics[name] & wanted) for it in partitions[topic]]
            group = _group(
                name, {it: own.get(it) for it in read if it in ends}, described.get(name)
            )
            if not topics[name] <= wanted:
                gaps[_NO_TOPIC_RIGHT].add(name)
            if len(group.commits) < len(read):
                gaps[_NO_END].add(name)
            if group.commits or (group.members and not topics[name]):  # They may be joining.
                groups.append(group)
            elif not any(name in it for it in gaps.values()):
                gaps[_NO_SUCH_GROUP if name in unlisted else _NO_OFFSETS].add(name)
        return BrokerReading(now, ends, groups, {why: sorted(it) for why, it in gaps.items()})

    def _names(self, selection: GroupSelection) -> tuple[list[str], set[str]]:
        """Kafka hides what a user may not see, so a group asked for by name is asked about."""
        listing = self._result(self._admin.list_consumer_groups(request_timeout=self._seconds))
        if listing.errors and not listing.valid:
            raise KafkaException(listing.errors[0])
        self._has_connected = True
        self._admin.poll(0)
        self._causes.forget()
        listed = {it.group_id for it in listing.valid}
        unlisted = {it for it in selection.include if "*" not in it} - listed
        return sorted(it for it in listed | unlisted if it and selection.takes([it])), unlisted

    def _commits(self, names: Collection[str], gaps: Gaps) -> dict[str, dict[Partition, int]]:
        began, futures = time.monotonic(), {}
        for name in names:  # The client takes one group a call.
            request = [ConsumerGroupTopicPartitions(name)]
            futures |= self._admin.list_consumer_group_offsets(
                request, request_timeout=self._seconds
            )
        answers = self._answers(futures, gaps)
        if len(answers) < len(names) and time.monotonic() - began > _FRESH_SECONDS:
            # While one broker was waited for, the others' answers grew old, and would show as lag.
            return self._commits(answers.keys(), gaps)
        return {
            name: {
                (it.topic, it.partition): it.offset for it in own.topic_partitions if it.offset >= 0
            }
            for name, own in answers.items()
        }

    def _ends(self, topics: Iterable[Any]) -> dict[Partition, int]:
        latest = OffsetSpec.latest()
        specs = {
            (topic.topic, number): latest
            for topic in topics
            for number, partition in topic.partitions.items()
            if partition.leader >= 0
        }
        answers = self._offsets(self._ask_offsets(specs))
        return {partition: it.offset for partition, it in answers.items() if it.offset >= 0}

    def _ask_offsets(self, specs: Mapping[Partition, Any]) -> Mapping[Any, Future[Any]]:
        if not specs:
            return {}
        return self._admin.list_offsets(
            {TopicPartition(*partition): spec for partition, spec in specs.items()},
            isolation_level=IsolationLevel.READ_UNCOMMITTED,  # As kafka_exporter and KEDA count.
            request_timeout=self._seconds,
        )

    def _offsets(self, futures: Mapping[Any, Future[Any]]) -> dict[Partition, Any]:
        answers = {}
        for place, future in futures.items():
            with suppress(KafkaException):
                answers[place.topic, place.partition] = self._result(future)
        return answers

    def _answers(self, futures: Mapping[str, Future[Any]], gaps: Gaps) -> dict[str, Any]:
        answers = {}
        for name, future in futures.items():
            try:
                answers[name] = self._result(future)
            except KafkaException as error:
                code = error.args[0].code()
                other = f"Kafka gave no answer for the group: {KafkaError(code).str()}"
                gaps[_REASONS.get(code, other)].add(name)
        return answers

    def _result(self, future: Future[Any]) -> Any:
        """The client gives up on each request after its time-out."""
        while True:
            try:
                return future.result(0.1)
            except TimeoutError:
                self._admin.poll(0)
                if not self._has_connected:
                    self._causes.raise_refusal()
