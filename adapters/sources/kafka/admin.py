"""The brokers port. It only describes: it never joins a group, commits, or reads a message."""

import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    ConsumerGroupType,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from aepo.adapters.sources.kafka.causes import Causes
from aepo.adapters.sources.kafka.client import open_client
from aepo.application.brokers.ports import BrokerReading, Group, Moment, Partition, Stamp
from aepo.application.recordings.selection import GroupSelection

# Asking for the ends of a topic that has just been deleted would otherwise make it again.
_READ_ONLY = {"allow.auto.create.topics": False}
_USUAL = {"client.id": "aepo", "socket.timeout.ms": 10_000, "reconnect.backoff.max.ms": 2000}
_FRESH_SECONDS = 2.0
_FLEET = 10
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


class _Description(NamedTuple):
    members: int | None = None
    protocol: str = ""
    assignor: str = ""
    topics: frozenset[str] = frozenset()
    """Those that its members are assigned."""
    fingerprint: int | None = None


def _description(answer: Any, fingerprint: int | None) -> _Description:
    if answer.is_simple_consumer_group:
        return _Description(fingerprint=fingerprint)
    return _Description(
        len(answer.members),
        "consumer" if answer.type == ConsumerGroupType.CONSUMER else "classic",
        answer.partition_assignor or "",
        frozenset(it.topic for each in answer.members for it in each.assignment.topic_partitions),
        fingerprint,
    )


class KafkaBrokers:
    def __init__(self, brokers: str, settings: Mapping[str, str]) -> None:
        self._causes = Causes(brokers, settings)
        usual = {**_USUAL, "bootstrap.servers": brokers}
        self._admin = open_client(
            settings, self._causes.hear, AdminClient, usual, _READ_ONLY, "nothing may be changed"
        )
        self._seconds = float(str({**usual, **settings}["socket.timeout.ms"])) / 1000
        self._has_connected = False
        self.has_failed = False
        """Whether a request got no answer. After a broker's restart, the next may get none too."""
        self._described: dict[str, _Description] = {}

    def read(self, selection: GroupSelection) -> BrokerReading:
        try:
            return self._read(selection)
        except KafkaException as error:
            self.has_failed = True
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
        listed = self._listed()
        # Kafka hides what a user may not see, so a group asked for by name is asked about.
        unlisted = {it for it in selection.include if "*" not in it} - listed.keys()
        names = [it for it in (*listed, *unlisted) if it and selection.takes([it])]
        described = self._describe(names, listed, gaps)
        known = self._admin.list_topics(timeout=self._seconds).topics
        # Whatever kept a group from being described would refuse its offsets, or crash the client.
        commits = self._commits(sorted({*described, *gaps.get(_NO_TOPIC_RIGHT, ())}), gaps)
        topics = {
            name: {topic for topic, _ in own} | described.get(name, _Description()).topics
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
            offsets = {it: own.get(it) for it in read if it in ends}
            group = Group(name, offsets, *described.get(name, _Description())[:3])
            if not topics[name] <= wanted:
                gaps[_NO_TOPIC_RIGHT].add(name)
            if len(group.commits) < len(read):
                group = group._replace(is_whole=False)
                gaps[_NO_END].add(name)
            if group.commits or (group.members and not topics[name]):  # They may be joining.
                groups.append(group)
            elif not any(name in it for it in gaps.values()):
                gaps[_NO_SUCH_GROUP if name in unlisted else _NO_OFFSETS].add(name)
        return BrokerReading(now, ends, groups, {why: sorted(it) for why, it in gaps.items()})

    def _listed(self) -> dict[str, Any]:
        listing = self._result(self._admin.list_consumer_groups(request_timeout=self._seconds))
        if listing.errors and not listing.valid:
            raise KafkaException(listing.errors[0])
        self._has_connected = True
        self._admin.poll(0)
        self._causes.forget()
        return {it.group_id: it.type for it in listing.valid}

    def _describe(
        self, names: Collection[str], listed: Mapping[str, Any], gaps: Gaps
    ) -> dict[str, _Description]:
        """It takes up to four requests a group, so a group that is unchanged is spared them."""
        classic = {it for it in names if listed.get(it) != ConsumerGroupType.CONSUMER}
        is_fleet = len(classic) > max(_FLEET, len(listed) / _FLEET)
        prints = {k: v for k, v in self._fingerprints() if k in classic} if is_fleet else {}
        same = {k: it for k, it in self._described.items() if it.fingerprint == prints.get(k, "")}
        self._described = same
        if changed := [it for it in names if it not in same]:
            futures = self._admin.describe_consumer_groups(changed, request_timeout=self._seconds)
            for name, answer in self._answers(futures, gaps).items():
                self._described[name] = _description(answer, prints.get(name))
        return self._described

    def _fingerprints(self) -> Iterator[tuple[str, int]]:
        """Of each classic group's members, in two requests a broker.

        The call is deprecated. Should it go, or fail, every group is described by itself.
        """
        groups: list[Any] = []
        with suppress(KafkaException, AttributeError), warnings.catch_warnings(action="ignore"):
            groups = self._admin.list_groups(timeout=self._seconds)
        for it in groups:
            if it.error is None and it.state in ("Stable", "Empty"):
                members = frozenset((each.id, each.assignment) for each in it.members)
                yield it.id, hash((it.protocol_type, it.protocol, members))

    def _commits(self, names: Collection[str], gaps: Gaps) -> dict[str, dict[Partition, int]]:
        began, futures = time.monotonic(), dict[str, Future[Any]]()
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
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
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
            except KafkaException as error:
                self.has_failed |= error.args[0].code() not in _REASONS
                raise
            except TimeoutError:
                self._admin.poll(0)
                if not self._has_connected:
                    self._causes.raise_refusal()
