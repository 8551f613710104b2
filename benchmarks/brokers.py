"""One reading of a fleet from Apache Kafka, against the bare admin calls for the same offsets."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from confluent_kafka import ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from telemetry import cost

from aepo.adapters.sources.opening import poll_brokers
from aepo.adapters.storage.offsets_file import OffsetsFiles
from aepo.application.recordings.selection import GroupSelection
from aepo.entrypoints.shadow.container import ShadowContainer
from lab.stack.broker import Broker

GROUPS, TOPICS, PARTITIONS, MESSAGES, ROUNDS = 1000, 100, 12, 20, 15


def done(futures: dict[Any, Any]) -> list[Any]:
    return [it.result() for it in futures.values()]


@contextmanager
def fleet(folder: Path) -> Iterator[Broker]:
    """Ten groups read each topic, and every partition has a backlog that is minutes old."""
    with Broker(folder) as broker:
        topics = [f"topic-{it}" for it in range(TOPICS)]
        done(broker.admin.create_topics([NewTopic(it, PARTITIONS) for it in topics]))
        producer, now = Producer(broker.client() | {"enable.idempotence": True}), time.time()
        for topic, partition in ((it, number) for it in topics for number in range(PARTITIONS)):
            for left in range(MESSAGES, 0, -1):
                sent = int((now - 30 * left) * 1000)
                producer.produce(topic, b"m", partition=partition, timestamp=sent)
        producer.flush()
        for number in range(GROUPS):
            topic, offset = topics[number % TOPICS], number // TOPICS
            places = [TopicPartition(topic, it, offset) for it in range(PARTITIONS)]
            request = [ConsumerGroupTopicPartitions(f"group-{number}", places)]
            done(broker.admin.alter_consumer_group_offsets(request))
        yield broker


def bare(admin: AdminClient) -> None:
    """The groups' names, their commits and the ends: no members, and nothing made of them."""
    futures: dict[str, Any] = {}
    for group in admin.list_consumer_groups().result().valid:
        futures |= admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group.group_id)])
    places = [place for it in done(futures) for place in it.topic_partitions]
    assert len(places) == GROUPS * PARTITIONS
    ends = {(it.topic, it.partition) for it in places}
    done(admin.list_offsets({TopicPartition(*it): OffsetSpec.latest() for it in ends}))


def timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(address: str, folder: Path) -> None:
    url, admin = f"kafka://{address}", AdminClient({"bootstrap.servers": address})
    poller = poll_brokers(url, None, GroupSelection(), ShadowContainer().log())
    print(f"The first reading, which dates every backlog, took {timed(poller.read)[0]:.1f} s.\n")
    print("| Work | Seconds | Times the bare calls | In the client's CPU |\n|---|---|---|---|")
    with closing(OffsetsFiles(folder / "timed.csv")) as files:
        for name, work in {
            "A reading": poller.read,
            "A reading, written to disk": lambda: files.write(poller.read()),
        }.items():
            pairs = [(timed(work), timed(lambda: bare(admin))) for _ in range(ROUNDS + 1)][1:]
            wall, cpu = (median(ours[at] / base[at] for ours, base in pairs) for at in (0, 1))
            seconds = median(ours[0] for ours, _ in pairs)
            print(f"| {name} | {seconds:.2f} | {wall:.2f} | {cpu:.2f} |", flush=True)
    assert not poller.missed
    flags = "--every", "0.5s", "--for", "15s", "--out", folder / "whole.csv"
    print(f"\n`aepo record` peaked at {cost('-m', 'aepo', 'record', url, *flags)[1]:.0f} MB.")


def readings() -> None:
    with TemporaryDirectory() as scratch, fleet(Path(scratch, "broker")) as broker:
        measure(broker.address, Path(scratch))
