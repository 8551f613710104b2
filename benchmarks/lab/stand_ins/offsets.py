"""Groups' offsets, read from the broker at the moment of asking."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from confluent_kafka import ConsumerGroupTopicPartitions, ConsumerGroupType, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from lab.plan import Plan


class Offsets(NamedTuple):
    """By topic, and then by partition. None is no commit."""

    end: Mapping[str, Sequence[int]]
    committed: Mapping[str, Sequence[int | None]]


class OffsetReader:
    def __init__(self, admin: AdminClient, plan: Plan) -> None:
        self._admin = admin
        self._topics = {
            name: dict.fromkeys(group.topics(name), range(group.site.partitions))
            for name, group in plan.groups.items()
        }

    def read(self, groups: Sequence[str]) -> dict[str, Offsets]:
        """Commits come first, so that no lag is below zero."""
        asked = [
            self._admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(name)])[name]
            for name in groups
        ]
        commits = {
            (at.topic, at.partition): at.offset
            for answer in asked
            for at in answer.result().topic_partitions
            if at.offset >= 0
        }
        wanted = {
            TopicPartition(topic, p): OffsetSpec.latest()
            for name in groups
            for topic, partitions in self._topics[name].items()
            for p in partitions
        }
        answers = self._admin.list_offsets(wanted).items()
        ends = {(at.topic, at.partition): answer.result().offset for at, answer in answers}
        return {
            name: Offsets(
                {topic: [ends[topic, p] for p in ps] for topic, ps in self._topics[name].items()},
                {
                    topic: [commits.get((topic, p)) for p in ps]
                    for topic, ps in self._topics[name].items()
                },
            )
            for name in groups
        }

    def members(self, groups: Sequence[str]) -> dict[str, int]:
        """As kafka_exporter counts them, which is none under KIP-848."""
        answers = self._admin.describe_consumer_groups(list(groups))
        # The broker doesn't know a group that has never had a member.
        found = {name: it.result() for name, it in answers.items() if not it.exception()}
        return dict.fromkeys(groups, 0) | {
            name: 0 if group.type == ConsumerGroupType.CONSUMER else len(group.members)
            for name, group in found.items()
        }
