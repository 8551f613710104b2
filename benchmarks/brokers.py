"""One reading of a fleet from Apache Kafka, against the bare admin calls for the same offsets."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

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
    with Broker(folder, settings={"group.initial.rebalance.delay.ms": 0}) as broker:
        topics = [f"topic-{it}" for it in range(TOPICS)]
        done(broker.admin.create_topics([NewTopic(it, PARTITIONS) for it in topics]))
        producer, now = Producer(broker.client() | {"enable.idempotence": True}), time.time()
        for topic, partition in ((it, number) for it in topics for number in range(PARTITIONS)):
            for left in range(MESSAGES, 0, -1):
                sent = int((now - 30 * left) * 1000)
                producer.produce(topic, b"m", partition=partition, timestamp=sent)
        producer.flush()
        for first in range(0, GROUPS, 50):
            join(broker, range(first, first + 50))
        yield broker


def join(broker: Broker, numbers: range) -> None:
    """A static member stays in its group once it has closed, and so costs this machine nothing."""
    settings = {"group.instance.id": "pod", "session.timeout.ms": 1_800_000, "log_level": 0}
    settings |= {"max.poll.interval.ms": 1_800_000, "enable.auto.commit": False}
    members = {it: Consumer(broker.client() | settings | {"group.id": f"g{it}"}) for it in numbers}
    for number, member in members.items():
        member.subscribe([f"topic-{number % TOPICS}"])
    for number, member in members.items():
        while not (places := member.assignment()):
            member.poll(0.01)
        offsets = [TopicPartition(it.topic, it.partition, number // TOPICS) for it in places]
        member.commit(offsets=offsets, asynchronous=False)
    with ThreadPoolExecutor(len(members)) as threads:
        list(threads.map(Consumer.close, members.values()))


def bare(admin: AdminClient) -> None:
    """The groups' names, their commits and the ends: no members, and nothing made of them."""
    futures: dict[str, Any] = {}
    for group in admin.list_consumer_groups().result().valid:
        futures |= admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group.group_id)])
    places = [place for it in done(futures) for place in it.topic_partitions]
    assert len(places) == GROUPS * PARTITIONS
    ends = {(it.topic, it.partition) for it in places}
    done(admin.list_offsets({TopicPartition(*it): OffsetSpec.latest() for it in ends}))


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def compare(address: str, folder: Path) -> None:
    admin, log = AdminClient({"bootstrap.servers": address}), ShadowContainer().log()
    with (
        poll_brokers(f"kafka://{address}", None, GroupSelection(), log) as poller,
        closing(OffsetsFiles(folder / "timed.csv")) as files,
    ):
        print(f"The first reading, which dates every backlog, took {timed(poller.read):.1f} s.\n")
        print("| Work | Seconds | Times the bare calls |\n|---|---|---|")
        for name, work in {
            "A reading": poller.read,
            "A reading, written to disk": lambda: files.write(poller.read()),
        }.items():
            pairs = [(timed(work), timed(lambda: bare(admin))) for _ in range(ROUNDS + 1)][1:]
            seconds, ratio = median(it[0] for it in pairs), median(a / b for a, b in pairs)
            print(f"| {name} | {seconds:.2f} | {ratio:.2f} |", flush=True)
        assert not poller.missed
        whole = [(it.members, len(it.ages)) for it in poller.read().groups]
        assert whole == [(1, PARTITIONS)] * GROUPS


def peak_megabytes(address: str, folder: Path) -> float:
    """The sum of the peaks of `aepo record` and its children, after 20 readings. Linux only."""
    out = folder / "whole.csv"
    command = [sys.executable, "-m", "aepo", "record", f"kafka://{address}", "--every", "0.5s"]
    with subprocess.Popen([*command, "--out", out], stderr=subprocess.DEVNULL) as process:
        while not out.exists() or out.read_bytes().count(b"\n") < 20 * GROUPS * PARTITIONS:
            assert process.poll() is None
            time.sleep(1)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        statuses = [Path(f"/proc/{it}/status").read_text() for it in (process.pid, *children)]
        process.terminate()
    return sum(int(it.partition("VmHWM:")[2].split()[0]) for it in statuses) / 1024


def readings() -> None:
    with TemporaryDirectory() as scratch, fleet(Path(scratch, "broker")) as broker:
        compare(broker.address, Path(scratch))
        print(f"\n`aepo record` peaked at {peak_megabytes(broker.address, Path(scratch)):.0f} MB.")
